/* What has been broken off a tree. A piece is a severed joint and all that grows from it, up to any other
 * severed joint. It is rigid, in the model's rest shape. */
#pragma once

#include "proto/pose/pose.h"

typedef enum piece_state {
    PIECE_FALLING = 1,
    PIECE_RESTING,
    PIECE_GONE,
} piece_state;

/* A point p of the model is drawn at pose.position + pose.rotation * (the tree's scale * p). */
typedef struct tree_piece {
    uint32_t joint, state;
    float shed_share;
    transform pose;
} tree_piece;

/* A joint's base and rotation, as pose_joints() gives them, if it is part of a piece in this pose. */
static inline transform piece_joint(const skeleton *s, float scale, transform pose, uint32_t joint)
{
    return (transform){transform_point(pose, vec3_scale(s->joints[joint].base_m, scale)), pose.rotation};
}

/* Autumn takes only leaves that flutter, and not needles. */
static inline float piece_shed_share(const skeleton *s, float own_share, float autumn_share)
{
    return s->air.flutter_rad > 0 ? maxf(own_share, autumn_share) : own_share;
}

/* A set of a model's joints has bit j % 64 of word j / 64 for joint j. NULL is the empty set. */
static inline uint32_t joint_set_words(uint32_t joint_count)
{
    return (joint_count + 63) / 64;
}

static inline bool joint_set_has(const uint64_t *set, uint32_t joint)
{
    return set && (set[joint / 64] >> (joint % 64) & 1);
}

static inline void joint_set_add(uint64_t *set, uint32_t joint)
{
    set[joint / 64] |= (uint64_t)1 << (joint % 64);
}
