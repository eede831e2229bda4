/* Numbers a shape's segments by level and its leaves by limb, and measures the result. */
#include "proto/base/memory.h"
#include "proto/base/random.h"
#include "sim/model/dynamics.h"

/* Leaves of one species flutter within this share of its frequency. */
#define FLUTTER_SPREAD 0.15f

static bool check_shape(const tree_shape *shape, error *err)
{
    if (shape->segment_count == 0 || shape->segment_count > SKELETON_MAX_JOINTS)
        return error_set(err, "the tree has %u segments; it needs 1 to %d", shape->segment_count,
                         SKELETON_MAX_JOINTS);
    if (shape->leaf_count > SKELETON_MAX_LEAVES)
        return error_set(err, "the tree has %u leaves; keep it to %d", shape->leaf_count,
                         SKELETON_MAX_LEAVES);
    for (uint32_t i = 0; i < shape->segment_count; i++) {
        const shape_segment *s = &shape->segments[i];
        if (s->parent < -1 || s->parent >= (int32_t)i)
            return error_set(err, "segment %u has parent %d; parents must come first", i, s->parent);
        const uint32_t lowest = s->parent < 0 ? 0 : shape->segments[s->parent].level;
        if (s->level < lowest || s->level > lowest + (s->parent >= 0) || s->level >= SKELETON_MAX_LEVELS)
            return error_set(err, "segment %u is at level %u; use its parent's level or the next", i,
                             s->level);
        const float length_m = shape_length_m(s);
        if (!(length_m > 0 && s->base_radius_m > 0 && s->tip_radius_m >= 0) ||
            !isfinite(length_m + s->base_radius_m + s->tip_radius_m))
            return error_set(err, "segment %u needs a finite length and radius above 0", i);
    }
    for (uint32_t i = 0; i < shape->leaf_count; i++) {
        const shape_leaf *leaf = &shape->leaves[i];
        if (leaf->segment >= shape->segment_count || !vec3_is_finite(leaf->position_m) ||
            !isfinite(leaf->length_m + leaf->width_m + leaf->rotation.w))
            return error_set(err, "leaf %u needs a segment, and a finite place and size", i);
    }
    return true;
}

/* Fills `joint_of` with each segment's new number. */
static void number_joints(tree_model *model, const tree_shape *shape, uint32_t *joint_of)
{
    skeleton *s = &model->skeleton;
    s->joints = NEW(skeleton_joint, shape->segment_count);
    for (uint32_t level = 0; s->joint_count < shape->segment_count; level++) {
        for (uint32_t i = 0; i < shape->segment_count; i++) {
            const shape_segment *from = &shape->segments[i];
            if (from->level != level)
                continue;
            joint_of[i] = s->joint_count;
            s->joints[s->joint_count++] = (skeleton_joint){
                .parent = from->parent < 0 ? -1 : (int32_t)joint_of[from->parent],
                .level = level,
                .base_m = from->base_m,
                .tip_m = from->tip_m,
                .base_radius_m = from->base_radius_m,
                .tip_radius_m = from->tip_radius_m,
            };
        }
        s->level_end[s->level_count++] = s->joint_count;
    }
}

static void trace_lineage(tree_model *model)
{
    const skeleton *s = &model->skeleton;
    joint_physics *physics = model->dynamics->joints = NEW(joint_physics, s->joint_count);
    bool *has_child = NEW(bool, s->joint_count);
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const skeleton_joint *joint = &s->joints[i];
        physics[i].branch = physics[i].limb = i;
        if (joint->parent < 0)
            continue;
        const skeleton_joint *parent = &s->joints[joint->parent];
        has_child[joint->parent] = true;
        physics[i].offset_m = vec3_sub(joint->base_m, parent->base_m);
        if (parent->level == joint->level)
            physics[i].branch = physics[joint->parent].branch;
        if (parent->level > 0)
            physics[i].limb = physics[joint->parent].limb;
    }
    model->tips = NEW(uint32_t, s->joint_count);
    for (uint32_t i = 0; i < s->joint_count; i++)
        if (!has_child[i])
            model->tips[model->tip_count++] = i;
    memory_free(has_child);
}

static skeleton_leaf make_leaf(const shape_leaf *from, bool has_unit_rotation, uint32_t joint,
                               float flutter_hz, random_stream *random)
{
    const float hz = flutter_hz * random_between(random, 1 - FLUTTER_SPREAD, 1 + FLUTTER_SPREAD);
    const float phase = random_between(random, 0, 1);
    return (skeleton_leaf){
        .joint = joint,
        .position_m = from->position_m,
        .rotation = has_unit_rotation ? from->rotation : quat_unit(from->rotation),
        .length_m = from->length_m,
        .width_m = from->width_m,
        .flutter_hz = maxf(roundf((from->flutter_hz > 0 ? from->flutter_hz : hz) * FLUTTER_PERIOD_S), 1) /
                      FLUTTER_PERIOD_S,
        .flutter_phase = from->flutter_hz > 0 ? from->flutter_phase : phase,
    };
}

