#include "sim/wind/weather.h"

#define LATELY_S 3.0f
#define SHORTEST_GUST_M 6.0f
#define SMOOTHING_STEP_S 0.1f

/* Further than any tree looks ahead at the usual rates. */
#define FIELDS_INDEXED_AHEAD_S 40.0

enum {
    FEW_FIELDS = 3
};

static wind_moment *slot(const weather *w, uint32_t ticks_ago)
{
    const uint32_t size = w->ring_size;
    return &w->moments[WEATHER_SMOOTHINGS * ((w->tick % size + size - ticks_ago) % size)];
}

/* Fills the smoothings that follow a sharp moment, each in one lane. Each is about the mean over a step
 * either side, weighted toward the middle. */
static void smooth(wind_moment moments[WEATHER_SMOOTHINGS])
{
    _Static_assert(WEATHER_SMOOTHINGS == 4, "each has a lane");
    const vec3 mean_m_s = moments->mean_m_s;
    const four spans_s = 1.15f * (SMOOTHING_STEP_S * (four){0, 1, 2, 3});
    four lost_m2_s2 = {0};
    uint32_t counts[WEATHER_SMOOTHINGS] = {0};
    for (const gust_wave *wave = moments->waves, *end = wave + moments->wave_count; wave < end; wave++) {
        const four cycles = spans_s * vec3_dot(wave->cycles_m, mean_m_s);
        four root = 1 - cycles * cycles;
        root = (four)((root > 0) & (__typeof__(root > 0))root);
        const four kept = root * root;
        lost_m2_s2 += 0.5f * (1 - kept * kept) * vec3_dot(wave->amplitude_m_s, wave->amplitude_m_s);
#pragma GCC unroll 3
        for (int i = 1; i < WEATHER_SMOOTHINGS; i++) {
            if (!(kept[i] > 0.2f))
                break;
            moments[i].waves[counts[i]++] =
                (gust_wave){wave->cycles_m, wave->phase_cycles, vec3_scale(wave->amplitude_m_s, kept[i])};
        }
    }
    /* Drag goes with speed squared, so the eddies that are left out would have added to its mean. */
    const four gain = 1 + 0.4f * lost_m2_s2 / (vec3_dot(mean_m_s, mean_m_s) + lost_m2_s2 + 1e-9f);
    for (int i = 1; i < WEATHER_SMOOTHINGS; i++) {
        moments[i].mean_m_s = vec3_scale(mean_m_s, gain[i]);
        moments[i].record = moments->record;
        moments[i].wave_count = counts[i];
    }
}

static void fill_slot(weather *w, uint32_t ticks_ago)
{
    wind_moment *moments = slot(w, ticks_ago);
    wind_moment_at(w->wind, ((double)w->tick - ticks_ago) / w->rate_hz, moments);
    smooth(moments);
    if (ticks_ago > 0)
        return;
    w->settings.turbulence = moments->turbulence;
    uint32_t count = 0;
    for (const gust_wave *wave = moments->waves, *end = wave + moments->wave_count; wave < end; wave++)
        if (vec3_dot(wave->cycles_m, wave->cycles_m) * SHORTEST_GUST_M * SHORTEST_GUST_M < 1)
            w->gusts.waves[count++] = *wave;
    w->gusts.mean_m_s = moments->mean_m_s;
    w->gusts.record = moments->record;
    w->gusts.wave_count = count;
}

weather weather_open(wind *blowing, double rate_hz, uint64_t tick, float history_s)
{
    weather w = {
        .wind = blowing,
        .settings = wind_settings_at(blowing, 0),
        .kernel = kernel_fastest(),
        .rate_hz = rate_hz,
        .tick = tick,
        .history_ticks = (uint32_t)ceil(history_s * rate_hz),
    };
    w.ring_size = w.history_ticks + 1;
    w.moments = NEW(wind_moment, WEATHER_SMOOTHINGS * (size_t)w.ring_size);
    weather_recall(&w);
    return w;
}

void weather_recall(weather *w)
{
    for (uint32_t ago = 0; ago <= w->history_ticks; ago++)
        fill_slot(w, ago);
}

weather weather_as_of(const weather *w, uint32_t ticks_ago)
{
    weather then = *w;
    then.tick -= ticks_ago;
    then.history_ticks -= ticks_ago;
    return then;
}

void weather_close(weather *w)
{
    wind_free(w->wind);
    FREE_ALL(w->moments, w->fields.items, w->field_index.sets.items);
    *w = (weather){0};
}

void weather_advance(weather *w)
{
    w->tick++;
    /* Changes are kept for as long as the history, so that it can be worked out again, here or by a client.
     */
    wind_forget_before(w->wind, weather_time_s(w) - w->ring_size / w->rate_hz);
    fill_slot(w, 0);
    size_t kept = 0;
    LIST_EACH(const force_field, f, w->fields)
        if (f->start_s + f->duration_s + WEATHER_HISTORY_S > weather_time_s(w))
            w->fields.items[kept++] = *f;
    w->fields.count = kept;
    weather_index_fields(w);
}

