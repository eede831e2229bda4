/* One joint's part in each pass of a linearly implicit articulated-body solve. Vectors are in the model's
 * frame, and each body's are about its own base. docs/solver.md derives the equations. */
#pragma once

#include "proto/pose/pose.h"
#include "sim/kernel/wide/algebra.h"

/* The weights of the new state in the springs and the dampers. Just above 1/4 and 1/2, they keep the step
 * stable at any stiffness and add no damping of their own to a sway. */
#define SPRING_WEIGHT 0.3f
#define DAMPER_WEIGHT 0.55f

/* Every damper is at least this many steps times its spring, which quiets what the step is too long for. */
#define LEAST_DAMPING_STEPS 0.1f

/* Drag's slope is 2 along the wind and 1 across it, in units of force over speed. */
#define DRAG_SLOPE 1.4f

#define BEND_STOP (0.92f * POSE_BEND_LIMIT)

/* How a subtree resists a change of its base's spin and velocity, and the impulses on it. */
typedef struct subtree {
    wide_symmetric angular, linear;
    wide_matrix coupling; /* angular momentum for each unit of velocity */
    wide3 twist, push;
} subtree;

typedef struct motion {
    wide4 rotation;
    wide3 spin, velocity;
} motion;

/* What one strip of a row hands from pass to pass. */
typedef struct strip {
    motion motion;
    wide3 offset;
    /* change of spin = free_spin + follow * parent's change of spin - recoil * change of velocity */
    wide3 free_spin;
    wide_symmetric follow;
    wide_matrix recoil;
} strip;

WIDE_INLINE wide4 bend_further(wide4 q, wide3 bend)
{
    const wide w = 1.0f / wide_sqrt(1.0f + 0.25f * dot(bend, bend));
    const wide3 axis = scale(bend, 0.5f * w), parent = wide3_of(q);
    return wide4_of(add_cross(add_scaled(scale(parent, w), axis, q.w), parent, axis),
                    q.w * w - dot(parent, axis));
}

/* Moves `m` on from the parent to this joint. */
WIDE_INLINE void place_joint(motion *m, const joint_row *row, const state_row *state, int lane, strip *out)
{
    const wide3 offset = rotate(wide3_of(m->rotation), m->rotation.w, wide3_load(row->offset_m, lane));
    m->velocity = add_cross(m->velocity, m->spin, offset);
    m->spin = add(m->spin, wide3_load(state->rate_rad_s, lane));
    m->rotation = bend_further(m->rotation, wide3_load(state->bend, lane));
    out->offset = offset;
    out->motion.rotation = m->rotation;
    out->motion.spin = m->spin;
    out->motion.velocity = m->velocity;
}

/* Adds a point that resists acceleration with `weight`. */
WIDE_INLINE wide3 add_point(subtree *t, wide weight, wide3 at)
{
    const wide3 first = scale(at, weight);
    t->angular.xx = t->angular.xx + first.y * at.y + first.z * at.z;
    t->angular.yy = t->angular.yy + first.x * at.x + first.z * at.z;
    t->angular.zz = t->angular.zz + first.x * at.x + first.y * at.y;
    t->angular.xy -= first.x * at.y;
    t->angular.xz -= first.x * at.z;
    t->angular.yz -= first.y * at.z;
    return first;
}

/* Adds one segment's mass, drag and weight. Its inertia about its own centre is not rotated: that is a small
 * part of the whole, and exact at rest. */
