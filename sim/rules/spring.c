#include "sim/rules/spring.h"

#include "sim/cost/work.h"

/* Each is news to every viewer of each tree that it changes. */
enum {
    SPRING_STEPS = 16
};

void spring_begin(world_rules *r, float share, float duration_s, uint64_t tick)
{
    r->spring = (spring){tick, rules_ticks_in(r, duration_s), share, SPRING_STEPS};
}

void spring_advance(world_rules *r, uint64_t tick)
{
    spring *s = &r->spring;
    if (s->steps_left == 0 || tick <= s->start_tick)
        return;
    const uint64_t age = tick - s->start_tick;
    const uint32_t left = age >= s->ticks ? 0 : SPRING_STEPS - (uint32_t)(SPRING_STEPS * age / s->ticks);
    if (left >= s->steps_left)
        return;
    s->steps_left = left;
    const float most_share = mixf(s->share, 1, (float)left / SPRING_STEPS);
    changes *c = &r->world.changes;
    size_t cursor = 0;
    for (const tree_change *change; (change = id_map_next(&c->by_tree, &cursor));)
        if (change->shed_share > most_share && !change->removed &&
            rules_skeleton(r, change->tree)->air.flutter_rad > 0)
            changes_shed(c, change->tree, most_share);
    r->work += SHAPE_TEST_WORK * (float)c->by_tree.count;
}

bool spring_is_sound(const spring *s)
{
    return s->share >= 0 && s->share <= 1 && s->steps_left <= SPRING_STEPS && s->ticks <= WIRE_MAX_TICK;
}
