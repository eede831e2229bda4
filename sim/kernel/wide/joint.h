/* One joint's part in each pass of a linearly implicit articulated-body solve. Vectors are in the model's
 * frame, and each body's are about its own base. docs/solver.md derives the equations. */
#pragma once

#include "proto/pose/pose.h"
#include "sim/kernel/wide/algebra.h"

#define BEND_STOP (0.92f * POSE_BEND_LIMIT)

typedef struct motion {
    wide4 rotation;
    wide3 spin, velocity;
} motion;

typedef struct motion_change {
    wide3 spin, velocity;
} motion_change;

/* How a subtree resists a change of its base's spin and velocity, and the impulses on it. */
typedef struct subtree {
    wide_symmetric angular, linear;
    wide_matrix coupling; /* angular momentum for each unit of velocity */
    wide3 twist, push;
} subtree;

/* The same for one rigid segment, which takes fewer numbers. */
typedef struct segment {
    wide_symmetric angular;
    wide3 first; /* moment */
    wide weight;
    wide3 twist, push;
} segment;

typedef struct spring {
    wide3 impulse;
    wide resistance; /* impulse lost for each unit of change in the joint's rate */
} spring;

/* All that a joint needs from its placing to its folding. */
typedef struct frame {
    motion motion; /* in the last pass, its change */
    wide3 offset;
    subtree subtree; /* the sum of its children so far, or on a stem all that is not further up the stem */
    spring spring;   /* on a stem */
} frame;

/* change of spin = free_spin + follow * parent's change of spin - recoil * change of velocity */
typedef struct response {
    wide3 free_spin;
    wide_symmetric follow;
    wide_matrix recoil;
} response;

/* change of spin = follow * (drive + parent's change of spin - arm x change of velocity) */
typedef struct twig_response {
    wide3 drive, arm;
    wide_symmetric follow;
} twig_response;

WIDE_INLINE wide4 bend_further(wide4 q, wide3 bend)
{
    /* Normalised last, so that the product need not wait for the root. */
    const wide norm = 2.0f / wide_sqrt(4.0f + dot(bend, bend));
    const wide3 axis = scale(bend, wide_of(0.5f)), parent = wide3_of(q);
    return wide4_of(scale(add_cross(add_scaled(parent, axis, q.w), parent, axis), norm),
                    (q.w - parent.x * axis.x - parent.y * axis.y - parent.z * axis.z) * norm);
}

/* Moves `m` on from the parent to this joint. Returns its offset from the parent. */
WIDE_INLINE wide3 place_joint(motion *m, wide3 rest_offset_m, wide3 bend, wide3 rate_rad_s)
{
    const wide3 offset = rotate(wide3_of(m->rotation), m->rotation.w, rest_offset_m);
    m->velocity = add_cross(m->velocity, m->spin, offset);
    m->spin = add(m->spin, rate_rad_s);
    m->rotation = bend_further(m->rotation, bend);
    return offset;
}

WIDE_INLINE subtree subtree_of(const segment *own)
{
    const wide zero = wide_of(0), w = own->weight;
    const wide3 f = own->first;
    return (subtree){own->angular,
                     {w, w, w, zero, zero, zero},
                     {{zero, -f.z, f.y}, {f.z, zero, -f.x}, {-f.y, f.x, zero}},
                     own->twist,
                     own->push};
}

WIDE_INLINE void add_subtree(subtree *sum, const subtree *t)
{
#pragma GCC unroll 32
    for (size_t i = 0; i < WIDES_IN(subtree); i++)
        ((wide *)sum)[i] += ((const wide *)t)[i];
}

WIDE_INLINE void add_segment(subtree *t, const segment *own)
{
#pragma GCC unroll 6
    for (size_t i = 0; i < WIDES_IN(wide_symmetric); i++)
        ((wide *)&t->angular)[i] += ((const wide *)&own->angular)[i];
    t->linear.xx += own->weight;
    t->linear.yy += own->weight;
    t->linear.zz += own->weight;
    t->coupling.x.y -= own->first.z;
    t->coupling.x.z += own->first.y;
    t->coupling.y.x += own->first.z;
    t->coupling.y.z -= own->first.x;
    t->coupling.z.x -= own->first.y;
    t->coupling.z.y += own->first.x;
    t->twist = add(t->twist, own->twist);
    t->push = add(t->push, own->push);
}