WIDE_INLINE void add_segment(subtree *t, const step_terms *step, const joint_row *row, const body_row *body,
                             int lane, const motion *m, wide_matrix turn, wide3 wind_m_s)
{
    const wide dt_s = wide_load(step->dt_s + lane), gravity = wide_load(step->gravity_m_s2 + lane);

    const wide3 drag_at = apply(turn, wide3_load(body->drag_kg_m.centre, lane));
    const wide3 air = add_cross(sub(wind_m_s, m->velocity), drag_at, m->spin);
    const wide air_squared = dot(air, air);
    const wide speed = wide_sqrt(
        air_squared / (1.0f + air_squared * (1.0f / (step->streamline_m_s * step->streamline_m_s))));
    const wide drag = wide_load(body->drag_kg_m.total + lane), resistance = speed * (DRAG_SLOPE * dt_s);
    const wide_symmetric drag_inertia = symmetric_load(body->drag_kg_m.inertia, lane);
    const wide3 push = scale(air, drag * speed * dt_s);
    t->push = add(t->push, push);
    t->twist = add_cross(sub(t->twist, scale(times(drag_inertia, m->spin), resistance)), drag_at, push);

    /* Only the change of the weight's torque acts, since the springs hold the rest pose. */
    const wide3 moment = wide3_load(body->moment_kg_m, lane);
    t->twist.x += (dot(turn.z, moment) - moment.z) * (gravity * dt_s);
    t->twist.z -= (dot(turn.x, moment) - moment.x) * (gravity * dt_s);

    /* A pulled branch is as stiff as a taut string, which in a gale must be inside the solve too. */
    const wide tension = (wide_load(row->drag_tension_kg + lane) * speed * wide_sqrt(air_squared) +
                          wide_load(row->weight_tension_kg_m + lane) * gravity) *
                         (SPRING_WEIGHT * dt_s * dt_s);
    const wide implicit = resistance * DAMPER_WEIGHT, mass = wide_load(body->mass_kg.total + lane);
    const wide_symmetric inertia = symmetric_load(body->mass_kg.inertia, lane);
    t->angular.xx += inertia.xx + implicit * drag_inertia.xx + tension;
    t->angular.yy += inertia.yy + implicit * drag_inertia.yy + tension;
    t->angular.zz += inertia.zz + implicit * drag_inertia.zz + tension;
    t->angular.xy += inertia.xy + implicit * drag_inertia.xy;
    t->angular.xz += inertia.xz + implicit * drag_inertia.xz;
    t->angular.yz += inertia.yz + implicit * drag_inertia.yz;

    const wide3 mass_first = add_point(t, mass, apply(turn, wide3_load(body->mass_kg.centre, lane)));
    const wide3 first = add(mass_first, add_point(t, implicit * drag, drag_at));
    const wide weight = mass + implicit * drag;
    t->linear.xx += weight;
    t->linear.yy += weight;
    t->linear.zz += weight;
    t->coupling.x.y -= first.z;
    t->coupling.x.z += first.y;
    t->coupling.y.x += first.z;
    t->coupling.y.z -= first.x;
    t->coupling.z.x -= first.y;
    t->coupling.z.y += first.x;
}

typedef struct spring {
    wide3 impulse;
    wide resistance; /* impulse lost for each unit of change in the joint's rate */
} spring;

WIDE_INLINE spring spring_of(const step_terms *step, const joint_row *row, const state_row *state, int lane,
                             wide_matrix turn)
{
    const wide dt_s = wide_load(step->dt_s + lane);
    const wide3 bend = wide3_load(state->bend, lane);
    const wide strain = dot(bend, bend) * (1.0f / (POSE_BEND_LIMIT * POSE_BEND_LIMIT));
    const wide stiffening = 1.0f / (1.0f - strain);
    const wide secant = wide_load(row->stiffness_nm + lane) * stiffening;
    const wide tangent = secant * stiffening * (1.0f + strain);
    const wide damping = wide_max(wide_load(row->damping_nms + lane), tangent * (LEAST_DAMPING_STEPS * dt_s));

    /* The torque that holds the resting weight turns with the middle of the joint, so it does no net work. */
    const wide3 held = scale(wide3_load(row->held_kg_m, lane), wide_load(step->gravity_m_s2 + lane));
    const wide3 local = add_cross(add_scaled(held, bend, secant), scale(held, wide_of(0.5f)), bend);
    const wide3 torque =
        sub(sub(held, apply(turn, local)), scale(wide3_load(state->rate_rad_s, lane), damping));
    return (spring){scale(torque, dt_s),
                    damping * (DAMPER_WEIGHT * dt_s) + tangent * (SPRING_WEIGHT * dt_s * dt_s)};
}

