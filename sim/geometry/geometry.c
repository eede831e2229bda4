#include "sim/geometry/geometry.h"

float segment_nearest_to_segment(vec3 from_m, vec3 to_m, vec3 other_from_m, vec3 other_to_m)
{
    const vec3 span_m = vec3_sub(to_m, from_m), other_m = vec3_sub(other_to_m, other_from_m);
    const vec3 across = vec3_cross(span_m, other_m);
    const float skew = vec3_dot(across, across);
    /* Start from where the lines are nearest, or anywhere if they are parallel. */
    float along = 0.5f;
    if (skew > 1e-10f * vec3_dot(span_m, span_m) * vec3_dot(other_m, other_m))
        along = clampf(vec3_dot(vec3_cross(vec3_sub(other_from_m, from_m), other_m), across) / skew, 0, 1);
    const float there = segment_nearest(other_from_m, other_to_m, vec3_mix(from_m, to_m, along));
    return segment_nearest(from_m, to_m, vec3_mix(other_from_m, other_to_m, there));
}

vec3 direction_across(vec3 unit)
{
    return vec3_unit(vec3_cross(unit, fabsf(unit.y) < 0.7f ? VEC3_UP : (vec3){0, 0, 1}), (vec3){1, 0, 0});
}

quat turn_between(vec3 from_unit, vec3 to_unit)
{
    const float w = 1 + vec3_dot(from_unit, to_unit);
    const vec3 axis = w > 1e-5f ? vec3_cross(from_unit, to_unit) : direction_across(from_unit);
    return quat_unit((quat){axis.x, axis.y, axis.z, w});
}

quat turn_by_spin(quat q, vec3 spin_rad_s, float dt_s)
{
    return quat_unit(quat_mul(quat_about(vec3_unit(spin_rad_s, VEC3_UP), vec3_length(spin_rad_s) * dt_s), q));
}

/* From the sphere that is `along` of the way. */
static surface_point seen_from_axis(const capsule *c, float along, vec3 point_m)
{
    const vec3 centre_m = vec3_mix(c->from_m, c->to_m, along), out_m = vec3_sub(point_m, centre_m);
    const float radius_m = mixf(c->from_radius_m, c->to_radius_m, along), length_m = vec3_length(out_m);
    const vec3 normal = length_m > 1e-9f ? vec3_scale(out_m, 1 / length_m)
                                         : direction_across(vec3_unit(vec3_sub(c->to_m, c->from_m), VEC3_UP));
    return (surface_point){vec3_add_scaled(centre_m, normal, radius_m), normal, length_m - radius_m};
}

surface_point capsule_nearest(const capsule *c, vec3 point_m)
{
    const vec3 span_m = vec3_sub(c->to_m, c->from_m), arm_m = vec3_sub(point_m, c->from_m);
    const float span_m2 = vec3_dot(span_m, span_m), widening_m = c->to_radius_m - c->from_radius_m;
    const float side_m2 = span_m2 - widening_m * widening_m;
    if (side_m2 <= 1e-14f) /* one sphere holds the other */
        return seen_from_axis(c, widening_m > 0, point_m);
    /* A cone's normal leans toward its thin end, so the nearest sphere is toward the thick one. */
    const float lean_m2 = vec3_length(vec3_cross(arm_m, span_m)) * widening_m / sqrtf(side_m2);
    return seen_from_axis(c, clampf((vec3_dot(arm_m, span_m) + lean_m2) / span_m2, 0, 1), point_m);
}

surface_point triangle_nearest(const triangle *t, vec3 point_m)
{
    const vec3 *c = t->corners_m;
    const vec3 across = vec3_cross(vec3_sub(c[1], c[0]), vec3_sub(c[2], c[0]));
    const vec3 face = vec3_unit(across, VEC3_UP);
    bool over_face = vec3_dot(across, across) > 0;
    for (int i = 0; i < 3; i++)
        over_face &= vec3_dot(vec3_cross(vec3_sub(c[(i + 1) % 3], c[i]), vec3_sub(point_m, c[i])), face) >= 0;
    if (over_face) {
        const float height_m = vec3_dot(vec3_sub(point_m, c[0]), face);
        return (surface_point){vec3_add_scaled(point_m, face, -height_m),
                               vec3_scale(face, height_m < 0 ? -1 : 1), fabsf(height_m)};
    }
    surface_point best = {.distance_m = INFINITY};
    for (int i = 0; i < 3; i++) {
        const vec3 on_m = vec3_mix(c[i], c[(i + 1) % 3], segment_nearest(c[i], c[(i + 1) % 3], point_m));
        const float distance_m = vec3_distance(point_m, on_m);
        if (distance_m < best.distance_m)
            best = (surface_point){on_m, vec3_unit(vec3_sub(point_m, on_m), face), distance_m};
    }
    return best;
}

