#include "server/driver/tick_clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* After a longer stop, such as a suspended machine, the lost time is given up rather than raced through. */
#define LONGEST_CATCH_UP_S 0.5

void tick_clock_start(tick_clock *p, double rate_hz, double now_s)
{
    *p = (tick_clock){.period_s = 1 / rate_hz, .origin_s = now_s};
}

void tick_clock_follow(tick_clock *p, double origin_s, uint64_t tick)
{
    p->origin_s = origin_s;
    p->ticks_since_origin = tick;
}

double tick_clock_next_due_s(const tick_clock *p)
{
    return p->origin_s + (double)(p->ticks_since_origin + 1) * p->period_s;
}

void tick_clock_record(tick_clock *p, double took_s)
{
    p->took_ms[p->ticks++ % TICK_TIMES_KEPT] = (float)(1000 * took_s);
    p->busy_share = (float)(took_s / p->period_s);
}

void tick_clock_keep_time(tick_clock *p, double now_s)
{
    p->ticks_since_origin++;
    const double behind_s = now_s - tick_clock_next_due_s(p);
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

float tick_clock_percentile_ms(const tick_clock *p, double share)
{
    const size_t count = p->ticks < TICK_TIMES_KEPT ? (size_t)p->ticks : TICK_TIMES_KEPT;
    if (count == 0)
        return 0;
    float sorted_ms[TICK_TIMES_KEPT];
    memcpy(sorted_ms, p->took_ms, sizeof sorted_ms);
    qsort(sorted_ms, count, sizeof *sorted_ms, compare_floats);
    return sorted_ms[(size_t)ceil(share * (double)count) - 1];
}
