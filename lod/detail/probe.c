#include "lod/detail/probe.h"

/* An accuracy is what the tips are within on 95% of ticks, which is up to this many times their RMS error. */
#define ACCURACY_OVER_RMS 2.4f

/* Past this a replay is quicker than stepping on. */
#define KEPT_S 2.0

typedef struct probe {
    watch *watch;
    uint64_t asked_tick, reviewed_tick;
} probe;

static void free_probe(probe *p)
{
    watch_free(p->watch);
    free(p);
}

void probes_close(probes *all)
{
    size_t cursor = 0;
    for (probe *p; (p = id_map_next(&all->by_tree, &cursor));)
        free_probe(p);
    id_map_free(&all->by_tree);
    plant_scratch_free(&all->scratch);
}

void probes_sweep(probes *all, const weather *w)
{
    const uint64_t kept_ticks = (uint64_t)(KEPT_S * w->rate_hz);
    if (w->tick - all->swept_tick < kept_ticks)
        return;
    all->swept_tick = w->tick;
    id_map kept = {0};
    size_t cursor = 0;
    for (probe *p; (p = id_map_next(&all->by_tree, &cursor));)
        if (w->tick - p->asked_tick > kept_ticks || !id_map_put(&kept, p->watch->tree, p))
            free_probe(p);
    id_map_free(&all->by_tree);
    all->by_tree = kept;
}

static probe *probe_of(probes *all, const outlook *o, uint32_t tree)
{
    const weather *w = &o->world->weather;
    probe *p = id_map_get(&all->by_tree, tree);
    const bool is_new = !p;
    if (is_new) {
        p = NEW(probe, 1);
        p->watch = watch_new(o->world, tree);
        if (!id_map_put(&all->by_tree, tree, p))
            abort();
    }
    if (is_new || (double)(w->tick - p->reviewed_tick) > 0.5 * w->rate_hz || w->fields.count) {
        watch_review(p->watch, o, 0.5f);
        p->reviewed_tick = w->tick;
    }
    p->asked_tick = w->tick;
    return p;
}

const pose_source *probes_pose(probes *all, const outlook *o, uint32_t tree, uint64_t tick, float *accuracy_m,
                               float *budget)
{
    static const pose_source leaning = {0};
    const weather *now = &o->world->weather;
    watch *t = probe_of(all, o, tree)->watch;
    const float allowed_m = *accuracy_m / ACCURACY_OVER_RMS;
    int cut = watch_cut_for(t, allowed_m / policy_margin(&(policy){0}));
    if (t->plant) {
        const plant_span step = plant_last_step(t->plant);
        const bool within_reach = (int64_t)(tick - step.start_tick) >= 0 &&
                                  (double)(int64_t)(now->tick - step.end_tick) < KEPT_S * now->rate_hz;
        if (!within_reach || cut > t->demand.cut || allowed_m < 0.8f * t->demand.allowed_m)
            watch_fall_asleep(t);
    }
    if (!t->plant && (cut < 0 || *budget <= 0)) {
        *accuracy_m = ACCURACY_OVER_RMS * watch_error_m(t, 0);
        return &leaning;
    }
    if (!t->plant) {
        t->demand = (demand){cut, allowed_m};
        t->catching_up = watch_plan_catch_up(t, o, INFINITY) > 0;
    }
    for (uint64_t next = t->plant ? plant_last_step(t->plant).end_tick + 1 : tick;
         (int64_t)(next - tick) <= 0; next = plant_last_step(t->plant).end_tick + 1) {
        const weather then = weather_as_of(now, (uint32_t)(now->tick - next));
        *budget -= (float)watch_step_alone(t, o, &then, &all->scratch);
    }
    plant_show(t->plant, now, tick);
    *accuracy_m = ACCURACY_OVER_RMS * watch_error_m(t, (float)(t->demand.cut + 1));
    return plant_pose(t->plant);
}
