#include "sim/wind/weather.h"

#include "proto/base/memory.h"

#define LATELY_S 3.0f

static wind_moment *slot(const weather *w, uint32_t ticks_ago)
{
    const uint32_t size = w->history_ticks + 1;
    return &w->moments[(w->tick % size + size - ticks_ago) % size];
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
    w.moments = NEW(wind_moment, w.history_ticks + 1);
    for (uint32_t ago = 0; ago <= w.history_ticks; ago++)
        wind_moment_at(w.wind, ((double)tick - ago) / rate_hz, slot(&w, ago));
    return w;
}

void weather_close(weather *w)
{
    wind_free(w->wind);
    free(w->moments);
    *w = (weather){0};
}

void weather_advance(weather *w)
{
    w->tick++;
    wind_forget_before(w->wind, weather_time_s(w));
    wind_moment_at(w->wind, weather_time_s(w), slot(w, 0));
}

const wind_moment *weather_moment(const weather *w, uint32_t ticks_ago)
{
    return slot(w, ticks_ago);
}

/* Gusts travel with the mean wind, so the air upwind of a point is its future, and downwind its past. */
gustiness weather_gustiness(const weather *w, vec3 point_m, float ahead_s)
{
    enum {
        PAST = LANES / 2 + 1
    }; /* samples up to the present */
    const wind_moment *now = weather_moment(w, 0);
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
