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

/* As if there were `zeros_weight` more at 0. */
static float percentile(const weighed_list *sorted, double share, double zeros_weight)
{
    double left = zeros_weight;
    for (size_t i = 0; i < sorted->count; i++)
        left += sorted->items[i].weight;
    left *= 1 - share;
    for (size_t i = sorted->count; i-- > 0;) {
        left -= sorted->items[i].weight;
        if (left < 0)
            return sorted->items[i].value;
    }
    return 0;
}

enum {
    ALL_BANDS = -1
};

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

static bool is_in(const observation *o, int band)
{
    return band == ALL_BANDS || o->band == band;
}

static double total_weight(selection from, int band)
{
    double sum = 0;
    for (size_t i = 0; i < from.count; i++)
        sum += is_in(&from.all[i], band) ? weight_of(from, &from.all[i]) : 0;
    return sum;
}

/* The weight that a band lacks to be the least that the contract counts. */
static double lacking_weight(selection from, int band)
{
    return from.by_pixels
               ? fmax(CONTRACT_LEAST_BAND_SHARE * total_weight(from, ALL_BANDS) - total_weight(from, band), 0)
               : 0;
}

/* Leaves the band's errors in `list`, sorted. */
static float p95_px(selection from, int band, weighed_list *list)
{
    list->count = 0;
    for (size_t i = 0; i < from.count; i++)
        if (is_in(&from.all[i], band) && weight_of(from, &from.all[i]) > 0)
            LIST_PUSH(*list, (weighed){from.all[i].error_px, weight_of(from, &from.all[i])});
    sort(list);
    return percentile(list, CONTRACT_SHARE, lacking_weight(from, band));
}

static float kept_share(selection from, int band)
{
    double broken = 0;
    for (size_t i = 0; i < from.count; i++)
        broken += is_in(&from.all[i], band) && !from.all[i].kept ? weight_of(from, &from.all[i]) : 0;
    return broken > 0 ? (float)(1 - broken / (total_weight(from, band) + lacking_weight(from, band))) : 1.0f;
}

static band_score score_band(const observation *all, size_t count, int band, weighed_list *list)
{
    const selection pixels = {all, count, .by_pixels = true};
    band_score s = {.pixel_share =
                        (float)(total_weight(pixels, band) / (total_weight(pixels, ALL_BANDS) + 1e-30))};
    s.pixels_p95_px = p95_px(pixels, band, list);
    s.observations = list->count;
    s.p95_px = p95_px((selection){all, .count = count}, band, list);
    s.observations = list->count > s.observations ? list->count : s.observations;
    s.median_px = percentile(list, 0.5, 0);
    s.worst_px = percentile(list, 1, 0);
    s.kept_share = kept_share((selection){all, count, .with_grace = true}, band);
    s.pixels_kept_share = kept_share((selection){all, count, true, true}, band);
    return s;
}

static void score_seconds(score *s, const observation *all, size_t count, float rate_hz, weighed_list *list)
{
    size_t first = 0;
    for (uint32_t second = 0; second < s->seconds; second++) {
        size_t end = first;
        while (end < count && (float)all[end].tick < (float)(second + 1) * rate_hz)
            end++;
        const selection pairs = {all + first, end - first, false, true},
                        pixels = {all + first, end - first, true, true};
        float *worst_px = &s->p95_px_by_second[second];
        for (int band = 0; band < BANDS; band++)
            *worst_px = maxf(*worst_px, maxf(p95_px(pairs, band, list), p95_px(pixels, band, list)));
        *worst_px = maxf(*worst_px, p95_px(pixels, ALL_BANDS, list));
        first = end;
    }
}

/* Of the pairs in which a tree changes its detail, or of all pixels. */
static void score_jumps(score *s, selection from, weighed_list *list)
{
    list->count = 0;
    for (size_t i = 0; i < from.count; i++)
        if ((from.all[i].switching || from.by_pixels) && weight_of(from, &from.all[i]) > 0)
            LIST_PUSH(*list, (weighed){from.all[i].switching ? from.all[i].jump_px : 0.0f,
                                       weight_of(from, &from.all[i])});
    sort(list);
    s->jump_px = maxf(s->jump_px, percentile(list, 0.99, 0));
    s->switching_ticks = from.by_pixels ? s->switching_ticks : list->count;
}

score score_observations(const observation *all, size_t count, uint32_t ticks, float rate_hz)
{
    score s = {.seconds = (uint32_t)ceilf((float)ticks / rate_hz)};
    weighed_list list = {0};
    s.p95_px = s.pixels_p95_px = p95_px((selection){all, count, .by_pixels = true}, ALL_BANDS, &list);
    s.kept_share = s.pixels_kept_share = kept_share((selection){all, count, true, true}, ALL_BANDS);
    for (int band = 0; band < BANDS; band++) {
        const band_score b = s.bands[band] = score_band(all, count, band, &list);
        s.p95_px = maxf(s.p95_px, maxf(b.p95_px, b.pixels_p95_px));
        s.kept_share = minf(s.kept_share, minf(b.kept_share, b.pixels_kept_share));
    }
    score_jumps(&s, (selection){all, .count = count}, &list);
    score_jumps(&s, (selection){all, count, .by_pixels = true}, &list);
    s.p95_px_by_second = NEW(float, s.seconds);
    score_seconds(&s, all, count, rate_hz, &list);
    free(list.items);
    return s;
}
