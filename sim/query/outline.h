/* A tree's outline: a stack of upright cylinders that hold it however it sways. Rays that miss them need no
 * pose. */
#pragma once

#include "sim/debris/geometry.h"
#include "sim/model/model.h"

enum {
    OUTLINE_DRUMS = 5
};

typedef struct drum {
    float x_m, z_m, radius_m, low_m, high_m;
} drum;

typedef struct outline {
    drum drums[OUTLINE_DRUMS];                /* at rest, in the model's frame */
    float furthest_m[OUTLINE_DRUMS], reach_m; /* from the foot: of what is in each, and of all */
} outline;

outline outline_of(const skeleton *s);

/* One drum in the world, widened for sway. */
drum outline_drum(const outline *o, int index, const placement *place, float sway_share);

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
