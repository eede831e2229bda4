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
} policy_kind;

/* A zeroed one is the default. */
typedef struct policy {
    policy_kind kind;
    int fixed_cut;
    float threshold; /* 0 for the policy's tuned one */
} policy;

/* Reads a name such as "speed" or "fixed:2". Without `rivals`, only those that the daemon offers. */
bool policy_parse(const char *name, bool rivals, policy *out, error *err);
