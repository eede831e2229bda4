/* The hierarchy holds joints, each with room for its leaves at any hinge, so a new pose costs nothing for
 * each leaf. A ray is taken into the rest frame of each joint that it reaches, where the leaves' places are
 * shared by all trees of the model. All is in the model's frame and units. */
#include "sim/query/posed_tree.h"

#include <string.h>

#include "proto/base/memory.h"
#include "sim/debris/bvh.h"

enum {
    KEPT_BLADES = 512
};

/* The spheres, about their stalks, in which four leaves of one joint can turn. From the joint's base. */
typedef struct leaf_pack {
    four stalk_m[3], reach_m2;
    uint32_t leaves[4];
} leaf_pack;

typedef struct indexed_joint {
    capsule wood;  /* from its base */
    float reach_m; /* of its wood and leaves, from its axis */
    uint32_t first_pack, pack_count;
} indexed_joint;

struct tree_index {
    const skeleton *skeleton;
    indexed_joint *joints;
    leaf_pack *packs;
    bvh at_rest;
};

/* A leaf as it is now turned, in its joint's rest frame. */
typedef struct blade {
    vec3 across, along;
    float half_width_m, length_m;
} blade;

struct posed_tree {
    const tree_index *index;
    placement place;
    tree_pose pose; /* with winds in the model's frame, and no pointers */
    LIST(transform) joints;
    LIST(leaf_hinge) hinges;
    LIST(uint64_t) gone;
    bool is_fitted;
    bvh fitted; /* with the index's links */
    uint32_t box_capacity;
    /* Neighbouring rays meet the same leaves, and turning one costs more than all else about it. */
    int32_t blade_leaves[KEPT_BLADES];
    blade blades[KEPT_BLADES];
};

static float leaf_reach_m(const skeleton_leaf *leaf)
{
    return hypotf(leaf->length_m, 0.5f * leaf->width_m);
}

static void pack_leaves(tree_index *index)
{
    const skeleton *s = index->skeleton;
    uint32_t *counts = NEW(uint32_t, s->joint_count), pack_count = 0;
    for (uint32_t i = 0; i < s->leaf_count; i++)
        counts[s->leaves[i].joint]++;
    for (uint32_t i = 0; i < s->joint_count; i++) {
        index->joints[i].first_pack = pack_count;
        pack_count += index->joints[i].pack_count = (counts[i] + 3) / 4;
        counts[i] = 0;
    }
    index->packs = memory_new_aligned(pack_count + 1, sizeof(leaf_pack));
    for (uint32_t i = 0; i < pack_count; i++)
        index->packs[i].reach_m2 = (four){-1, -1, -1, -1};
    for (uint32_t i = 0; i < s->leaf_count; i++) {
        const skeleton_leaf *leaf = &s->leaves[i];
        indexed_joint *joint = &index->joints[leaf->joint];
        leaf_pack *pack = &index->packs[joint->first_pack + counts[leaf->joint] / 4];
        const uint32_t lane = counts[leaf->joint]++ % 4;
        const vec3 stalk_m = vec3_sub(leaf->position_m, s->joints[leaf->joint].base_m);
        const float reach_m = leaf_reach_m(leaf);
        pack->stalk_m[0][lane] = stalk_m.x;
        pack->stalk_m[1][lane] = stalk_m.y;
        pack->stalk_m[2][lane] = stalk_m.z;
        pack->reach_m2[lane] = reach_m * reach_m;
        pack->leaves[lane] = i;
        const vec3 on_axis_m =
            vec3_scale(joint->wood.to_m, segment_nearest(VEC3_ZERO, joint->wood.to_m, stalk_m));
        joint->reach_m = maxf(joint->reach_m, vec3_distance(stalk_m, on_axis_m) + reach_m);
    }
    free(counts);
}

static inline aabb joint_box(const indexed_joint *joint, transform at)
{
    const capsule c = {at.position_m, transform_point(at, joint->wood.to_m), joint->reach_m, joint->reach_m};
    return capsule_bounds(&c, 0);
}

