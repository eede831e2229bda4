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

static float percentile(const weighed_list *sorted, double share)
{
    double left = 0;
    for (size_t i = 0; i < sorted->count; i++)
        left += sorted->items[i].weight;
    left *= 1 - share;
    for (size_t i = sorted->count; i-- > 0;) {
        left -= sorted->items[i].weight;
        if (left < 0 || i == 0)
            return sorted->items[i].value;
    }
    return 0;
}

static band_score score_band(const observation *all, size_t count, int band, weighed_list *list)
{
    double weight = 0, kept = 0;
    list->count = 0;
    for (const observation *o = all; count && o < all + count; o++) {
        if (o->band != band)
            continue;
        weight += o->weight;
        kept += o->kept ? o->weight : 0;
        if (o->is_past_grace)
            LIST_PUSH(*list, (weighed){o->error_px, o->weight});
    }
    sort(list);
    return (band_score){list->count, percentile(list, 0.5), percentile(list, CONTRACT_SHARE),
                        percentile(list, 1), weight > 0 ? (float)(kept / weight) : 1.0f};
}

static void score_seconds(score *s, const observation *all, size_t count, float rate_hz, weighed_list *list)
{
    size_t first = 0;
    for (uint32_t second = 0; second < s->seconds; second++) {
        size_t end = first;
        while (end < count && (float)all[end].tick < (float)(second + 1) * rate_hz)
            end++;
        for (int band = 0; band < BANDS; band++) {
            list->count = 0;
            for (size_t i = first; i < end; i++)
                if (all[i].band == band)
                    LIST_PUSH(*list, (weighed){all[i].error_px, all[i].weight});
            sort(list);
            s->p95_px_by_second[second] = maxf(s->p95_px_by_second[second], percentile(list, CONTRACT_SHARE));
        }
        first = end;
    }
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
    list.count = 0;
    for (size_t i = 0; i < count; i++)
        if (all[i].switching && all[i].is_past_grace)
            LIST_PUSH(list, (weighed){all[i].jump_px, all[i].weight});
    sort(&list);
    s.jump_px = percentile(&list, 0.99);
    s.switching_ticks = list.count;
    s.p95_px_by_second = NEW(float, s.seconds);
    score_seconds(&s, all, count, rate_hz, &list);
    free(list.items);
    return s;
}
