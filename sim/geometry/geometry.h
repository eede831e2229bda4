/* Boxes, capsules, triangles and rays, and how they meet. */
#pragma once

#include <stdint.h>

#include "proto/pose/piece.h"

typedef struct aabb {
    vec3 low_m, high_m;
} aabb;

#define AABB_EMPTY ((aabb){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

/* Two spheres and all between them. */
typedef struct capsule {
    vec3 from_m, to_m;
    float from_radius_m, to_radius_m;
} capsule;

typedef struct triangle {
    vec3 corners_m[3];
} triangle;

typedef struct ray {
    vec3 origin_m, direction; /* of length 1 */
    float reach_m;            /* finite */
} ray;

/* The point of a surface that a ray meets, or that is nearest to something. */
typedef struct surface_point {
    vec3 point_m, normal; /* outward */
    float distance_m;     /* along the ray; or to the surface, and negative inside */
} surface_point;

static inline float vec3_axis(vec3 v, int axis)
{
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}

static inline aabb aabb_around(vec3 centre_m, float radius_m)
{
    const vec3 half_m = {radius_m, radius_m, radius_m};
    return (aabb){vec3_sub(centre_m, half_m), vec3_add(centre_m, half_m)};
}

static inline aabb aabb_join(aabb a, aabb b)
{
    return (aabb){vec3_min(a.low_m, b.low_m), vec3_max(a.high_m, b.high_m)};
}

static inline vec3 aabb_nearest(aabb box, vec3 point_m)
{
    return vec3_min(vec3_max(point_m, box.low_m), box.high_m);
}

static inline bool aabb_overlaps(aabb a, aabb b)
{
    return a.low_m.x <= b.high_m.x && b.low_m.x <= a.high_m.x && a.low_m.z <= b.high_m.z &&
           b.low_m.z <= a.high_m.z && a.low_m.y <= b.high_m.y && b.low_m.y <= a.high_m.y;
}

static inline aabb capsule_bounds(const capsule *c, float margin_m)
{
    return aabb_join(aabb_around(c->from_m, c->from_radius_m + margin_m),
                     aabb_around(c->to_m, c->to_radius_m + margin_m));
}

static inline vec3 ray_point(const ray *r, float distance_m)
{
    return vec3_add_scaled(r->origin_m, r->direction, distance_m);
}

/* The share of the way along a segment at which it is nearest to a point. */
static inline float segment_nearest(vec3 from_m, vec3 to_m, vec3 point_m)
{
    const vec3 span_m = vec3_sub(to_m, from_m);
    return clampf(vec3_dot(vec3_sub(point_m, from_m), span_m) / maxf(vec3_dot(span_m, span_m), 1e-20f), 0, 1);
}

/* The share of the way along the first segment at which it is nearest to the second. */
float segment_nearest_to_segment(vec3 from_m, vec3 to_m, vec3 other_from_m, vec3 other_to_m);

/* Some direction at right angles to `unit`. */
vec3 direction_across(vec3 unit);

/* The shortest turn from one direction to another. */
quat turn_between(vec3 from_unit, vec3 to_unit);

/* `q` after spinning for `dt_s` about an axis in the world. */
quat turn_by_spin(quat q, vec3 spin_rad_s, float dt_s);

surface_point capsule_nearest(const capsule *c, vec3 point_m);

/* A triangle has two faces, and the normal is toward the point. */
surface_point triangle_nearest(const triangle *t, vec3 point_m);

/* False if the ray's line passes too far from the capsule's to meet it. */
static inline bool capsule_is_in_line(const capsule *c, const ray *r)
{
    const vec3 across = vec3_cross(r->direction, vec3_sub(c->to_m, c->from_m));
    const float widest_m = maxf(c->from_radius_m, c->to_radius_m);
    const float apart = vec3_dot(vec3_sub(r->origin_m, c->from_m), across);
    return apart * apart <= widest_m * widest_m * vec3_dot(across, across) + 1e-10f;
}

/* Each sets `out` only if the ray enters within its reach. */
bool capsule_cast(const capsule *c, const ray *r, surface_point *out);
bool triangle_cast(const triangle *t, const ray *r, surface_point *out);
