/* A tree's outline: a stack of upright cylinders that hold it however it sways. Rays that miss them need no
 * pose. */
#pragma once

#include "sim/geometry/geometry.h"
#include "sim/model/model.h"

enum {
    OUTLINE_DRUMS = 5
};

typedef struct drum {
    float x_m, z_m, radius_m, low_m, high_m;
} drum;

typedef struct outline_joint {
    uint8_t drums;  /* a bit for each that its wood or leaves are in */
    float stalks_m; /* how far its leaves' stalks are from its axis */
} outline_joint;

typedef struct outline {
    const skeleton *skeleton;
    drum drums[OUTLINE_DRUMS];                /* at rest, in the model's frame */
    float furthest_m[OUTLINE_DRUMS], reach_m; /* from the foot: of what is in each, and of all */
    outline_joint joints[];
} outline;

/* Borrows `s`. Release with memory_free(). */
outline *outline_new(const skeleton *s);

/* Each drum in the world, widened for any sway up to a share of the distance from the foot. */
void outline_swaying(const outline *o, const placement *place, float sway_share, drum out[OUTLINE_DRUMS]);

/* The same for one pose, whose `joints` are in the model's frame. */
void outline_posed(const outline *o, const placement *place, const transform *joints,
                   drum out[OUTLINE_DRUMS]);

static inline aabb drum_bounds(const drum *d)
{
    return (aabb){{d->x_m - d->radius_m, d->low_m, d->z_m - d->radius_m},
                  {d->x_m + d->radius_m, d->high_m, d->z_m + d->radius_m}};
}

/* Whether the ray's line passes within its radius, seen from above. */
static inline bool drum_is_in_line(const drum *d, const ray *r)
{
    const vec3 v = r->direction;
    const float aside_m = (d->x_m - r->origin_m.x) * v.z - (d->z_m - r->origin_m.z) * v.x;
    return aside_m * aside_m <= d->radius_m * d->radius_m * (v.x * v.x + v.z * v.z);
}