/* How much of a change in its parent's spin a joint follows. */
WIDE_INLINE wide_symmetric follow_of(wide_symmetric angular, wide per_k)
{
    /* Over the resistance, so that the determinant stays in range from a twig to a trunk. */
    const wide xx = angular.xx * per_k + 1.0f, yy = angular.yy * per_k + 1.0f, zz = angular.zz * per_k + 1.0f;
    const wide xy = angular.xy * per_k, xz = angular.xz * per_k, yz = angular.yz * per_k;
    const wide3 minors = {yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy};
    const wide per_det = 1.0f / dot((wide3){xx, xy, xz}, minors);
    return (wide_symmetric){
        minors.x * per_det, (xx * zz - xz * xz) * per_det, (xx * yy - xy * xy) * per_det, minors.y * per_det,
        minors.z * per_det, (xy * xz - xx * yz) * per_det};
}

WIDE_INLINE wide_symmetric angular_through(wide k, wide_symmetric follow)
{
    return (wide_symmetric){k - k * follow.xx, k - k * follow.yy, k - k * follow.zz,
                            -k * follow.xy,    -k * follow.xz,    -k * follow.yz};
}

/* Solves for the joint's own turn, leaving what its parent feels through the spring. */
WIDE_INLINE void release_joint(subtree *t, spring joint, response *out)
{
    const wide per_k = 1.0f / joint.resistance;
    const wide_symmetric follow = follow_of(t->angular, per_k);
    WIDE_COPY(out->follow, follow);
    t->angular = angular_through(joint.resistance, follow);

    const wide_matrix b = t->coupling;
    const wide3 passed = times(follow, add(t->twist, joint.impulse)), free_spin = scale(passed, per_k);
    WIDE_COPY(out->free_spin, free_spin);
    t->twist = sub(passed, joint.impulse);
    t->push =
        add_scaled(add_scaled(add_scaled(t->push, b.x, -free_spin.x), b.y, -free_spin.y), b.z, -free_spin.z);

    t->coupling = (wide_matrix){apply_transposed(b, (wide3){follow.xx, follow.xy, follow.xz}),
                                apply_transposed(b, (wide3){follow.xy, follow.yy, follow.yz}),
                                apply_transposed(b, (wide3){follow.xz, follow.yz, follow.zz})};
    const wide_matrix g = {scale(t->coupling.x, per_k), scale(t->coupling.y, per_k),
                           scale(t->coupling.z, per_k)};
    WIDE_COPY(out->recoil, g);
    t->linear.xx = t->linear.xx - b.x.x * g.x.x - b.y.x * g.y.x - b.z.x * g.z.x;
    t->linear.yy = t->linear.yy - b.x.y * g.x.y - b.y.y * g.y.y - b.z.y * g.z.y;
    t->linear.zz = t->linear.zz - b.x.z * g.x.z - b.y.z * g.y.z - b.z.z * g.z.z;
    t->linear.xy = t->linear.xy - b.x.x * g.x.y - b.y.x * g.y.y - b.z.x * g.z.y;
    t->linear.xz = t->linear.xz - b.x.x * g.x.z - b.y.x * g.y.z - b.z.x * g.z.z;
    t->linear.yz = t->linear.yz - b.x.y * g.x.z - b.y.y * g.y.z - b.z.y * g.z.z;
}

/* As release_joint(), without the products that are zero for a segment that carries no other. */
WIDE_INLINE subtree release_twig(const segment *own, spring joint, twig_response *out)
{
    const wide per_k = 1.0f / joint.resistance, w = own->weight;
    const wide_symmetric follow = follow_of(own->angular, per_k);
    const wide3 twist = add(own->twist, joint.impulse), passed = times(follow, twist);
    const wide3 drive = scale(twist, per_k), arm = scale(own->first, per_k);
    WIDE_COPY(out->drive, drive);
    WIDE_COPY(out->arm, arm);
    WIDE_COPY(out->follow, follow);

    const wide_matrix c = {cross((wide3){follow.xx, follow.xy, follow.xz}, own->first),
                           cross((wide3){follow.xy, follow.yy, follow.yz}, own->first),
                           cross((wide3){follow.xz, follow.yz, follow.zz}, own->first)};
    const wide_symmetric linear = {w + arm.y * c.z.x - arm.z * c.y.x, w + arm.z * c.x.y - arm.x * c.z.y,
                                   w + arm.x * c.y.z - arm.y * c.x.z, arm.y * c.z.y - arm.z * c.y.y,
                                   arm.y * c.z.z - arm.z * c.y.z,     arm.z * c.x.z - arm.x * c.z.z};
    return (subtree){angular_through(joint.resistance, follow), linear, c, sub(passed, joint.impulse),
                     add_cross(own->push, arm, passed)};
}