tree_index *tree_index_new(const tree_model *model)
{
    const skeleton *s = &model->skeleton;
    tree_index *index = NEW(tree_index, 1);
    index->skeleton = s;
    index->joints = NEW(indexed_joint, s->joint_count);
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const skeleton_joint *j = &s->joints[i];
        index->joints[i].wood =
            (capsule){VEC3_ZERO, vec3_sub(j->tip_m, j->base_m), j->base_radius_m, j->tip_radius_m};
        index->joints[i].reach_m = maxf(j->base_radius_m, j->tip_radius_m);
    }
    pack_leaves(index);
    aabb *boxes = NEW(aabb, s->joint_count);
    for (uint32_t i = 0; i < s->joint_count; i++)
        boxes[i] = joint_box(&index->joints[i], (transform){s->joints[i].base_m, QUAT_IDENTITY});
    index->at_rest = bvh_build(boxes, s->joint_count);
    free(boxes);
    return index;
}

void tree_index_free(tree_index *index)
{
    if (!index)
        return;
    free(index->joints);
    free(index->packs);
    bvh_free(&index->at_rest);
    free(index);
}

posed_tree *posed_tree_new(void)
{
    return NEW(posed_tree, 1);
}

void posed_tree_free(posed_tree *tree)
{
    if (!tree)
        return;
    free(tree->joints.items);
    free(tree->hinges.items);
    free(tree->gone.items);
    free(tree->fitted.boxes);
    free(tree);
}

static void note_gone(posed_tree *tree, const uint64_t *severed)
{
    const skeleton *s = tree->index->skeleton;
    tree->gone.count = severed ? joint_set_words(s->joint_count) : 0;
    if (!severed)
        return;
    uint64_t *gone = LIST_RESERVE(tree->gone, tree->gone.count);
    memcpy(gone, severed, tree->gone.count * sizeof *gone);
    for (uint32_t i = 0; i < s->joint_count; i++)
        if (s->joints[i].parent >= 0 && joint_set_has(gone, (uint32_t)s->joints[i].parent))
            joint_set_add(gone, i);
}

void posed_tree_set(posed_tree *tree, const tree_index *index, const placement *place, const tree_pose *pose)
{
    const skeleton *s = index->skeleton;
    tree->index = index;
    tree->place = *place;
    tree->pose =
        (tree_pose){.time_s = pose->time_s, .shed_share = pose->shed_share, .accuracy_m = pose->accuracy_m};
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        tree->pose.winds_m_s[zone] = quat_rotate(quat_inverse(place->rotation), pose->winds_m_s[zone]);
    pose_joints(s, &(placement){.rotation = QUAT_IDENTITY, .scale = 1}, pose->bends,
                LIST_RESERVE(tree->joints, s->joint_count));
    tree->hinges.count = pose->hinges ? s->leaf_count : 0;
    if (tree->hinges.count)
        memcpy(LIST_RESERVE(tree->hinges, s->leaf_count), pose->hinges, s->leaf_count * sizeof(leaf_hinge));
    note_gone(tree, pose->severed);
    memset(tree->blade_leaves, -1, sizeof tree->blade_leaves);
    tree->is_fitted = false;
}

static void fit(posed_tree *tree)
{
    const tree_index *index = tree->index;
    if (tree->box_capacity < index->at_rest.node_count) {
        free(tree->fitted.boxes);
        tree->box_capacity = index->at_rest.node_count;
        tree->fitted.boxes = memory_new_aligned(tree->box_capacity, sizeof(bvh_boxes));
    }
    tree->fitted.node_count = index->at_rest.node_count;
    tree->fitted.links = index->at_rest.links;
    const uint32_t count = index->skeleton->joint_count;
    const uint64_t *gone = tree->gone.count ? tree->gone.items : NULL;
    aabb *boxes = memory_reserve(NULL, &(size_t){0}, count, sizeof(aabb));
    for (uint32_t i = 0; i < count; i++)
        boxes[i] = joint_set_has(gone, i) ? AABB_EMPTY : joint_box(&index->joints[i], tree->joints.items[i]);
    bvh_refit(&tree->fitted, boxes);
    free(boxes);
    tree->is_fitted = true;
}

