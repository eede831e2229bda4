#include "clients/cli/eval/score.h"

typedef struct weighed {
    float value, weight;
} weighed;

typedef LIST(weighed) weighed_list;

const char *band_name(int band)
{
    static const char *const names[BANDS] = {"under 20 m", "20 to 50 m", "50 to 150 m", "over 150 m"};
    return names[band];
}

static int compare_values(const void *left, const void *right)
{
    const float a = ((const weighed *)left)->value, b = ((const weighed *)right)->value;
    return (a > b) - (a < b);
}

static void sort(weighed_list *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof(weighed), compare_values);
}

/* As if there were at least `least_weight` in all, and the rest had no error. */
static float percentile(const weighed_list *sorted, double share, double least_weight)
{
    double left = 0;
    for (size_t i = 0; i < sorted->count; i++)
        left += sorted->items[i].weight;
    left = fmax(left, least_weight) * (1 - share);
    for (size_t i = sorted->count; i-- > 0;) {
        left -= sorted->items[i].weight;
        if (left < 0)
            return sorted->items[i].value;
    }
    return 0;
}

/* Some observations, as one half of the contract weighs them. */
typedef struct selection {
    const observation *all;
    size_t count;
    bool by_pixels, with_grace;
} selection;

static float weight_of(selection from, const observation *o)
{
    return !from.with_grace && !o->is_past_grace ? 0.0f : from.by_pixels ? o->weight.pixels : o->weight.pairs;
}

static double total_weight(selection from, int band)
{
    double sum = 0;
    for (size_t i = 0; i < from.count; i++)
        sum += band < 0 || from.all[i].band == band ? weight_of(from, &from.all[i]) : 0;
    return sum;
}

static double least_band_weight(selection from)
{
    return from.by_pixels ? CONTRACT_LEAST_BAND_SHARE * total_weight(from, -1) : 0;
}

/* Leaves the band's errors in `list`, sorted. */
static float p95_px(selection from, int band, weighed_list *list)
{
    list->count = 0;
    for (size_t i = 0; i < from.count; i++)
        if (from.all[i].band == band && weight_of(from, &from.all[i]) > 0)
            LIST_PUSH(*list, (weighed){from.all[i].error_px, weight_of(from, &from.all[i])});
    sort(list);
    return percentile(list, CONTRACT_SHARE, least_band_weight(from));
}

static float kept_share(selection from, int band)
{
    double broken = 0;
    for (size_t i = 0; i < from.count; i++)
        broken += from.all[i].band == band && !from.all[i].kept ? weight_of(from, &from.all[i]) : 0;
    return broken > 0 ? (float)(1 - broken / fmax(total_weight(from, band), least_band_weight(from))) : 1.0f;
}

static band_score score_band(const observation *all, size_t count, int band, weighed_list *list)
{
    const selection pixels = {all, count, .by_pixels = true};
    band_score s = {.pixel_share = (float)(total_weight(pixels, band) / (total_weight(pixels, -1) + 1e-30))};
    s.pixels_p95_px = p95_px(pixels, band, list);
    s.observations = list->count;
    s.pairs_p95_px = p95_px((selection){all, .count = count}, band, list);
    s.observations = list->count > s.observations ? list->count : s.observations;
    s.median_px = percentile(list, 0.5, 0);
    s.worst_px = percentile(list, 1, 0);
    s.p95_px = maxf(s.pairs_p95_px, s.pixels_p95_px);
    s.kept_share = minf(kept_share((selection){all, count, false, true}, band),
                        kept_share((selection){all, count, true, true}, band));
    return s;
}

static void score_seconds(score *s, const observation *all, size_t count, float rate_hz, weighed_list *list)
{
    size_t first = 0;
    for (uint32_t second = 0; second < s->seconds; second++) {
        size_t end = first;
        while (end < count && (float)all[end].tick < (float)(second + 1) * rate_hz)
            end++;
        for (int i = 0; i < 2 * BANDS && end > first; i++)
            s->p95_px_by_second[second] =
                maxf(s->p95_px_by_second[second],
                     p95_px((selection){all + first, end - first, i % 2, true}, i / 2, list));
        first = end;
    }
}

static void score_jumps(score *s, selection from, weighed_list *list)
{
    list->count = 0;
    for (size_t i = 0; i < from.count; i++)
        if (from.all[i].switching && weight_of(from, &from.all[i]) > 0)
            LIST_PUSH(*list, (weighed){from.all[i].jump_px, weight_of(from, &from.all[i])});
    sort(list);
    s->jump_px = maxf(s->jump_px, percentile(list, 0.99, 0));
    s->switching_ticks = list->count > s->switching_ticks ? list->count : s->switching_ticks;
}

score score_observations(const observation *all, size_t count, uint32_t ticks, float rate_hz)
{
    score s = {.kept_share = 1, .seconds = (uint32_t)ceilf((float)ticks / rate_hz)};
    weighed_list list = {0};
    for (int band = 0; band < BANDS; band++) {
        s.bands[band] = score_band(all, count, band, &list);
        s.p95_px = maxf(s.p95_px, s.bands[band].p95_px);
        s.kept_share = minf(s.kept_share, s.bands[band].kept_share);
    }
    score_jumps(&s, (selection){all, .count = count}, &list);
    score_jumps(&s, (selection){all, count, .by_pixels = true}, &list);
    s.p95_px_by_second = NEW(float, s.seconds);
    score_seconds(&s, all, count, rate_hz, &list);
    free(list.items);
    return s;
}
