/* The policies that the daemon's own are compared with. */
#pragma once

#include "lod/error/policy.h"

/* error, speed, l1, peak, distance, none, and fixed:N for each level. */
enum {
    RIVALS_MOST = 6 + SKELETON_MAX_LEVELS
};

/* Reads any of those names. */
bool rival_parse(const char *name, policy *out, error *err);

/* `distance`, with each level's band ending at this share of the distance of the level before. */
policy rival_with_bands(float ratio);