static blade turn_blade(const posed_tree *tree, uint32_t index)
{
    const skeleton *s = tree->index->skeleton;
    const skeleton_leaf *leaf = &s->leaves[index];
    const quat twig = tree->joints.items[leaf->joint].rotation;
    const leaf_hinge hinge =
        tree->hinges.count && !isnan(tree->hinges.items[index].pitch)
            ? tree->hinges.items[index]
            : pose_particle(&s->air, leaf, twig, tree->pose.winds_m_s[s->joints[leaf->joint].zone],
                            tree->pose.time_s);
    const transform posed = pose_leaf(s, &(placement){.scale = 1}, tree->joints.items, leaf, hinge);
    const quat q = quat_mul(quat_inverse(twig), posed.rotation);
    return (blade){quat_rotate(q, (vec3){1, 0, 0}), quat_rotate(q, VEC3_UP), 0.5f * leaf->width_m,
                   leaf->length_m};
}

static inline const blade *blade_of(posed_tree *tree, uint32_t leaf)
{
    const uint32_t at = leaf % KEPT_BLADES;
    if (tree->blade_leaves[at] != (int32_t)leaf) {
        tree->blade_leaves[at] = (int32_t)leaf;
        tree->blades[at] = turn_blade(tree, leaf);
    }
    return &tree->blades[at];
}

static inline vec3 stalk_of(const leaf_pack *pack, int lane)
{
    return (vec3){pack->stalk_m[0][lane], pack->stalk_m[1][lane], pack->stalk_m[2][lane]};
}

static inline bool blade_cast(const blade *b, vec3 stalk_m, const ray *r, surface_point *out)
{
    const vec3 face = vec3_cross(b->across, b->along), arm_m = vec3_sub(r->origin_m, stalk_m);
    const float facing = vec3_dot(face, r->direction), distance_m = -vec3_dot(face, arm_m) / facing;
    const vec3 on_m = vec3_add_scaled(arm_m, r->direction, distance_m);
    const float along_m = vec3_dot(on_m, b->along);
    if (!((distance_m >= 0) & (distance_m <= r->reach_m) & (along_m >= 0) & (along_m <= b->length_m) &
          (fabsf(vec3_dot(on_m, b->across)) <= b->half_width_m)))
        return false;
    *out = (surface_point){vec3_add(stalk_m, on_m), vec3_scale(face, facing > 0 ? -1 : 1), distance_m};
    return true;
}

/* Shortens `r` to the leaf that it hits, and returns that, or -1. */
static inline int32_t cast_leaves(posed_tree *tree, const indexed_joint *joint, float shed_share, ray *r,
                                  surface_point *out)
{
    const vec3 o = r->origin_m, d = r->direction;
    const leaf_pack *pack = tree->index->packs + joint->first_pack;
    int32_t found = -1;
    for (const leaf_pack *end = pack + joint->pack_count; pack < end; pack++) {
        const four x = pack->stalk_m[0] - o.x, y = pack->stalk_m[1] - o.y, z = pack->stalk_m[2] - o.z;
        const four a = y * d.z - z * d.y, b = z * d.x - x * d.z, c = x * d.y - y * d.x;
        for (unsigned near = four_bits(a * a + b * b + c * c <= pack->reach_m2); near; near &= near - 1) {
            const int lane = __builtin_ctz(near);
            const uint32_t leaf = pack->leaves[lane];
            if (!pose_leaf_is_shed(leaf, shed_share) &&
                blade_cast(blade_of(tree, leaf), stalk_of(pack, lane), r, out)) {
                r->reach_m = out->distance_m;
                found = (int32_t)leaf;
            }
        }
    }
    return found;
}

static vec3 into_model(const posed_tree *tree, vec3 point_m)
{
    const transform foot = {tree->place.position_m, tree->place.rotation};
    return vec3_scale(transform_undo(foot, point_m), 1 / tree->place.scale);
}

/* `at` is in the joint's rest frame. */
static query_hit hit_in_world(const posed_tree *tree, uint32_t joint, int32_t leaf, surface_point at)
{
    const transform turned = tree->joints.items[joint], foot = {tree->place.position_m, tree->place.rotation};
    return (query_hit){
        .what = leaf < 0 ? HIT_WOOD : HIT_LEAF,
        .joint = joint,
        .leaf = leaf,
        .tree = tree->place.id,
        .at = {transform_point(foot, vec3_scale(transform_point(turned, at.point_m), tree->place.scale)),
               quat_rotate(foot.rotation, quat_rotate(turned.rotation, at.normal)),
               at.distance_m * tree->place.scale},
        .accuracy_m = tree->pose.accuracy_m,
    };
}

