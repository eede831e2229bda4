#include "server/driver/driver.h"

#include "proto/base/clock.h"

#define VITALS_EVERY_S 0.25

/* A crowd that has just joined is loose for a moment, and that is no reason to turn anyone away. */
#define OVERLOADED_AFTER_S 3.0

#define LOAD_SETTLES_S 2.0

void driver_count_tick(driver *d, double took_s)
{
    /* Cost falls as the square of the tolerance. One tick that was held up says little. */
    const float looseness = maxf(d->vitals.ticker.looseness_mean, 1);
    d->vitals.load = mixf(d->vitals.load, minf(d->pace.busy_share, 2) * looseness * looseness,
                          (float)(d->pace.period_s / LOAD_SETTLES_S));
    d->vitals.most_tick_work =
        fmax(d->vitals.most_tick_work, (driver_work(d) - d->last_tick_work) / ticker_nominal_work(d->ticker));
    d->last_tick_work = driver_work(d);
    d->vitals.ticks++;
    d->vitals.ticks_s += took_s;
    for (int bucket = 0; bucket < TICK_BUCKETS; bucket++)
        d->vitals.ticks_within[bucket] += took_s <= tick_bucket_s(bucket);
    /* The last tick of a step is always told, since the next may be long in coming. */
    if (d->step.ticks_left == 1 || clock_now_s() - d->vitals.taken_s >= VITALS_EVERY_S)
        driver_post_vitals(d);
}

void driver_post_vitals(driver *d)
{
    vitals *v = &d->vitals;
    const double now_s = clock_now_s();
    v->forest = ticker_stats(d->ticker);
    v->ticker = ticker_read_vitals(d->ticker);
    v->late_ticks = d->pace.late_ticks;
    v->edits = d->history.edits;
    v->cut_off = driver_trouble(d);
    error_set(&v->write_problem, "%s", d->log->write_problem ? d->log->write_problem : "");
    v->distant_clients = d->cluster ? d->cluster->inputs.distant.count : 0;
    const bool at_limit = 2 * v->ticker.cameras_at_limit > v->ticker.cameras;
    v->at_limit_s = at_limit ? v->at_limit_s + now_s - v->taken_s : 0;
    v->overloaded = v->at_limit_s > OVERLOADED_AFTER_S;
    v->taken_s = now_s;
    mailbox_post_vitals(d->mailbox, v);
}
