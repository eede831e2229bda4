/* What the track of a limb's articulated leaves holds. A leaf flutters several times a second, but how far it
 * swings, how it lags and where it hangs change slowly. Only those are sent. */
#pragma once

#include "proto/pose/pose.h"
#include "proto/wire/track.h"

/* Its parts, with no memory yet: the limb's mean amplitude, and then each member of every leaf's
 * leaf_flutter. A leaf's amplitude is less that mean. */
static inline track leaf_track_of(skeleton_limb limb)
{
    return track_of(1, limb.leaf_count, limb.leaf_count, limb.leaf_count);
}

void leaf_track_values(const leaf_flutter *flutters, uint32_t count, float *values);

/* What the values add to the hinges of a limb's particles, at the forest's time. */
void leaf_track_hinges(const skeleton *s, skeleton_limb limb, const float *values, double time_s,
                       leaf_hinge *hinges);
