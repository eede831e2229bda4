/* The promise: in each band of distance, CONTRACT_SHARE of the plants' pixels is within the tolerance. So is
 * that share of the (tree, tick) pairs in which CONTRACT_SHOWN_SHARE or more of the tree shows. Without
 * occlusion it is of pairs alone, and every tree in view counts. */
#pragma once

#include <math.h>

#define CONTRACT_SHARE 0.95f
#define CONTRACT_SHOWN_SHARE 0.2f
#define CONTRACT_LAST_BAND_M 150.0f

/* A band with less than this share of the pixels may have as many over the tolerance as one with this share.
 * In a thick wood a far band is a few specks of hundreds of trees, which would all have to be streamed. */
#define CONTRACT_LEAST_BAND_SHARE 0.1f

enum {
    BANDS = 4
};

/* How much some trees count toward each half of the promise. */
typedef struct contract_weight {
    float pairs, pixels;
} contract_weight;

static inline void contract_weight_add(contract_weight *sum, contract_weight weight, float share)
{
    sum->pairs += share * weight.pairs;
    sum->pixels += share * weight.pixels;
}

static inline int band_at(float distance_m)
{
    return (distance_m >= 20) + (distance_m >= 50) + (distance_m >= CONTRACT_LAST_BAND_M);
}

/* The share of ticks on which an error of this RMS is over `limit`. A swaying trunk has two degrees of
 * freedom, so its error has Rayleigh's distribution. Finer levels have more, and exceed it less often. */
static inline float contract_share_over(float rms, float limit)
{
    /* exp(-x) as (1 - x / 32)^32 is within a tenth wherever it matters, and far quicker. */
    float share = 1 - limit * limit / (32 * rms * rms + 1e-30f) * 0.96f;
    share = share > 0.7f ? share : 0.0f;
    for (int i = 0; i < 5; i++)
        share *= share;
    return share;
}
