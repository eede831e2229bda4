#include "server/driver/cluster_ticks.h"

#include <inttypes.h>

#include "proto/base/clock.h"

/* Inputs close this long before their tick, which gives them time to reach other daemons for the same one. */
#define INPUT_LEAD_S 0.008

/* Each daemon after the first of the roster waits a little longer before it does the first's work. */
#define PATIENCE_S 1.0
#define PATIENCE_A_DOUBLING_S 0.25

double cluster_input_lead_s(const tick_clock *p)
{
    return fmin(INPUT_LEAD_S, p->period_s / 4);
}

void cluster_follow_clock(cluster *c, ticker *t, tick_clock *p)
{
    const double now_s = clock_now_s();
    const uint64_t due_tick = shared_clock_tick(&c->clock, now_s), tick = ticker_now(t);
    const bool is_new = p->ticks == 0;
    if (due_tick > tick && (is_new || (double)(due_tick - tick) > SHARED_CLOCK_SKIP_S * t->def.rate_hz)) {
        error warning;
        error_set(&warning, "this daemon fell %.1f s behind the cluster's clock, and skips to tick %" PRIu64,
                  (double)(due_tick - tick) / t->def.rate_hz, due_tick);
        if (!is_new && t->def.warn)
            t->def.warn(t->def.warn_context, warning.text);
        ticker_skip_to(t, due_tick);
    }
    tick_clock_follow(p, shared_clock_origin_s(&c->clock, now_s), ticker_now(t));
}

/* An edit that named its tick applies once the log has got there, so that none can come before it. If nothing
 * else is taking the log there, an empty entry does. */
static void move_log_on(const cluster *c, edit_writer *edits)
{
    const ticker *t = edits->ticker;
    const uint64_t wanted_tick = rules_first_blocked_tick(&t->rules), tick = ticker_now(t);
    const uint64_t patience_ticks = (uint64_t)(edits->patience_s * t->def.rate_hz);
    if (wanted_tick == UINT64_MAX || !edit_writer_is_idle(edits) || edit_writer_trouble(edits) ||
        tick + cluster_lead_ticks(c) < wanted_tick + patience_ticks)
        return;
    edit_writer_submit_nothing(edits);
}

void cluster_exchange_inputs(cluster *c, session_host *h, const tick_clock *p)
{
    ticker *t = h->ticker;
    const uint32_t rank = roster_rank(&c->roster);
    h->edits->patience_s = rank ? PATIENCE_S + PATIENCE_A_DOUBLING_S * log2(rank) : 0;
    shared_inputs_tell(&c->inputs, t, clock_now_s());
    move_log_on(c, h->edits);
    const double wait_s = tick_clock_next_due_s(p) - clock_now_s();
    if (wait_s > 0)
        nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * wait_s)}, NULL);
    shared_inputs_deliver(&c->inputs, t, clock_now_s());
}
