/* Moves a strip's values to and from slots. */
#pragma once

#include "sim/kernel/slots.h"
#include "sim/kernel/wide/joint.h"

WIDE_INLINE motion gather_motion(const wide_places *from)
{
    return (motion){wide_gather(from, ROTATION), wide3_of(wide_gather(from, SPIN)),
                    wide3_of(wide_gather(from, VELOCITY))};
}

WIDE_INLINE motion_change gather_change(const wide_places *from)
{
    return (motion_change){wide3_of(wide_gather(from, SPIN)), wide3_of(wide_gather(from, VELOCITY))};
}

WIDE_INLINE void scatter_change(const wide_places *own, wide3 spin, wide3 velocity)
{
    wide_scatter(own, SPIN, wide4_of(spin, spin.z), false);
    wide_scatter(own, VELOCITY, wide4_of(velocity, velocity.z), false);
}

/* `first` is the slot of the strip's first lane. */
WIDE_INLINE void open_slots(quad *first, const motion *m)
{
    const wide_places own = wide_places_from(first, SLOT_QUADS);
#pragma GCC unroll 16
    for (int lane = 0; lane < WIDE_LANES; lane++)
#pragma GCC unroll 32
        for (int i = 0; i < 4 * (SLOT_QUADS - CHILDREN) / WIDE_LANES; i++)
            ((wide *)(own.at[lane] + CHILDREN))[i] = wide_of(0);
    wide_scatter(&own, ROTATION, m->rotation, false);
    scatter_change(&own, m->spin, m->velocity);
}

WIDE_INLINE void hand_to_slots(const subtree *t, const wide_places *parents)
{
    const wide_symmetric a = t->angular, m = t->linear;
    const wide4 run[8] = {{a.xx, a.yy, a.zz, a.xy},      {m.xx, m.yy, m.zz, m.xy},
                          wide4_of(t->coupling.x, a.xz), wide4_of(t->coupling.y, a.yz),
                          wide4_of(t->coupling.z, m.xz), wide4_of(t->twist, m.yz),
                          wide4_of(t->push, wide_of(0))};
    wide_add_to_runs(parents, CHILDREN, run);
}

WIDE_INLINE void collect(const wide_places *own, int index, wide *x, wide *y, wide *z, wide *w)
{
    const wide4 sum = wide_gather(own, index);
    *x += sum.x;
    *y += sum.y;
    *z += sum.z;
    *w += sum.w;
}

WIDE_INLINE void collect_from_slots(subtree *t, quad *first)
{
    const wide_places own = wide_places_from(first, SLOT_QUADS);
    wide_symmetric *a = &t->angular, *m = &t->linear;
    wide_matrix *b = &t->coupling;
    collect(&own, CHILDREN, &a->xx, &a->yy, &a->zz, &a->xy);
    collect(&own, CHILDREN + 1, &m->xx, &m->yy, &m->zz, &m->xy);
    collect(&own, CHILDREN + 2, &b->x.x, &b->x.y, &b->x.z, &a->xz);
    collect(&own, CHILDREN + 3, &b->y.x, &b->y.y, &b->y.z, &a->yz);
    collect(&own, CHILDREN + 4, &b->z.x, &b->z.y, &b->z.z, &m->xz);
    collect(&own, TWIST, &t->twist.x, &t->twist.y, &t->twist.z, &m->yz);
    const wide4 push = wide_gather(&own, PUSH);
    t->push.x += push.x;
    t->push.y += push.y;
    t->push.z += push.z;
}
