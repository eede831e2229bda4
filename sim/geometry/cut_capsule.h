/* Wood that has been sawn through: a capsule that is flat at either end, or both. */
#pragma once

#include "sim/geometry/geometry.h"

enum {
    CUT_CAPSULE_RIM_SIDES = 8,
    CUT_CAPSULE_MAX_FILL = 1 + 4 * CUT_CAPSULE_RIM_SIDES,
};

typedef struct cut_capsule {
    capsule round;
    bool is_flat[2]; /* at `from_m`, and at `to_m` */
} cut_capsule;

/* The part between two shares of its length. */
static inline capsule capsule_between(const capsule *c, float from, float to)
{
    return (capsule){vec3_mix(c->from_m, c->to_m, from), vec3_mix(c->from_m, c->to_m, to),
                     mixf(c->from_radius_m, c->to_radius_m, from),
                     mixf(c->from_radius_m, c->to_radius_m, to)};
}

static inline capsule capsule_of_joint(const skeleton_joint *j)
{
    return (capsule){j->base_m, j->tip_m, j->base_radius_m, j->tip_radius_m};
}

static inline capsule capsule_placed(const capsule *c, transform pose, float scale)
{
    return (capsule){transform_point(pose, vec3_scale(c->from_m, scale)),
                     transform_point(pose, vec3_scale(c->to_m, scale)), c->from_radius_m * scale,
                     c->to_radius_m * scale};
}

/* Whether a joint carries on its parent's axis, rather than branching from it. */
static inline bool joint_continues_parent(const skeleton *s, uint32_t joint)
{
    const skeleton_joint *j = &s->joints[joint];
    return j->parent >= 0 && s->joints[j->parent].level == j->level &&
           vec3_distance(j->base_m, s->joints[j->parent].tip_m) <= s->joints[j->parent].tip_radius_m;
}

/* Whether a joint is `base`, or is further out on the wood that begins there. */
static inline bool joint_grows_from(const skeleton *s, uint32_t joint, uint32_t base)
{
    int32_t at = (int32_t)joint;
    while (at > (int32_t)base)
        at = s->joints[at].parent;
    return at == (int32_t)base;
}

/* As capsule_cast() and capsule_nearest(). */
bool cut_capsule_cast(const cut_capsule *c, const ray *r, surface_point *out);
surface_point cut_capsule_nearest(const cut_capsule *c, vec3 point_m);

/* Writes plain capsules that fill it, for contacts, and returns how many. The first is along its axis, and
 * any others are round the rims of thick ends. */
size_t cut_capsule_fill(const cut_capsule *c, capsule out[CUT_CAPSULE_MAX_FILL]);
