/* Trees built by rule, whose every dimension a test can reason about. */
#pragma once

#include "proto/base/memory.h"
#include "proto/base/random.h"
#include "proto/pose/pose.h"
#include "sim/model/model.h"

typedef struct made_shape {
    LIST(shape_segment) segments;
    LIST(shape_leaf) leaves;
} made_shape;

static inline tree_model *made_model(made_shape *made, const tree_traits *traits)
{
    const tree_shape shape = {(uint32_t)made->segments.count, (uint32_t)made->leaves.count,
                              made->segments.items, .leaves = made->leaves.items};
    error err;
    tree_model *model = tree_model_new(&shape, traits, &err);
    free(made->segments.items);
    free(made->leaves.items);
    if (!model)
        abort();
    return model;
}

/* A uniform upright cantilever. */
static inline tree_model *made_pole(float length_m, float radius_m, int joints, const tree_traits *traits)
{
    made_shape made = {0};
    for (int i = 0; i < joints; i++)
        LIST_PUSH(made.segments, (shape_segment){i - 1, 0, vec3_scale(VEC3_UP, length_m * i / joints),
                                                 vec3_scale(VEC3_UP, length_m * (i + 1) / joints), radius_m,
                                                 .tip_radius_m = radius_m});
    return made_model(&made, traits);
}

typedef struct made_plan {
    uint32_t levels;
    int joints[4], branches[4]; /* in each branch of a level, and on it */
    int leaves;                 /* on each segment of the last level */
} made_plan;

static inline vec3 made_direction(random_stream *random)
{
    const float x = random_between(random, -1, 1), y = random_between(random, -1, 1);
    return vec3_unit((vec3){x, y, random_between(random, -1, 1)}, VEC3_UP);
}

static inline void made_branch(made_shape *made, const made_plan *plan, shape_segment next,
                               random_stream *random)
{
    const int joints = plan->joints[next.level], first = (int)made->segments.count;
    const vec3 span_m = vec3_sub(next.tip_m, next.base_m);
    const float radius_m = next.base_radius_m;
    for (int i = 0; i < joints; i++) {
        next.tip_m = vec3_add_scaled(next.base_m, span_m, 1.0f / joints);
        next.tip_radius_m = radius_m * (1 - 0.7f * (i + 1) / joints);
        LIST_PUSH(made->segments, next);
        next = (shape_segment){first + i, next.level, next.tip_m, .base_radius_m = next.tip_radius_m};
        for (int leaf = 0; next.level + 1 == plan->levels && leaf < plan->leaves; leaf++) {
            const vec3 axis = made_direction(random);
            LIST_PUSH(made->leaves,
                      (shape_leaf){(uint32_t)(first + i), next.base_m,
                                   quat_about(axis, random_between(random, 0, 6)), 0.12f, .width_m = 0.07f});
        }
    }
    for (int i = 0; next.level + 1 < plan->levels && i < plan->branches[next.level]; i++) {
        const float along = (0.35f + 0.6f * (i + 0.5f) / plan->branches[next.level]) * joints;
        const shape_segment on = made->segments.items[first + (int)along];
        const vec3 base_m = vec3_mix(on.base_m, on.tip_m, along - floorf(along));
        const vec3 out = vec3_unit(vec3_cross(span_m, made_direction(random)), VEC3_UP);
        const vec3 reach_m = vec3_add_scaled(vec3_scale(span_m, 0.2f), out, 0.3f * vec3_length(span_m));
        made_branch(made, plan,
                    (shape_segment){first + (int)along, next.level + 1, base_m, vec3_add(base_m, reach_m),
                                    (next.level ? 0.33f : 0.28f) * radius_m, .tip_radius_m = 0},
                    random);
    }
}

/* 12 m to the top of the trunk. */
static inline tree_model *made_tree(const made_plan *plan, const tree_traits *traits)
{
    made_shape made = {0};
    random_stream random = {1};
    made_branch(&made, plan, (shape_segment){.parent = -1, .tip_m = {0, 12, 0}, .base_radius_m = 0.13f},
                &random);
    return made_model(&made, traits);
}

/* 1,160 joints in four levels, and 4,608 leaves. */
static inline tree_model *made_full_tree(const tree_traits *traits)
{
    return made_tree(&(made_plan){4, {8, 6, 3, 2}, {16, 6, 4}, 6}, traits);
}

/* The far end of each joint, for a tree at the origin. The caller frees them. */
static inline vec3 *made_ends(const tree_model *model, const vec3 *bends)
{
    const skeleton *s = &model->skeleton;
    const placement place = {.rotation = QUAT_IDENTITY, .scale = 1};
    transform *joints = NEW(transform, s->joint_count);
    vec3 *ends_m = NEW(vec3, s->joint_count);
    pose_joints(s, &place, bends, joints);
    for (uint32_t i = 0; i < s->joint_count; i++)
        ends_m[i] = pose_point(s, &place, joints, i, s->joints[i].tip_m);
    free(joints);
    return ends_m;
}
