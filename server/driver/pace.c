#include "server/driver/pace.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* After a longer stop, such as a suspended machine, the lost time is given up rather than raced through. */
#define LONGEST_CATCH_UP_S 0.5

void pace_start(pace *p, double rate_hz, double now_s)
{
    *p = (pace){.period_s = 1 / rate_hz, .origin_s = now_s};
}

void pace_follow(pace *p, double origin_s, uint64_t tick)
{
    p->origin_s = origin_s;
    p->ticks_since_origin = tick;
}

double pace_next_due_s(const pace *p)
{
    return p->origin_s + (double)(p->ticks_since_origin + 1) * p->period_s;
}

void pace_record(pace *p, double took_s)
{
    p->took_ms[p->ticks++ % PACE_TICKS_KEPT] = (float)(1000 * took_s);
    p->busy_share = (float)(took_s / p->period_s);
}

void pace_keep_time(pace *p, double now_s)
{
    p->ticks_since_origin++;
    const double behind_s = now_s - pace_next_due_s(p);
    p->late_ticks += behind_s > 0;
    if (behind_s > LONGEST_CATCH_UP_S) {
        p->origin_s = now_s - p->period_s;
        p->ticks_since_origin = 0;
    }
}

static int compare_floats(const void *a, const void *b)
{
    const float left = *(const float *)a, right = *(const float *)b;
    return (left > right) - (left < right);
}

float pace_percentile_ms(const pace *p, double share)
{
    const size_t count = p->ticks < PACE_TICKS_KEPT ? (size_t)p->ticks : PACE_TICKS_KEPT;
    if (count == 0)
        return 0;
    float sorted_ms[PACE_TICKS_KEPT];
    memcpy(sorted_ms, p->took_ms, sizeof sorted_ms);
    qsort(sorted_ms, count, sizeof *sorted_ms, compare_floats);
    return sorted_ms[(size_t)ceil(share * (double)count) - 1];
}
