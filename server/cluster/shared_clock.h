/* The cluster's time, which is that of the NATS server that stamps its messages, as a daemon follows it.
 * Times are passed in, so it reads no clock. Any thread may call these. */
#pragma once

#include <stdint.h>
#include <uv.h>

/* A daemon that is further behind than this skips ticks. One that is ahead only ever slows down. */
#define SHARED_CLOCK_SKIP_S 3.0

enum {
    SHARED_CLOCK_SAMPLES = 8
};

/* The cluster's time less ours, give or take `doubt_s`. */
typedef struct clock_sample {
    double offset_s, doubt_s;
} clock_sample;

typedef struct shared_clock {
    uv_mutex_t lock;
    clock_sample samples[SHARED_CLOCK_SAMPLES], best;
    uint64_t sample_count;
    double offset_s, eased_s; /* in use, and when it last moved toward the best */
    double tick_zero_s, rate_hz;
} shared_clock;

void shared_clock_init(shared_clock *c, double rate_hz);
void shared_clock_free(shared_clock *c);

/* A message that we sent at `sent_s` was stamped `stamp_s`, and we had the answer at `heard_s`. */
void shared_clock_measure(shared_clock *c, double sent_s, double stamp_s, double heard_s);

/* The cluster's time by the best measure, with no easing. */
double shared_clock_measured_s(shared_clock *c, double now_s);

/* Begins at the best measure. `tick_zero_s` is on the cluster's clock. */
void shared_clock_start(shared_clock *c, double tick_zero_s, double now_s);

/* When tick 0 was on our own clock, and the last tick that is due. */
double shared_clock_origin_s(shared_clock *c, double now_s);
uint64_t shared_clock_tick(shared_clock *c, double now_s);

/* How far we are ahead of the cluster, and have yet to correct. */
double shared_clock_error_s(shared_clock *c);
