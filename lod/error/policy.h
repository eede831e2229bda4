/* The rule by which a tree's cut is chosen. */
#pragma once

#include "lod/error/tuning.h"
#include "proto/base/error.h"
#include "proto/pose/skeleton.h"

/* What is measured of each level. */
typedef enum level_signal {
    SIGNAL_LOSS_RMS,
    SIGNAL_LOSS_MEAN,
    SIGNAL_LOSS_PEAK,
    SIGNAL_MOVEMENT_RMS,
    SIGNALS,
} level_signal;

/* A zeroed one is the default, `error`: a number that is 0 takes its default. */
typedef struct policy {
    level_signal signal;
    float margin;      /* the pruned levels' signals, summed and times this, stand for the RMS error */
    float caution;     /* multiplies the margin, and the distances below */
    float error_share; /* of the allowed error, what packing and catching up may count on */
    /* Unless the first is 0, motion is ignored, and each level is simulated out to its distance. */
    float level_reach_m[SKELETON_MAX_LEVELS];
} policy;

/* Reads "error" or "speed". */
bool policy_parse(const char *name, policy *out, error *err);

static inline float policy_caution(const policy *p)
{
    return p->caution > 0 ? p->caution : 1;
}

static inline float policy_margin(const policy *p)
{
    return (p->margin > 0 ? p->margin : TUNING.error_margin) * policy_caution(p);
}

static inline float policy_error_share(const policy *p)
{
    return p->error_share > 0 ? p->error_share : 1;
}

static inline bool policy_follows_motion(const policy *p)
{
    return p->level_reach_m[0] == 0;
}

/* The cut of a policy that does not, before it is limited to the tree's levels. -1 simulates nothing. */
int policy_cut_at(const policy *p, float distance_m);
