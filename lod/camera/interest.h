/* What one viewer has asked to see. */
#pragma once

#include "lod/camera/predicted_camera.h"
#include "proto/base/memory.h"
#include "sim/world/changes.h"

#define INTEREST_MAX_PIN_RADIUS_M 500.0f

typedef struct pinned_tree {
    uint32_t tree;
    float tolerance_m;
} pinned_tree;

typedef struct interest {
    bool has_camera;
    predicted_camera predicted;
    view_options options;
    LIST(pinned_tree) pinned; /* in order of tree, each once */
    uint32_t most_pinned;
    /* These count changes, so that what was planned from the last can be known to be out of date. */
    uint32_t area_revision;   /* the first camera, and pins */
    uint32_t detail_revision; /* options and pins */
} interest;

/* Drops the pins of planted trees that have been removed, or with `all` of every planted tree. */
void interest_unpin_planted(interest *in, const changes *c, bool all);

/* Replaces the pinned trees, or fails and changes nothing. Adds what that took to `work`. */
bool interest_pin(interest *in, const changes *c, const pin *pins, size_t count, double *work, error *err);
