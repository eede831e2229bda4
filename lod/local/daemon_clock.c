#include "lod/local/daemon_clock.h"

#include <math.h>

/* Longer than between two messages. A daemon that has fallen behind is followed after two of these. */
#define SPAN_S 1.5

#define LAG_TICKS 1.0

/* After this the trees stop, as streamed ones do when their daemon is lost. */
#define LONGEST_SILENCE_S 3.0

void daemon_clock_hear(daemon_clock *c, uint64_t tick, double now_s)
{
    const double offset = (double)tick - now_s * c->rate_hz;
    if (c->heard_tick == 0 || now_s - c->span_began_s >= SPAN_S) {
        c->offsets[1] = c->heard_tick ? c->offsets[0] : offset;
        c->offsets[0] = offset;
        c->span_began_s = now_s;
    }
    c->offsets[0] = fmax(c->offsets[0], offset);
    c->heard_tick = tick;
}

double daemon_clock_estimate(const daemon_clock *c, double now_s)
{
    return now_s * c->rate_hz + fmax(c->offsets[0], c->offsets[1]);
}

static double last_tick(const daemon_clock *c)
{
    return c->heard_tick ? (double)c->heard_tick + ceil(LONGEST_SILENCE_S * c->rate_hz) : 0;
}

uint64_t daemon_clock_due_tick(const daemon_clock *c, double now_s)
{
    return (uint64_t)fmax(fmin(daemon_clock_estimate(c, now_s) - LAG_TICKS + 1e-6, last_tick(c)), 0);
}

double daemon_clock_time_of_s(const daemon_clock *c, uint64_t tick)
{
    return (double)tick > last_tick(c)
               ? INFINITY
               : ((double)tick + LAG_TICKS - daemon_clock_estimate(c, 0)) / c->rate_hz;
}