/* Restates a subtree about its parent's base, from which its own is `r` away. */
WIDE_INLINE void shift_to_parent(subtree *t, wide3 r)
{
    const wide_symmetric m = t->linear;
    const wide3 mx = {m.xx, m.xy, m.xz}, my = {m.xy, m.yy, m.yz}, mz = {m.xz, m.yz, m.zz};
    const wide_matrix b = t->coupling;
    const wide_matrix c = {sub(add_scaled(b.x, mz, r.y), scale(my, r.z)),
                           sub(add_scaled(b.y, mx, r.z), scale(mz, r.x)),
                           sub(add_scaled(b.z, my, r.x), scale(mx, r.y))};
    wide_symmetric *a = &t->angular;
    a->xx = a->xx + r.y * (b.x.z + c.x.z) - r.z * (b.x.y + c.x.y);
    a->yy = a->yy + r.z * (b.y.x + c.y.x) - r.x * (b.y.z + c.y.z);
    a->zz = a->zz + r.x * (b.z.y + c.z.y) - r.y * (b.z.x + c.z.x);
    a->xy = a->xy + r.y * b.y.z - r.z * b.y.y + r.z * c.x.x - r.x * c.x.z;
    a->xz = a->xz + r.y * b.z.z - r.z * b.z.y + r.x * c.x.y - r.y * c.x.x;
    a->yz = a->yz + r.z * b.z.x - r.x * b.z.z + r.x * c.y.y - r.y * c.y.x;
    t->coupling = c;
    t->twist = add_cross(t->twist, r, t->push);
}

/* Moves `change` on from the parent to this joint. Returns the change of the joint's rate. */
WIDE_INLINE wide3 follow_parent(motion_change *change, const response *r, wide3 offset)
{
    const wide3 parent_spin = change->spin;
    change->velocity = add_cross(change->velocity, parent_spin, offset);
    change->spin = sub_applied(add_times(r->free_spin, r->follow, parent_spin), r->recoil, change->velocity);
    return sub(change->spin, parent_spin);
}

WIDE_INLINE wide3 twig_rate_change(const motion_change *parent, const twig_response *r, wide3 offset)
{
    const wide3 velocity = add_cross(parent->velocity, parent->spin, offset);
    return add_times(scale(parent->spin, wide_of(-1)), r->follow,
                     add_cross(add(r->drive, parent->spin), velocity, r->arm));
}

WIDE_INLINE void advance_joint(const state_row *old, state_row *state, int lane, wide4 rotation,
                               wide3 rate_change, wide dt_s)
{
    const wide3 rate = add(wide3_load(old->rate_rad_s, lane), rate_change),
                bend = wide3_load(old->bend, lane);
    const wide3 turn = rotate(wide3_of(rotation), -rotation.w, scale(rate, dt_s));
    /* The product of the two rotations, in the bends' own terms. */
    const wide3 sum = add_cross(add(bend, turn), scale(bend, wide_of(0.5f)), turn);
    const wide divisor = wide_max(1.0f - 0.25f * dot(bend, turn), wide_of(0.5f));
    const wide squared = dot(sum, sum), reach = divisor * BEND_STOP;
    if (!wide_any_above(squared, reach * reach)) {
        wide3_store(state->bend, lane, scale(sum, 1.0f / divisor));
        wide3_store(state->rate_rad_s, lane, rate);
        return;
    }
    const wide stopped_divisor = wide_max(divisor, wide_sqrt(squared) * (1.0f / BEND_STOP));
    const wide factor = 1.0f / stopped_divisor;
    wide3_store(state->bend, lane, scale(sum, factor));
    /* A joint that meets its stop loses its speed there. */
    wide3_store(state->rate_rad_s, lane,
                scale(rate, wide_max(1.0f - 20.0f * (stopped_divisor - divisor), wide_of(0))));
}