/* Solves for the joint's own turn, leaving what its parent feels through the spring. */
WIDE_INLINE void release_joint(subtree *t, spring joint, strip *out)
{
    /* Over the resistance, so that the determinant stays in range from a twig to a trunk. */
    const wide k = joint.resistance, per_k = 1.0f / k;
    const wide xx = t->angular.xx * per_k + 1.0f, yy = t->angular.yy * per_k + 1.0f,
               zz = t->angular.zz * per_k + 1.0f;
    const wide xy = t->angular.xy * per_k, xz = t->angular.xz * per_k, yz = t->angular.yz * per_k;
    const wide3 minors = {yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy};
    const wide per_det = 1.0f / dot((wide3){xx, xy, xz}, minors);
    const wide_symmetric follow = {
        minors.x * per_det, (xx * zz - xz * xz) * per_det, (xx * yy - xy * xy) * per_det, minors.y * per_det,
        minors.z * per_det, (xy * xz - xx * yz) * per_det};
    out->follow = follow;
    t->angular = (wide_symmetric){k - k * follow.xx, k - k * follow.yy, k - k * follow.zz,
                                  -k * follow.xy,    -k * follow.xz,    -k * follow.yz};

    const wide_matrix b = t->coupling;
    const wide3 passed = times(follow, add(t->twist, joint.impulse)), free_spin = scale(passed, per_k);
    out->free_spin = free_spin;
    t->twist = sub(passed, joint.impulse);
    t->push = sub(t->push, apply_transposed(b, free_spin));

    t->coupling = (wide_matrix){apply_transposed(b, (wide3){follow.xx, follow.xy, follow.xz}),
                                apply_transposed(b, (wide3){follow.xy, follow.yy, follow.yz}),
                                apply_transposed(b, (wide3){follow.xz, follow.yz, follow.zz})};
    const wide_matrix g = {scale(t->coupling.x, per_k), scale(t->coupling.y, per_k),
                           scale(t->coupling.z, per_k)};
    out->recoil.x = g.x;
    out->recoil.y = g.y;
    out->recoil.z = g.z;
    t->linear.xx = t->linear.xx - b.x.x * g.x.x - b.y.x * g.y.x - b.z.x * g.z.x;
    t->linear.yy = t->linear.yy - b.x.y * g.x.y - b.y.y * g.y.y - b.z.y * g.z.y;
    t->linear.zz = t->linear.zz - b.x.z * g.x.z - b.y.z * g.y.z - b.z.z * g.z.z;
    t->linear.xy = t->linear.xy - b.x.x * g.x.y - b.y.x * g.y.y - b.z.x * g.z.y;
    t->linear.xz = t->linear.xz - b.x.x * g.x.z - b.y.x * g.y.z - b.z.x * g.z.z;
    t->linear.yz = t->linear.yz - b.x.y * g.x.z - b.y.y * g.y.z - b.z.y * g.z.z;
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

WIDE_INLINE void advance_joint(const state_row *old, state_row *state, int lane, wide4 rotation,
                               wide3 rate_change, wide dt_s)
{
    const wide3 rate = add(wide3_load(old->rate_rad_s, lane), rate_change),
                bend = wide3_load(old->bend, lane);
    const wide3 turn = rotate(wide3_of(rotation), -rotation.w, scale(rate, dt_s));
    /* The product of the two rotations, in the bends' own terms. */
    const wide3 sum = add_cross(add(bend, turn), scale(bend, wide_of(0.5f)), turn);
    const wide divisor = wide_max(1.0f - 0.25f * dot(bend, turn), wide_of(0.5f));
    const wide stopped_divisor = wide_max(divisor, wide_sqrt(dot(sum, sum)) * (1.0f / BEND_STOP));
    const wide factor = 1.0f / stopped_divisor;
    wide3_store(state->bend, lane, scale(sum, factor));
    /* A joint that meets its stop loses its speed there. */
    wide3_store(state->rate_rad_s, lane,
                scale(rate, wide_max(1.0f - 20.0f * (stopped_divisor - divisor), wide_of(0))));
}

/* Moves the changes of spin and velocity on from the parent to this joint, and advances it. */
WIDE_INLINE void follow_parent(wide3 *spin, wide3 *velocity, const strip *in, const state_row *old,
                               state_row *state, int lane, wide dt_s)
{
    const wide3 parent_spin = *spin;
    *velocity = add_cross(*velocity, parent_spin, in->offset);
    *spin = sub(add(in->free_spin, times(in->follow, parent_spin)), apply(in->recoil, *velocity));
    advance_joint(old, state, lane, in->motion.rotation, sub(*spin, parent_spin), dt_s);
}
