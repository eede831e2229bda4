#include "server/cluster/shared_clock.h"

#include <math.h>
#include <stdlib.h>

/* Time runs faster or slower by this share while it is corrected, which is hard to see in a swaying tree. */
#define GENTLE_SHARE 0.05
#define URGENT_SHARE 0.5
#define URGENT_FROM_S 1.0

#define DRIFT_S 0.003 /* more than two crystals part by while a sample is kept */

void shared_clock_init(shared_clock *c, double rate_hz)
{
    *c = (shared_clock){.rate_hz = rate_hz};
    if (uv_mutex_init(&c->lock) != 0)
        abort();
}

void shared_clock_free(shared_clock *c)
{
    uv_mutex_destroy(&c->lock);
}

void shared_clock_measure(shared_clock *c, double sent_s, double stamp_s, double heard_s)
{
    const clock_sample fresh = {stamp_s - (sent_s + heard_s) / 2, (heard_s - sent_s) / 2};
    uv_mutex_lock(&c->lock);
    /* If both cannot be right, a clock has been set, or another server now stamps. */
    if (fabs(fresh.offset_s - c->best.offset_s) > fresh.doubt_s + c->best.doubt_s + DRIFT_S)
        c->sample_count = 0;
    c->samples[c->sample_count++ % SHARED_CLOCK_SAMPLES] = c->best = fresh;
    for (uint64_t i = 0; i < c->sample_count && i < SHARED_CLOCK_SAMPLES; i++)
        c->best = c->samples[i].doubt_s < c->best.doubt_s ? c->samples[i] : c->best;
    uv_mutex_unlock(&c->lock);
}

double shared_clock_measured_s(shared_clock *c, double now_s)
{
    uv_mutex_lock(&c->lock);
    const double time_s = now_s + c->best.offset_s;
    uv_mutex_unlock(&c->lock);
    return time_s;
}

void shared_clock_start(shared_clock *c, double tick_zero_s, double now_s)
{
    uv_mutex_lock(&c->lock);
    c->tick_zero_s = tick_zero_s;
    c->offset_s = c->best.offset_s;
    c->eased_s = now_s;
    uv_mutex_unlock(&c->lock);
}

double shared_clock_origin_s(shared_clock *c, double now_s)
{
    uv_mutex_lock(&c->lock);
    const double behind_s = c->best.offset_s - c->offset_s;
    const double most_s =
        fmax(now_s - c->eased_s, 0) * (fabs(behind_s) > URGENT_FROM_S ? URGENT_SHARE : GENTLE_SHARE);
    c->offset_s += behind_s > SHARED_CLOCK_SKIP_S ? behind_s : fmax(-most_s, fmin(behind_s, most_s));
    c->eased_s = fmax(now_s, c->eased_s);
    const double origin_s = c->tick_zero_s - c->offset_s;
    uv_mutex_unlock(&c->lock);
    return origin_s;
}

uint64_t shared_clock_tick(shared_clock *c, double now_s)
{
    return (uint64_t)fmax((now_s - shared_clock_origin_s(c, now_s)) * c->rate_hz, 0);
}

double shared_clock_error_s(shared_clock *c)
{
    uv_mutex_lock(&c->lock);
    const double ahead_s = c->offset_s - c->best.offset_s;
    uv_mutex_unlock(&c->lock);
    return ahead_s;
}
