#include "sim/shapes/groups.h"

#include "proto/base/memory.h"
#include "sim/model/dynamics.h"

/* Work grows with a group's size, and what its shapes can capture grows more slowly. Small limbs share a
 * group up to the first of these, and a large one is divided at the second. */
enum {
    SHARED_GROUP_JOINTS = 32,
    MOST_GROUP_JOINTS = 64
};

/* Bends that cancel at the tips of a tree at rest do not quite cancel once it is bent, and also show between
 * the tips. So each counts for this share of its own lever as well. */
#define UNCANCELLED_SHARE 0.12f

static bool begins_limb(const skeleton *s, uint32_t joint)
{
    const int32_t parent = s->joints[joint].parent;
    return parent < 0 || s->joints[parent].level == 0;
}

/* The joints above the trunk, zone by zone and limb by limb, each straight before all that grows from it. */
static uint32_t *list_depth_first(const skeleton *s, const uint32_t *subtree_sizes)
{
    uint32_t *order = NEW(uint32_t, s->joint_count), *next_child = NEW(uint32_t, s->joint_count);
    uint32_t next_limb = 0;
    for (uint32_t zone = 0; zone < SKELETON_ZONES; zone++)
        for (uint32_t i = s->level_end[0]; i < s->joint_count; i++) {
            if (s->joints[i].zone != zone)
                continue;
            uint32_t *next = begins_limb(s, i) ? &next_limb : &next_child[s->joints[i].parent];
            order[*next] = i;
            next_child[i] = *next + 1;
            *next += subtree_sizes[i];
        }
    memory_free(next_child);
    return order;
}

/* Returns how many groups there are. */
static uint32_t group_joints(const skeleton *s, uint16_t *groups)
{
    uint32_t *sizes = NEW(uint32_t, s->joint_count);
    for (uint32_t i = s->joint_count; i-- > s->level_end[0];) {
        sizes[i]++;
        if (!begins_limb(s, i))
            sizes[s->joints[i].parent] += sizes[i];
    }
    for (uint32_t i = 0; i < s->level_end[0]; i++)
        groups[i] = (uint16_t)(i / MOST_GROUP_JOINTS);
    uint32_t *order = list_depth_first(s, sizes), group = groups[s->level_end[0] - 1];
    for (uint32_t at = 0, filled = 0; at < s->joint_count - s->level_end[0]; at++, filled++) {
        const uint32_t i = order[at], most = begins_limb(s, i) ? SHARED_GROUP_JOINTS : MOST_GROUP_JOINTS;
        const uint32_t kept_together = begins_limb(s, i) || sizes[i] <= most ? sizes[i] : 1;
        if (at == 0 || s->joints[i].zone != s->joints[order[at - 1]].zone || filled + kept_together > most) {
            group++;
            filled = 0;
        }
        groups[i] = (uint16_t)group;
    }
    FREE_ALL(sizes, order);
    return group + 1;
}

static void lay_out_group(model_shapes *shapes, uint32_t index)
{
    const skeleton *s = &shapes->model->skeleton;
    const uint32_t *joints = shapes->basis.joints + shapes->basis.group_first[index];
    const uint32_t values = shape_group_values(&shapes->basis, index);
    const bool is_trunk = s->joints[joints[0]].level == 0;
    shape_group *g = &shapes->groups[index];
    *g = (shape_group){shapes->width, row_width(values),
                       .zone = is_trunk ? WHOLE_CROWN : s->joints[joints[0]].zone};
    for (int i = 0; i < LEADING_SHAPES; i++)
        g->leading[i] = -1;
    for (uint32_t i = 0; i < values / 3; i++) {
        shapes->places[joints[i]] = g->first + 3 * i;
        for (uint32_t level = s->joints[joints[i]].level; level < SKELETON_MAX_LEVELS; level++)
            g->widths[level] = (uint16_t)row_width(3 * (i + 1));
    }
    shapes->width += g->width;
    shapes->trunk_group_count += is_trunk;
    shapes->trunk_width += is_trunk ? g->width : 0;
}

void shapes_divide(model_shapes *shapes)
{
    const skeleton *s = &shapes->model->skeleton;
    uint16_t *groups = NEW(uint16_t, s->joint_count);
    shapes->basis.group_count = group_joints(s, groups);
    if (!shape_basis_list_groups(&shapes->basis, groups, s->joint_count))
        memory_fail();
    memory_free(groups);
    shapes->groups = NEW(shape_group, shapes->basis.group_count);
    shapes->places = NEW(uint32_t, s->joint_count);
    for (uint32_t group = 0; group < shapes->basis.group_count; group++)
        lay_out_group(shapes, group);
    shapes->levers_m = NEW(float, row_width(3 * s->joint_count));
    for (uint32_t i = 0; i < 3 * s->joint_count; i++)
        shapes->levers_m[i] = 1 / s->packing[i / 3].own_bend_m;
}

/* The tips of `joint` are those that both it and its ancestor move. */
static void add_pair(const model_shapes *shapes, const shape_group *g, uint32_t ancestor, uint32_t joint,
                     matrix metric)
{
    const tree_model *model = shapes->model;
    const skeleton *s = &model->skeleton;
    const moments tips = model->dynamics->joints[joint].subtree.tips;
    const vec3 apart_m = vec3_sub(s->joints[joint].base_m, s->joints[ancestor].base_m);
    const float factor =
        s->packing[ancestor].own_bend_m * s->packing[joint].own_bend_m / (float)model->tip_count;
    const size_t row = shapes->places[ancestor] - g->first, column = shapes->places[joint] - g->first;
    for (size_t axis = 0; axis < 3; axis++) {
        const vec3 bend = {(float)(axis == 0), (float)(axis == 1), (float)(axis == 2)};
        const vec3 torque =
            vec3_add(moments_momentum(tips, bend), vec3_cross(apart_m, vec3_cross(bend, tips.first)));
        const float torques[3] = {torque.x, torque.y, torque.z};
        for (size_t i = 0; i < 3; i++)
            matrix_row(metric, row + i)[column + axis] = matrix_row(metric, column + axis)[row + i] =
                factor * torques[i];
    }
}

matrix shapes_tip_metric(const model_shapes *shapes, uint32_t group)
{
    const skeleton *s = &shapes->model->skeleton;
    const shape_group *g = &shapes->groups[group];
    const matrix metric = matrix_new(g->width, g->width);
    for (uint32_t at = shapes->basis.group_first[group]; at < shapes->basis.group_first[group + 1]; at++) {
        const uint32_t joint = shapes->basis.joints[at];
        for (int32_t i = (int32_t)joint; i >= 0; i = s->joints[i].parent)
            if (shapes->places[i] - g->first < g->width)
                add_pair(shapes, g, (uint32_t)i, joint, metric);
    }
    for (uint32_t i = 0; i < g->width; i++)
        matrix_row(metric, i)[i] += UNCANCELLED_SHARE * UNCANCELLED_SHARE;
    return metric;
}
