/* Rays against ground that is known only by its height at any point. */
#pragma once

#include "sim/debris/debris.h"

/* A square of ground, with bounds on its height and on its slopes along x and z. They are found from samples
 * 2 m apart, so a narrower ridge can be missed. */
typedef struct ground_patch {
    ground_height *height_m;
    void *context;
    float top_m, least_slope[2], most_slope[2];
} ground_patch;

ground_patch ground_survey(ground_height *height_m, void *context, float west_m, float north_m,
                           float width_m);

/* The ray is over the patch from `from_m` to `to_m`. One that starts under the ground hits at once. */
bool ground_cast(const ground_patch *patch, const ray *r, float from_m, float to_m, float *distance_m);

/* Takes the ground near the point to curve gently. */
surface_point ground_nearest(ground_height *height_m, void *context, vec3 point_m);
