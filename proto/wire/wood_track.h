/* What the track of a tree's wood holds, and how it becomes a pose. */
#pragma once

#include "proto/pose/pose.h"
#include "proto/pose/shapes.h"
#include "proto/wire/track.h"

typedef enum wood_part {
    PART_WINDS,
    PART_WHOLE_SHAPES,
    PART_LOCAL_SHAPES,
    /* Each level has a vector for each branch of several joints, which bends it as a whole, and then one for
     * each joint, for what that leaves. A unit of any of them moves the tips by about a metre RMS. */
    PART_JOINTS,
} wood_part;

enum {
    WOOD_WIND_VALUES = 3 * SKELETON_ZONES,
    WOOD_EASE_TICKS = 8, /* over which a change of track is hidden */
};

typedef struct wood_layout {
    uint8_t tier;   /* of shapes */
    uint8_t levels; /* whose joints add to those */
} wood_layout;

static inline bool wood_layout_equals(wood_layout a, wood_layout b)
{
    return a.tier == b.tier && a.levels == b.levels;
}

/* A tree's track, as both ends read it. `basis` may be NULL if the layout has no shapes. */
typedef struct wood_form {
    const skeleton *skeleton;
    const shape_basis *basis;
    wood_layout layout;
} wood_form;

/* Its counts, with no memory yet. */
track wood_track_of(const wood_form *form);

/* How many joints it bends. */
uint32_t wood_joint_count(const wood_form *form);

/* Between the zones' winds and their part of a track, either way and in place. The part holds their sum and
 * differences, which are mostly small. */
void wood_mix_winds(vec3 winds_m_s[SKELETON_ZONES]);

/* From the bends of the layout's levels to their part of a track. */
void wood_fold_joints(const wood_form *form, const vec3 *bends, vec3 *values);

/* A wood pose is each zone's wind, and then wood_joint_count() bends. Above the trunk those are less their
 * lean. This makes one from a track's values, which it spoils. `scratch` has room for the bends. */
void wood_expand(const wood_form *form, float *values, vec3 *scratch, vec3 *pose);

/* Mixes two wood poses, and fades the bends above the trunk as `detail` says. `out` may be `from`. */
void wood_mix(const wood_form *form, const vec3 *from, const vec3 *to, float share, float detail, vec3 *out);

/* How much is left of the difference from an earlier track, this many ticks after the last that it was drawn.
 */
static inline float wood_ease_share(uint64_t ticks)
{
    return ticks < WOOD_EASE_TICKS ? 1 - (float)ticks / WOOD_EASE_TICKS : 0.0f;
}

/* A wood pose as a record has it. It borrows the bends. */
pose_source wood_pose_source(const vec3 *pose, uint32_t joint_count, float detail);
