/* When each tick is due, and how long the recent ones took. Times are passed in, so it reads no clock. */
#pragma once

#include <stdint.h>

enum {
    TICK_TIMES_KEPT = 1024
};

typedef struct tick_clock {
    double period_s, origin_s;
    uint64_t ticks_since_origin, ticks, late_ticks;
    float busy_share; /* the last tick's time over the period */
    float took_ms[TICK_TIMES_KEPT];
} tick_clock;

void tick_clock_start(tick_clock *p, double rate_hz, double now_s);

/* Keeps to a clock whose tick 0 was at `origin_s`, from a world that is at `tick`. */
void tick_clock_follow(tick_clock *p, double origin_s, uint64_t tick);

/* Counted from the origin and not from the last tick, so that errors in waking do not add up. */
double tick_clock_next_due_s(const tick_clock *p);

void tick_clock_record(tick_clock *p, double took_s);

/* Moves the deadline on after a tick that ended at `now_s`. It was late if the next is already due. */
void tick_clock_keep_time(tick_clock *p, double now_s);

/* Over the recent ticks; `share` is like 0.99. */
float tick_clock_percentile_ms(const tick_clock *p, double share);