/* How far from `origin_m` a line enters a sphere, or infinity. */
static float sphere_entry_m(vec3 centre_m, float radius_m, vec3 origin_m, vec3 direction)
{
    const vec3 arm_m = vec3_sub(centre_m, origin_m), miss_m = vec3_cross(arm_m, direction);
    const float inside_m2 = radius_m * radius_m - vec3_dot(miss_m, miss_m);
    return inside_m2 < 0 ? INFINITY : vec3_dot(arm_m, direction) - sqrtf(inside_m2);
}

/* The same for the cone between the spheres. In doubles, as a twig is far thinner than it is long. */
static float cone_entry_m(const capsule *c, vec3 span_m, vec3 origin_m, vec3 direction)
{
    const double span_m2 = vec3_dot(span_m, span_m), widening_m = c->to_radius_m - c->from_radius_m;
    const double side_m2 = span_m2 - widening_m * widening_m;
    if (side_m2 <= 1e-14)
        return INFINITY;
    /* On the cone, the distance from the axis times the side's length is `width`. */
    const vec3 out = vec3_cross(origin_m, span_m), outward = vec3_cross(direction, span_m);
    const double up = vec3_dot(origin_m, span_m), upward = vec3_dot(direction, span_m);
    const double width = c->from_radius_m * span_m2 + widening_m * up, widens = widening_m * upward;
    const double a = side_m2 * vec3_dot(outward, outward) - widens * widens;
    const double b = side_m2 * vec3_dot(out, outward) - width * widens;
    const double square = b * b - a * (side_m2 * vec3_dot(out, out) - width * width);
    if (square < 0 || a == 0)
        return INFINITY;
    const double entry_m = (-b - sqrt(square)) / a;
    const double along = up + entry_m * upward + c->from_radius_m * widening_m;
    return along > 0 && along < side_m2 ? (float)entry_m : INFINITY;
}

bool capsule_cast(const capsule *c, const ray *r, surface_point *out)
{
    if (!capsule_is_in_line(c, r))
        return false;
    const vec3 span_m = vec3_sub(c->to_m, c->from_m), arm_m = vec3_sub(r->origin_m, c->from_m);

    /* Start beside the capsule, or the squares of a long way would swamp its radius. */
    const float skipped_m = -vec3_dot(arm_m, r->direction);
    const vec3 origin_m = vec3_add_scaled(arm_m, r->direction, skipped_m);
    const float entry_m = minf(cone_entry_m(c, span_m, origin_m, r->direction),
                               minf(sphere_entry_m(VEC3_ZERO, c->from_radius_m, origin_m, r->direction),
                                    sphere_entry_m(span_m, c->to_radius_m, origin_m, r->direction)));
    const float distance_m = skipped_m + entry_m;
    if (!(distance_m >= 0 && distance_m <= r->reach_m))
        return false;
    const capsule local = {VEC3_ZERO, span_m, c->from_radius_m, c->to_radius_m};
    const vec3 normal = capsule_nearest(&local, vec3_add_scaled(origin_m, r->direction, entry_m)).normal;
    *out = (surface_point){ray_point(r, distance_m), normal, distance_m};
    return true;
}

bool triangle_cast(const triangle *t, const ray *r, surface_point *out)
{
    const vec3 *c = t->corners_m;
    const vec3 first_m = vec3_sub(c[1], c[0]), second_m = vec3_sub(c[2], c[0]);
    const vec3 across = vec3_cross(first_m, second_m), arm_m = vec3_sub(r->origin_m, c[0]);
    const float facing = -vec3_dot(across, r->direction);
    const vec3 swept = vec3_cross(arm_m, r->direction);
    const float u = vec3_dot(second_m, swept) / facing, v = -vec3_dot(first_m, swept) / facing;
    const float distance_m = vec3_dot(arm_m, across) / facing;
    /* A little over each edge, so that no ray slips between neighbours. */
    const float seam = 1e-5f;
    if (!(u >= -seam && v >= -seam && u + v <= 1 + seam && distance_m >= 0 && distance_m <= r->reach_m))
        return false;
    *out = (surface_point){ray_point(r, distance_m),
                           vec3_unit(vec3_scale(across, facing < 0 ? -1 : 1), VEC3_UP), distance_m};
    return true;
}
