/* A daemon's tick as a function of this machine's time, from when its messages arrive. */
#pragma once

#include <stdint.h>

/* Zero it and set `rate_hz`. */
typedef struct daemon_clock {
    double rate_hz;
    uint64_t heard_tick; /* the latest, or 0 if there has been none */
    /* A message can be late and never early, so the best estimate is from the promptest of the last two
     * spans. Each is a tick less the time in ticks. */
    double offsets[2];
    double span_began_s;
} daemon_clock;

void daemon_clock_hear(daemon_clock *c, uint64_t tick, double now_s);

/* The tick whose message would arrive now. */
double daemon_clock_estimate(const daemon_clock *c, double now_s);

/* The tick to simulate: a little before that, so that its news has come, and not far past the last heard. */
uint64_t daemon_clock_due_tick(const daemon_clock *c, double now_s);

/* When that reaches a tick, or INFINITY if it waits for a message. */
double daemon_clock_time_of_s(const daemon_clock *c, uint64_t tick);