static void number_leaves(tree_model *model, const tree_shape *shape, const uint32_t *joint_of)
{
    skeleton *s = &model->skeleton;
    const joint_physics *physics = model->dynamics->joints;
    uint32_t *next_leaf = NEW(uint32_t, s->joint_count);
    for (uint32_t i = 0; i < shape->leaf_count; i++)
        next_leaf[physics[joint_of[shape->leaves[i].segment]].limb]++;

    s->limbs = NEW(skeleton_limb, s->level_end[s->level_count > 1]);
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const uint32_t count = next_leaf[i];
        if (count == 0)
            continue;
        s->limbs[s->limb_count++] = (skeleton_limb){s->leaf_count, count};
        next_leaf[i] = s->leaf_count;
        s->leaf_count += count;
    }

    s->leaves = NEW(skeleton_leaf, s->leaf_count);
    random_stream random = random_seeded(s->leaf_count, 0);
    for (uint32_t i = 0; i < shape->leaf_count; i++) {
        const uint32_t joint = joint_of[shape->leaves[i].segment];
        s->leaves[next_leaf[physics[joint].limb]++] =
            make_leaf(&shape->leaves[i], shape->has_unit_rotations, joint, model->traits.flutter_hz, &random);
    }
    memory_free(next_leaf);
}

static void enclose(sphere *ball, vec3 centre_m, float radius_m)
{
    ball->radius_m = maxf(ball->radius_m, vec3_distance(ball->centre_m, centre_m) + radius_m);
}

static sphere moments_of_limb(const skeleton *s, skeleton_limb limb)
{
    const skeleton_leaf *leaves = s->leaves + limb.first_leaf;
    moments all = {0};
    for (uint32_t i = 0; i < limb.leaf_count; i++)
        all = moments_add(all, moments_point(1, vec3_sub(leaves[i].position_m, leaves[0].position_m)));
    return (sphere){vec3_add(moments_centre(all), leaves[0].position_m),
                    moments_radius(all) + 0.5f * leaves[0].length_m};
}

static void measure_extent(tree_model *model)
{
    const skeleton *s = &model->skeleton;
    vec3 low_m = s->joints[0].base_m, high_m = low_m;
    for (uint32_t i = 0; i < s->joint_count; i++) {
        low_m = vec3_min(low_m, s->joints[i].tip_m);
        high_m = vec3_max(high_m, s->joints[i].tip_m);
    }
    model->height_m = high_m.y;
    model->bounds.centre_m = vec3_mix(low_m, high_m, 0.5f);
    for (uint32_t i = 0; i < s->joint_count; i++) {
        enclose(&model->bounds, s->joints[i].base_m, s->joints[i].base_radius_m);
        enclose(&model->bounds, s->joints[i].tip_m, s->joints[i].tip_radius_m);
    }
    float mean_square_m2 = 0;
    for (uint32_t i = 0; i < s->leaf_count; i++) {
        enclose(&model->bounds, s->leaves[i].position_m, s->leaves[i].length_m);
        mean_square_m2 += s->leaves[i].length_m * s->leaves[i].length_m / (float)s->leaf_count;
    }
    model->leaf_length_m = sqrtf(mean_square_m2);

    model->limb_spreads = NEW(sphere, s->limb_count);
    for (uint32_t i = 0; i < s->limb_count; i++)
        model->limb_spreads[i] = moments_of_limb(s, s->limbs[i]);
}

/* The thickest wood at breast height, or the foot of a plant that is lower. */
static float breast_diameter_m(const skeleton *s)
{
    float radius_m = 0;
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const skeleton_joint *joint = &s->joints[i];
        if (joint->base_m.y > BREAST_HEIGHT_M || joint->tip_m.y <= BREAST_HEIGHT_M)
            continue;
        const float share = (BREAST_HEIGHT_M - joint->base_m.y) / (joint->tip_m.y - joint->base_m.y);
        radius_m = maxf(radius_m, mixf(joint->base_radius_m, joint->tip_radius_m, share));
    }
    return 2 * (radius_m > 0 ? radius_m : s->joints[0].base_radius_m);
}

bool model_build_skeleton(tree_model *model, const tree_shape *shape, error *err)
{
    if (!check_shape(shape, err))
        return false;
    uint32_t *joint_of = NEW(uint32_t, shape->segment_count);
    number_joints(model, shape, joint_of);
    trace_lineage(model);
    for (uint32_t i = 0; i < shape->segment_count; i++) {
        joint_physics *physics = &model->dynamics->joints[joint_of[i]];
        physics->solidity = shape_factor(shape->segments[i].solidity);
        physics->stiffness = shape_factor(shape->segments[i].stiffness);
        physics->segment = i;
    }
    number_leaves(model, shape, joint_of);
    memory_free(joint_of);
    measure_extent(model);
    model->dbh_m = breast_diameter_m(&model->skeleton);
    model->skeleton.air = model->traits.air;
    return true;
}
