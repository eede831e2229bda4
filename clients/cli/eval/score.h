/* Errors, tree by tree and tick by tick, and the figures that sum them up. */
#pragma once

#include "clients/cli/eval/sample.h"

/* The time after a join or a jump that the contract is given to hold again. */
#define JOIN_GRACE_S 2.0f

typedef struct observation {
    uint32_t tick;
    uint8_t band;
    bool is_past_grace, switching;
    bool kept; /* within the tolerance that its frame reported */
    contract_weight weight;
    float error_px, jump_px;
} observation;

typedef struct band_score {
    size_t observations;
    float median_px, p95_px, worst_px;      /* of its pairs */
    float kept_share;                       /* of them, the grace included */
    float pixel_share;                      /* of the plants' pixels */
    float pixels_p95_px, pixels_kept_share; /* of its own, made up to the least that the contract counts */
} band_score;

typedef struct score {
    band_score bands[BANDS];
    float pixels_p95_px, pixels_kept_share;
    float p95_px, kept_share; /* the worst of those and of each band's */
    float jump_px;
    size_t switching_ticks;
    float *p95_px_by_second; /* of the worst band, the grace included; the caller frees it */
    uint32_t seconds;
} score;

score score_observations(const observation *all, size_t count, uint32_t ticks, float rate_hz);

const char *band_name(int band);