bool posed_tree_cast(posed_tree *tree, const ray *r, const tree_filter *filter, query_hit *out)
{
    if (!tree->is_fitted)
        fit(tree);
    const vec3 origin_m = into_model(tree, r->origin_m);
    const vec3 direction = quat_rotate(quat_inverse(tree->place.rotation), r->direction);
    const float shed_share = maxf(tree->pose.shed_share, filter->shed_share);
    float reach_m = r->reach_m / tree->place.scale;
    int32_t hit_joint = -1, hit_leaf = -1;
    surface_point at = {0};
    bvh_walk walk;
    bvh_walk_start(&walk, &tree->fitted, origin_m, direction);
    for (int32_t i; (i = bvh_walk_next(&walk, reach_m)) >= 0;) {
        if (filter->only && !joint_set_has(filter->only, (uint32_t)i))
            continue;
        const indexed_joint *joint = &tree->index->joints[i];
        const transform turned = tree->joints.items[i];
        ray local = {transform_undo(turned, origin_m), quat_rotate(quat_inverse(turned.rotation), direction),
                     reach_m};
        if (filter->wood && capsule_cast(&joint->wood, &local, &at)) {
            local.reach_m = at.distance_m;
            hit_joint = i;
            hit_leaf = -1;
        }
        const int32_t leaf = filter->leaves ? cast_leaves(tree, joint, shed_share, &local, &at) : -1;
        if (leaf >= 0) {
            hit_joint = i;
            hit_leaf = leaf;
        }
        reach_m = local.reach_m;
    }
    if (hit_joint >= 0)
        *out = hit_in_world(tree, (uint32_t)hit_joint, hit_leaf, at);
    return hit_joint >= 0;
}

static surface_point blade_nearest(const blade *b, vec3 stalk_m, vec3 point_m)
{
    const vec3 arm_m = vec3_sub(point_m, stalk_m);
    vec3 on_m = vec3_add_scaled(stalk_m, b->along, clampf(vec3_dot(arm_m, b->along), 0, b->length_m));
    on_m = vec3_add_scaled(on_m, b->across,
                           clampf(vec3_dot(arm_m, b->across), -b->half_width_m, b->half_width_m));
    return (surface_point){on_m, vec3_unit(vec3_sub(point_m, on_m), vec3_cross(b->across, b->along)),
                           vec3_distance(point_m, on_m)};
}

void posed_tree_overlap(posed_tree *tree, sphere ball, const tree_filter *filter, hit_visit *visit,
                        void *context)
{
    if (!tree->is_fitted)
        fit(tree);
    const vec3 centre_m = into_model(tree, ball.centre_m);
    const float radius_m = ball.radius_m / tree->place.scale;
    const float shed_share = maxf(tree->pose.shed_share, filter->shed_share);
    bvh_search search;
    bvh_search_start(&search, &tree->fitted, aabb_around(centre_m, radius_m));
    for (int32_t i; (i = bvh_search_next(&search)) >= 0;) {
        if (filter->only && !joint_set_has(filter->only, (uint32_t)i))
            continue;
        const indexed_joint *joint = &tree->index->joints[i];
        const vec3 local_m = transform_undo(tree->joints.items[i], centre_m);
        surface_point at = capsule_nearest(&joint->wood, local_m);
        if (filter->wood && at.distance_m <= radius_m) {
            const query_hit hit = hit_in_world(tree, (uint32_t)i, -1, at);
            visit(context, &hit);
        }
        for (uint32_t slot = 0; filter->leaves && slot < 4 * joint->pack_count; slot++) {
            const leaf_pack *pack = &tree->index->packs[joint->first_pack + slot / 4];
            const int lane = (int)(slot % 4);
            if (pack->reach_m2[lane] < 0 || pose_leaf_is_shed(pack->leaves[lane], shed_share))
                continue;
            at = blade_nearest(blade_of(tree, pack->leaves[lane]), stalk_of(pack, lane), local_m);
            if (at.distance_m <= radius_m) {
                const query_hit hit = hit_in_world(tree, (uint32_t)i, (int32_t)pack->leaves[lane], at);
                visit(context, &hit);
            }
        }
    }
}
