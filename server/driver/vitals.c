#include "server/driver/vitals.h"

/* A crowd that has just joined is loose for a moment, and that is no reason to turn anyone away. */
#define OVERLOADED_AFTER_S 3.0

#define LOAD_SMOOTHING_S 2.0

void vitals_count_tick(vitals *v, const session_host *h, const tick_clock *p, double took_s)
{
    /* Cost falls as the square of the tolerance. One tick that was held up says little. */
    const float looseness = maxf(v->ticker.looseness_mean, 1);
    v->load = mixf(v->load, minf(p->busy_share, 2) * looseness * looseness,
                   (float)(p->period_s / LOAD_SMOOTHING_S));
    v->most_tick_work =
        fmax(v->most_tick_work, (host_work(h) - v->last_tick_work) / ticker_nominal_work(h->ticker));
    v->last_tick_work = host_work(h);
    v->ticks++;
    v->ticks_s += took_s;
    for (int bucket = 0; bucket < TICK_BUCKETS; bucket++)
        v->ticks_within[bucket] += took_s <= tick_bucket_s(bucket);
}

void vitals_read(vitals *v, const session_host *h, const tick_clock *p, double now_s)
{
    const char *write_problem = h->edits->log->write_problem;
    v->forest = ticker_stats(h->ticker);
    v->ticker = ticker_read_vitals(h->ticker);
    v->late_ticks = p->late_ticks;
    v->edits = h->edits->history.edits;
    v->cut_off = edit_writer_trouble(h->edits);
    error_set(&v->write_problem, "%s", write_problem ? write_problem : "");
    const bool at_limit = 2 * v->ticker.cameras_at_limit > v->ticker.cameras;
    v->at_limit_s = at_limit ? v->at_limit_s + now_s - v->taken_s : 0;
    v->overloaded = v->at_limit_s > OVERLOADED_AFTER_S;
    v->taken_s = now_s;
}
