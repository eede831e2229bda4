/* What a ticker can tell of its own health. */
#pragma once

#include "proto/wire/messages.h"

typedef enum tick_stage {
    STAGE_WORLD,
    STAGE_FIND,
    STAGE_CHOOSE,
    STAGE_STEP,
    STAGE_ENCODE,
    TICK_STAGES,
} tick_stage;

typedef struct ticker_vitals {
    double stage_s[TICK_STAGES]; /* since the start */
    uint64_t joints_by_level[SKELETON_MAX_LEVELS];
    uint64_t trees_reset; /* after their state went non-finite */
    uint32_t cameras;
    uint32_t cameras_at_limit; /* that show a newcomer would be loosened to the limit that was asked about */
    float tolerance_px_mean, tolerance_px_max;
    float looseness_mean; /* by how much the governor has multiplied cameras' tolerances */
} ticker_vitals;
