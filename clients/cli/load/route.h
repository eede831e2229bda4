/* Where each viewer of a load goes: the built-in routes, fitted to a forest's bounds. */
#pragma once

#include "clients/cli/load/script.h"

#define ROUTE_APART_M 600.0f

typedef struct route {
    camera_path keys;
    bool over_ground;
    float period_s; /* after which it repeats; 0 if it ends */
    float phase_s;  /* where in it the viewer begins */
} route;

/* The box around the trunks' feet. */
typedef struct bounds {
    vec3 low_m, high_m;
} bounds;

/* The route of viewer `index` among the `count` that share its kind. The caller frees keys.items. */
route route_plan(const viewer_group *g, const bounds *forest, size_t index, size_t count);

/* How close `count` viewers of ROUTE_APART come to each other. */
float route_apart_m(const bounds *forest, size_t count);

camera route_camera(const route *r, double since_join_s);
