/* When each tick is due, and how long the recent ones took. Times are passed in, so it reads no clock. */
#pragma once

#include <stdint.h>

enum {
    PACE_TICKS_KEPT = 1024
};

typedef struct pace {
    double period_s, origin_s;
    uint64_t ticks_since_origin, ticks, late_ticks;
    float busy_share; /* the last tick's time over the period */
    float took_ms[PACE_TICKS_KEPT];
} pace;

void pace_start(pace *p, double rate_hz, double now_s);

/* Keeps to a clock whose tick 0 was at `origin_s`, from a world that is at `tick`. */
void pace_follow(pace *p, double origin_s, uint64_t tick);

/* Counted from the origin and not from the last tick, so that errors in waking do not add up. */
double pace_next_due_s(const pace *p);

void pace_record(pace *p, double took_s);

/* Moves the deadline on after a tick that ended at `now_s`. It was late if the next is already due. */
void pace_keep_time(pace *p, double now_s);

/* Over the recent ticks; `share` is like 0.99. */
float pace_percentile_ms(const pace *p, double share);
