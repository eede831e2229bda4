/* What the tick thread does only as one of a cluster. */
#include <inttypes.h>

#include "proto/base/clock.h"
#include "server/driver/driver.h"

/* Inputs close this long before their tick, which gives them time to reach other daemons for the same one. */
#define INPUT_LEAD_S 0.008

/* Each daemon after the first of the roster waits a little longer before it does the first's work. */
#define PATIENCE_S 1.0
#define PATIENCE_A_DOUBLING_S 0.25

double driver_input_lead_s(const driver *d)
{
    return d->cluster ? fmin(INPUT_LEAD_S, d->pace.period_s / 4) : 0;
}

void driver_follow_clock(driver *d)
{
    const double now_s = clock_now_s();
    const uint64_t due_tick = shared_clock_tick(&d->cluster->clock, now_s), tick = ticker_now(d->ticker);
    const bool is_new = d->pace.ticks == 0;
    if (due_tick > tick && (is_new || (double)(due_tick - tick) > SHARED_CLOCK_SKIP_S * d->def.rate_hz)) {
        error warning;
        error_set(&warning, "this daemon fell %.1f s behind the cluster's clock, and skips to tick %" PRIu64,
                  (double)(due_tick - tick) / d->def.rate_hz, due_tick);
        if (!is_new)
            driver_warn(d, warning.text);
        ticker_skip_to(d->ticker, due_tick);
    }
    pace_follow(&d->pace, shared_clock_origin_s(&d->cluster->clock, now_s), ticker_now(d->ticker));
}

/* An edit that named its tick applies once the log has got there, so that none can come before it. If nothing
 * else is taking the log there, an empty entry does. */
static void move_log_on(driver *d)
{
    const uint64_t wanted_tick = ticker_first_unsettled_tick(d->ticker), tick = ticker_now(d->ticker);
    const uint64_t patience_ticks = (uint64_t)(d->patience_s * d->def.rate_hz);
    if (wanted_tick == UINT64_MAX || submissions_count(&d->submissions) > 0 || driver_trouble(d) ||
        tick + cluster_lead_ticks(d->cluster) < wanted_tick + patience_ticks)
        return;
    driver_move_log_on(d);
}

void driver_meet_cluster(driver *d)
{
    const uint32_t rank = roster_rank(&d->cluster->roster);
    d->patience_s = rank ? PATIENCE_S + PATIENCE_A_DOUBLING_S * log2(rank) : 0;
    shared_inputs_tell(&d->cluster->inputs, d->ticker, clock_now_s());
    move_log_on(d);
    const double wait_s = pace_next_due_s(&d->pace) - clock_now_s();
    if (wait_s > 0)
        nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * wait_s)}, NULL);
    shared_inputs_deliver(&d->cluster->inputs, d->ticker, clock_now_s());
}
