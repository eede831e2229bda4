/* The rules by which a tree's cut can be chosen. */
#pragma once

#include <stdbool.h>

#include "proto/base/error.h"

typedef enum policy_kind {
    POLICY_ERROR,
    POLICY_SPEED,
    POLICY_L1,
    POLICY_PEAK,
    POLICY_DISTANCE,
    POLICY_FIXED,
    POLICY_NONE,
    POLICY_KINDS,
} policy_kind;

/* What is watched of each level. */
typedef enum level_signal {
    SIGNAL_LOSS_RMS,
    SIGNAL_LOSS_MEAN,
    SIGNAL_LOSS_PEAK,
    SIGNAL_MOVEMENT_RMS,
    SIGNALS,
} level_signal;

/* A zeroed one is the default. */
typedef struct policy {
    policy_kind kind;
    int fixed_cut;
    float caution; /* times the policy's tuned margin, or its bands' distances; 0 is as 1 */
    float
        band_ratio; /* for `distance`: where each band ends, over where the next does; 0 for the tuned one */
    /* So that a test can show what is lost without it: pruned levels are taken to be still. */
    bool without_prediction;
} policy;

/* Reads a name such as "speed" or "fixed:2". Without `rivals`, only those that the daemon offers. */
bool policy_parse(const char *name, bool rivals, policy *out, error *err);

level_signal policy_signal(const policy *p);

static inline float policy_caution(const policy *p)
{
    return p->caution > 0 ? p->caution : 1;
}

/* The pruned levels' signals, summed and times this, stand for the RMS error. */
float policy_margin(const policy *p);

/* The share of the allowed error that packing and catching up may count on. */
float policy_error_share(const policy *p);

/* Whether the cut follows from the signals at all. */
bool policy_watches_motion(const policy *p);

/* The cut of a policy that does not, before it is limited to the tree's levels. -1 simulates nothing. */
int policy_cut_at(const policy *p, float distance_m);

/* The distance beyond which that is -1. */
float policy_reach_m(const policy *p);