void weather_add_field(weather *w, const force_field *field)
{
    LIST_PUSH(w->fields, *field);
}

void weather_replace_field(weather *w, const force_field *old, const force_field *field)
{
    LIST_EACH(force_field, f, w->fields)
        if (force_fields_are_equal(f, old)) {
            *f = *field;
            return;
        }
}

void weather_index_fields(weather *w)
{
    field_index_build(&w->field_index, w->fields.items, w->fields.count, weather_time_s(w),
                      WEATHER_HISTORY_S + 1, FIELDS_INDEXED_AHEAD_S);
}

static vec3 sum_fields_m_s(const weather *w, vec3 point_m, double from_s, double to_s, bool only_few)
{
    vec3 sum_m_s = VEC3_ZERO;
    field_search near = field_search_start(&w->field_index, point_m, 0, only_few);
    for (int i, count = 0; (i = field_search_next(&near)) >= 0 && !(only_few && count++ == FEW_FIELDS);) {
        const force_field *f = &w->fields.items[i];
        if (to_s <= f->start_s || from_s > f->start_s + f->duration_s + 1e-3)
            continue;
        const vec3 centre_m = force_field_centre_m(f, to_s);
        if (fabsf(centre_m.x - point_m.x) < force_field_reach_m(f) &&
            fabsf(centre_m.z - point_m.z) < force_field_reach_m(f))
            sum_m_s = vec3_add_scaled(sum_m_s, force_field_wind_m_s(f, centre_m, point_m),
                                      force_field_strength(f, from_s, to_s));
    }
    /* However many overlap. */
    return vec3_scale(sum_m_s, minf(WIND_MAX_SPEED_M_S / (vec3_length(sum_m_s) + 1e-9f), 1));
}

vec3 weather_fields_m_s(const weather *w, vec3 point_m, uint32_t ticks_ago, uint32_t step_ticks)
{
    const double from_s = ((double)w->tick - ticks_ago - 1) / w->rate_hz;
    return sum_fields_m_s(w, point_m, from_s, from_s + step_ticks / w->rate_hz, false);
}

vec3 weather_few_fields_m_s(const weather *w, vec3 point_m)
{
    return sum_fields_m_s(w, point_m, weather_time_s(w) - 1 / w->rate_hz, weather_time_s(w), true);
}

const wind_moment *weather_moment(const weather *w, uint32_t ticks_ago)
{
    return slot(w, ticks_ago);
}

const wind_moment *weather_moment_over(const weather *w, uint32_t ticks_ago, uint32_t step_ticks)
{
    const float steps = (float)step_ticks / ((float)w->rate_hz * SMOOTHING_STEP_S);
    return slot(w, ticks_ago) + (step_ticks > 1 ? (int)minf(steps + 0.5f, WEATHER_SMOOTHINGS - 1) : 0);
}

/* Gusts travel with the mean wind, so the air upwind of a point is its future, and downwind its past. */
gustiness weather_gustiness(const weather *w, vec3 point_m, float ahead_s)
{
    enum {
        PAST = LANES / 2 + 1
    }; /* samples up to the present */
    const wind_moment *now = &w->gusts;
    const float mean_m_s = vec3_length(now->mean_m_s);
    if ((now->wave_count == 0 && !now->record.samples_m_s) || mean_m_s < 0.01f)
        return (gustiness){1, 1};

    point_row points_m, winds_m_s;
    for (int i = 0; i < LANES; i++) {
        const float steps = (float)(i + 1 - PAST);
        const float when_s = i < PAST ? LATELY_S * steps / (PAST - 1) : ahead_s * steps / (LANES - PAST);
        lanes_put(points_m.xyz, i, vec3_add_scaled(point_m, now->mean_m_s, -when_s));
    }
    wind_sample(w->kernel, now, &points_m, &winds_m_s);

    float squares[LANES], largest = 0, lately = 0;
    for (int i = 0; i < LANES; i++) {
        const vec3 wind_m_s = lanes_get(winds_m_s.xyz, i);
        squares[i] = vec3_dot(wind_m_s, wind_m_s) / (mean_m_s * mean_m_s);
    }
    for (int last = PAST - 1; last < LANES; last++) {
        float mean_square = 0;
        for (int i = last + 1 - PAST; i <= last; i++)
            mean_square += squares[i] / PAST;
        lately = last == PAST - 1 ? mean_square : lately;
        largest = maxf(largest, mean_square);
    }
    return (gustiness){sqrtf(lately), sqrtf(largest)};
}
