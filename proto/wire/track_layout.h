/* What a tree's tracks mean. A level's track holds a vector for each branch of several joints, which bends it
 * as a whole, and then one for each joint, for what that leaves. A unit of any of them moves the tree's tips
 * by about a metre RMS, so one step suits them all. */
#pragma once

#include "proto/pose/pose.h"

/* A tree's tracks, in the order in which a frame has them. */
enum {
    SLOT_WINDS,
    SLOT_FIRST_LEVEL,
    SLOT_FIRST_LIMB = SLOT_FIRST_LEVEL + SKELETON_MAX_LEVELS,
};

/* How many numbers the track in a slot holds. */
uint32_t track_layout_count(const skeleton *s, uint32_t slot);

/* From the bends of one level to its track's values, and back. `bends` is for the whole tree. Above the
 * trunk, they are less their lean. */
void track_layout_fold(const skeleton *s, uint32_t level, const vec3 *bends, vec3 *values);
void track_layout_unfold(const skeleton *s, uint32_t level, const vec3 *values, vec3 *bends);
