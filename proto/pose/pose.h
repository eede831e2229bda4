/* From what is streamed to what is drawn: lean, blending, flutter and the chain of transforms.
 * docs/protocol.md states the same formulas for other languages. Nothing here allocates. */
#pragma once

#include "proto/pose/skeleton.h"

/* No joint bends further: its spring stiffens without bound toward this. */
#define POSE_BEND_LIMIT 1.0f

/* A fluttering leaf pitches this much for each unit that it twists, a quarter of a cycle later. */
#define POSE_PITCH_OVER_TWIST 0.5f

typedef struct transform {
    vec3 position_m;
    quat rotation;
} transform;

static inline vec3 transform_point(transform t, vec3 point_m)
{
    return vec3_add(t.position_m, quat_rotate(t.rotation, point_m));
}

static inline vec3 transform_undo(transform t, vec3 point_m)
{
    return quat_rotate(quat_inverse(t.rotation), vec3_sub(point_m, t.position_m));
}

static inline transform transform_mix(transform from, transform to, float share)
{
    const quat a = from.rotation, b = to.rotation;
    const float toward = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w < 0 ? -share : share, kept = 1 - share;
    return (transform){vec3_mix(from.position_m, to.position_m, share),
                       quat_unit((quat){kept * a.x + toward * b.x, kept * a.y + toward * b.y,
                                        kept * a.z + toward * b.z, kept * a.w + toward * b.w})};
}

/* A leaf's turn at its stalk: about its own X, then about its midrib. Each is 2 tan(angle / 2). */
typedef struct leaf_hinge {
    float pitch, twist;
} leaf_hinge;

/* How an articulated leaf differs from its particle, in terms that change slowly: the pitch that it swings
 * about, and its twist's swing in step with the particle's and a quarter of a cycle ahead. */
typedef struct leaf_flutter {
    float pitch, amplitude, lead;
} leaf_flutter;

/* What one tree is drawn from. `detail` counts the levels that follow `bends`: at 2.25 the trunk and limbs
 * do, level 2 is a quarter of the way there from its lean, and the rest lean. */
typedef struct pose_source {
    float detail;
    vec3 winds_m_s[SKELETON_ZONES]; /* in the world; unused at detail 0 */
    const vec3 *bends;              /* pose_streamed_joints() of them */
    /* With this, there are `joint_count` bends instead. Above the trunk each is added to its joint's lean,
     * whatever the detail. */
    bool over_lean;
    uint32_t joint_count;
} pose_source;

/* A bend is a joint's rotation from rest, in its parent's frame: the axis times 2 tan(angle / 2).
 * Zero is exactly no rotation, and bends blend linearly. */
static inline quat pose_bend_rotation(vec3 bend)
{
    return quat_unit((quat){0.5f * bend.x, 0.5f * bend.y, 0.5f * bend.z, 1.0f});
}

/* How many joints have a streamed bend at `detail`. */
uint32_t pose_streamed_joints(const skeleton *s, float detail);

/* Drag for each unit of area and half air density, in (m/s)^2. */
vec3 pose_load(const skeleton_air *air, vec3 wind_m_s);

/* The wind whose load is `share` of that of a wind of this speed, as a multiple of that wind. */
float pose_wind_for_load_share(const skeleton_air *air, float speed_m_s, float share);

/* The grid's wind at a tree, lessened so that the tree leans as it would without the leaves that it has shed.
 */
vec3 pose_shed_wind(const skeleton *s, const placement *place, float shed_share, vec3 grid_m_s);

/* The bend at which a pruned joint's spring balances `load`, given in the model's frame. */
vec3 pose_lean(const skeleton_joint *joint, vec3 load);

enum {
    POSE_BATCH_JOINTS = 64
};

/* The same bends, several times more quickly, for up to POSE_BATCH_JOINTS joints in their zones' loads. */
void pose_lean_batch(const skeleton *s, const uint32_t *indices, uint32_t count,
                     const vec3 loads[SKELETON_ZONES], vec3 *bends);

/* Every zone's wind (in the world) and every joint's bend, as drawn. `grid_m_s` is the wind grid at the tree.
 */
void pose_resolve(const skeleton *s, const placement *place, const pose_source *source, vec3 grid_m_s,
                  vec3 winds_m_s[SKELETON_ZONES], vec3 *bends);

/* Each joint's base and rotation in the world. */
void pose_joints(const skeleton *s, const placement *place, const vec3 *bends, transform *joints);

/* Where a point of the model at rest now is, if it rides on joint `index`. */
static inline vec3 pose_point(const skeleton *s, const placement *place, const transform *joints,
                              uint32_t index, vec3 rest_m)
{
    const vec3 arm_m = vec3_scale(vec3_sub(rest_m, s->joints[index].base_m), place->scale);
    return vec3_add(joints[index].position_m, quat_rotate(joints[index].rotation, arm_m));
}

/* One joint's base from the tree's foot, and its rotation, given its ancestors' likewise. */
static inline transform pose_joint(const skeleton *s, const placement *place, const transform *joints,
                                   uint32_t index, vec3 bend)
{
    const skeleton_joint *joint = &s->joints[index];
    if (joint->parent < 0)
        return (transform){quat_rotate(place->rotation, vec3_scale(joint->base_m, place->scale)),
                           quat_mul(place->rotation, pose_bend_rotation(bend))};
    return (transform){pose_point(s, place, joints, (uint32_t)joint->parent, joint->base_m),
                       quat_mul(joints[joint->parent].rotation, pose_bend_rotation(bend))};
}

/* The amplitude of a leaf's twist in a wind of this speed. */
float pose_flutter_amplitude(const skeleton_air *air, float speed_m_s);

/* The pitch at which a leaf's stalk balances the wind. `twig` and `wind_m_s` share a frame. */
float pose_leaf_balance(const skeleton_air *air, const skeleton_leaf *leaf, quat twig, vec3 wind_m_s);

/* A particle leaf's hinge. `twig` and `wind_m_s` share a frame; `time_s` is the forest's. */
leaf_hinge pose_particle(const skeleton_air *air, const skeleton_leaf *leaf, quat twig, vec3 wind_m_s,
                         double time_s);

/* A leaf's stalk and rotation in the world. */
transform pose_leaf(const skeleton *s, const placement *place, const transform *joints,
                    const skeleton_leaf *leaf, leaf_hinge hinge);

/* Whether a tree that has shed this share of its leaves, 0 to 1, has shed the one with this index. */
static inline bool pose_leaf_is_shed(uint32_t leaf, float shed_share)
{
    return (float)((leaf * 2654435769u) >> 8) * 0x1p-24f < shed_share;
}
