/* A tree's constant shape as both ends of the wire know it, in the model's own frame: metres, Y up, the
 * foot of the trunk at the origin. Every joint's rest orientation is that frame's. */
#pragma once

#include <stdint.h>

#include "proto/base/vec.h"

enum {
    SKELETON_MAX_LEVELS = 8,
    SKELETON_ZONES = 8, /* parts of the crown that each feel their own wind */
    SKELETON_MAX_JOINTS = 65536,
    SKELETON_MAX_LEAVES = 262144,
    FLUTTER_PERIOD_S = 64, /* every leaf's flutter repeats after this, so time can wrap */
};

/* A rigid segment, and the joint at its base. The base is fixed to the parent, anywhere along it. */
typedef struct skeleton_joint {
    int32_t parent; /* an earlier joint, or -1 for the ground */
    uint32_t level; /* 0 is the trunk; never below the parent's */
    uint32_t zone;
    vec3 base_m, tip_m;
    float base_radius_m, tip_radius_m;
    vec3 lean;  /* crossed with its zone's load, the joint's bend while it is pruned */
    vec3 sweep; /* likewise its segment's whole turn: the sum of its own lean and its ancestors' */
} skeleton_joint;

/* A joint's bend for each metre in a track of `compact` poses. */
typedef struct joint_packing {
    int32_t branch; /* among the level's branches of several joints, or -1 */
    float branch_bend_m, own_bend_m;
} joint_packing;

/* How a joint of a user's own rig lies at rest, in the model's frame. Its place is the joint's base. */
typedef struct joint_bind {
    quat rotation;
    vec3 scale;
} joint_bind;

/* In its own frame a leaf hangs from the origin, reaches along +Y, is wide along X and faces +Z. */
typedef struct skeleton_leaf {
    uint32_t joint;
    vec3 position_m;
    quat rotation;
    float length_m, width_m;
    float flutter_hz;    /* a whole number of cycles in FLUTTER_PERIOD_S */
    float flutter_phase; /* in cycles */
} skeleton_leaf;

/* The leaves of one limb, which are articulated or particles together. */
typedef struct skeleton_limb {
    uint32_t first_leaf, leaf_count;
} skeleton_limb;

/* How a crown gives way to the wind. */
typedef struct skeleton_air {
    float streamline_m_s; /* drag grows as speed squared below this, and as speed above */
    float leaf_yield_m_s; /* wind on its face that turns a leaf 45 degrees */
    float flutter_onset_m_s;
    float flutter_rad; /* amplitude of a leaf's twist in strong wind; 0 for needles */
} skeleton_air;

typedef struct cage cage;

/* Joints are in order of level, so the levels up to any cut are the first level_end[cut] joints. */
typedef struct skeleton {
    uint32_t joint_count, leaf_count, limb_count, level_count;
    uint32_t level_end[SKELETON_MAX_LEVELS];
    skeleton_joint *joints;
    skeleton_leaf *leaves;
    skeleton_limb *limbs;
    joint_packing *packing; /* for each joint */
    uint32_t level_branches[SKELETON_MAX_LEVELS];
    skeleton_air air;
    float zone_exposure[SKELETON_ZONES]; /* each zone's mean wind over the wind grid's */
    float leaf_drag_share;               /* of its drag, which it loses with its leaves */
    /* Of a user's own rig, or else NULL. */
    joint_bind *binds;
    char *names; /* each joint's in turn, each ended by a zero */
    uint32_t names_size;
    cage *cage; /* of a soft plant, or else NULL */
} skeleton;

static inline float skeleton_mean_exposure(const skeleton *s)
{
    float sum = 0;
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        sum += s->zone_exposure[zone];
    return sum / SKELETON_ZONES;
}

/* Where one tree stands. */
typedef struct placement {
    uint64_t id;
    uint32_t model;
    vec3 position_m;
    quat rotation;
    float scale;
    float exposure; /* corrects the model's zone_exposure for this tree's scale and shelter */
} placement;
