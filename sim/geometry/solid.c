#include "sim/geometry/solid.h"

#include "sim/cost/work.h"

/* Each halves the part of a segment that can be nearest to a box. */
enum {
    HALVINGS = 20
};

float solid_reach_m(const solid *s)
{
    return s->kind == SOLID_BOX ? vec3_length(s->half_m)
                                : s->radius_m + (s->kind == SOLID_CAPSULE ? s->half_m.y : 0);
}

float solid_test_work(const solid *s)
{
    return SHAPE_TEST_WORK * (s->kind == SOLID_BOX ? 0.25f * HALVINGS : 1.5f);
}

solid solid_moved(const solid *s, float dt_s)
{
    solid moved = *s;
    moved.pose.position_m = vec3_add_scaled(s->pose.position_m, s->velocity_m_s, dt_s);
    moved.pose.rotation = turn_by_spin(s->pose.rotation, s->spin_rad_s, dt_s);
    return moved;
}

vec3 solid_velocity_at(const solid *s, vec3 point_m)
{
    return vec3_add(s->velocity_m_s, vec3_cross(s->spin_rad_s, vec3_sub(point_m, s->pose.position_m)));
}

static surface_point box_nearest(vec3 half_m, vec3 p)
{
    const vec3 inside_m = aabb_nearest((aabb){vec3_scale(half_m, -1), half_m}, p);
    const float outside_m = vec3_distance(p, inside_m);
    if (outside_m > 0)
        return (surface_point){inside_m, vec3_scale(vec3_sub(p, inside_m), 1 / outside_m), outside_m};
    const vec3 past_m = {fabsf(p.x) - half_m.x, fabsf(p.y) - half_m.y, fabsf(p.z) - half_m.z};
    const float distance_m = maxf(past_m.x, maxf(past_m.y, past_m.z));
    const vec3 normal = distance_m == past_m.x   ? (vec3){copysignf(1, p.x), 0, 0}
                        : distance_m == past_m.y ? (vec3){0, copysignf(1, p.y), 0}
                                                 : (vec3){0, 0, copysignf(1, p.z)};
    return (surface_point){vec3_add_scaled(p, normal, -distance_m), normal, distance_m};
}

static capsule rounded(const solid *s)
{
    const float half_m = s->kind == SOLID_CAPSULE ? s->half_m.y : 0;
    return (capsule){{0, -half_m, 0}, {0, half_m, 0}, s->radius_m, s->radius_m};
}

/* `local_m` is in the solid's frame, and the result in the world's. */
static surface_point nearest_to_local(const solid *s, vec3 local_m)
{
    const capsule round = rounded(s);
    const surface_point found =
        s->kind == SOLID_BOX ? box_nearest(s->half_m, local_m) : capsule_nearest(&round, local_m);
    return (surface_point){transform_point(s->pose, found.point_m),
                           quat_rotate(s->pose.rotation, found.normal), found.distance_m};
}

surface_point solid_nearest(const solid *s, vec3 point_m)
{
    return nearest_to_local(s, transform_undo(s->pose, point_m));
}

/* The signed distance to a convex shape is convex along a segment, so its slope says which half to keep. */
static float segment_nearest_to_box(vec3 half_m, vec3 from_m, vec3 to_m)
{
    const vec3 span_m = vec3_sub(to_m, from_m);
    if (vec3_dot(box_nearest(half_m, from_m).normal, span_m) > 0)
        return 0;
    if (vec3_dot(box_nearest(half_m, to_m).normal, span_m) < 0)
        return 1;
    float along = 0.5f, stride = 0.25f;
    for (int i = 0; i < HALVINGS; i++, stride *= 0.5f) {
        const float slope =
            vec3_dot(box_nearest(half_m, vec3_add_scaled(from_m, span_m, along)).normal, span_m);
        if (slope == 0)
            break;
        along -= copysignf(stride, slope);
    }
    return along;
}

surface_point solid_nearest_to_segment(const solid *s, vec3 from_m, vec3 to_m, float *along)
{
    from_m = transform_undo(s->pose, from_m);
    to_m = transform_undo(s->pose, to_m);
    const capsule round = rounded(s);
    *along = s->kind == SOLID_BOX ? segment_nearest_to_box(s->half_m, from_m, to_m)
                                  : segment_nearest_to_segment(from_m, to_m, round.from_m, round.to_m);
    return nearest_to_local(s, vec3_mix(from_m, to_m, *along));
}
