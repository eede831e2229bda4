#include "proto/wire/leaf_track.h"

void leaf_track_values(const leaf_flutter *flutters, uint32_t count, float *values)
{
    float mean = 0;
    for (uint32_t i = 0; i < count; i++)
        mean += flutters[i].amplitude / (float)count;
    *values++ = mean;
    for (size_t i = 0; i < count; i++) {
        values[i] = flutters[i].pitch;
        values[count + i] = flutters[i].amplitude - mean;
        values[2 * (size_t)count + i] = flutters[i].lead;
    }
}

void leaf_track_hinges(const skeleton *s, skeleton_limb limb, const float *values, double time_s,
                       leaf_hinge *hinges)
{
    const float wrapped_s = (float)fmod(time_s, FLUTTER_PERIOD_S), mean = *values++;
    const skeleton_leaf *leaves = s->leaves + limb.first_leaf;
    for (size_t i = 0, count = limb.leaf_count; i < count; i++) {
        const float cycles = wrapped_s * leaves[i].flutter_hz + leaves[i].flutter_phase;
        const float sine = quick_sine(cycles), cosine = quick_sine(cycles + 0.25f);
        const float amplitude = mean + values[count + i], lead = values[2 * count + i];
        hinges[i] = (leaf_hinge){values[i] - POSE_PITCH_OVER_TWIST * (amplitude * cosine - lead * sine),
                                 amplitude * sine + lead * cosine};
    }
}
