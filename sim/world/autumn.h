/* Autumn's falling leaves. They are only for show, so some are set loose, and only where the caller asks. */
#pragma once

#include "sim/world/wreckage.h"

/* Each call stands for the leaves of this radius and this time. */
#define AUTUMN_RADIUS_M 30.0f
#define AUTUMN_EVERY_S 0.5

bool autumn_is_under_way(const world *w);
void autumn_drop_leaves(wreckage *wreck, vec3 centre_m);
