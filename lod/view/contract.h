/* The promise: in each band of distance, this share of the (tree in view, tick) pairs is within the
 * tolerance. */
#pragma once

#include <math.h>

#define CONTRACT_SHARE 0.95f

enum {
    BANDS = 4
};

static inline int band_at(float distance_m)
{
    return (distance_m >= 20) + (distance_m >= 50) + (distance_m >= 150);
}

/* The share of ticks on which an error of this RMS is over `limit`. A swaying trunk has two degrees of
 * freedom, so its error has Rayleigh's distribution. Finer levels have more, and exceed it less often. */
static inline float contract_share_over(float rms, float limit)
{
    return rms > 0.35f * limit ? expf(-(limit * limit) / (rms * rms)) : 0.0f;
}
