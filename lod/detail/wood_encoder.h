/* The track of a tree's wood. It rounds as coarsely as it can while it keeps its error to a target. */
#pragma once

#include "lod/detail/track_encoder.h"

/* All that a holder chooses. Holders that choose alike share one encoder. */
typedef struct wood_format {
    wood_layout layout;
    int8_t rank; /* of the target, in half octaves */
} wood_format;

static inline bool wood_format_equals(wood_format a, wood_format b)
{
    return wood_layout_equals(a.layout, b.layout) && a.rank == b.rank;
}

/* The RMS error at the tips that a rank stands for, and the highest rank that is within an error. */
float wood_rank_error_m(int rank);
int wood_rank_within(float error_m);

typedef struct wood_encoder {
    track_encoder encoder; /* first */
    wood_format format;
    uint32_t jumps;  /* of the tree's shape weights, as of its last span */
    bool has_jumped; /* its plant has been caught up with no ease since then */
    float dead_zone; /* in quanta */
    float miss_m2;   /* lately, at the tips of the unscaled model */
} wood_encoder;

/* What a track's errors are worth, in the unscaled model. */
typedef struct wood_budget {
    float miss_m;      /* that rounding may cause, RMS at the tips */
    float wind_gain_s; /* how far the tips move for each m/s of a value of the winds */
    float wind_m_s;    /* the mean speed at the crown */
    float largest_m;   /* that any value can be */
} wood_budget;

/* Whether its quanta are so far from what the budget calls for that it should restart with others. */
bool wood_encoder_is_strained(const wood_encoder *enc, const wood_budget *budget);

/* Just before a restart: sets the quanta for values such as these. */
void wood_encoder_choose_quanta(wood_encoder *enc, const wood_budget *budget, const float *values);

/* Begins a span that ends at `values` at `end_tick`. */
void wood_encoder_lead_to(wood_encoder *enc, uint64_t end_tick, const float *values,
                          const wood_budget *budget, track_scratch *scratch);
