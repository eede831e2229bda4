/* A joined raw tree as axes: the trunk, and each branch from its fork to its end. */
#pragma once

#include "sim/model/raw_tree.h"

typedef struct axis_point {
    vec3 position_m;
    float along_m; /* from the axis's start */
} axis_point;

/* A point of an axis. */
typedef struct axis_place {
    uint32_t axis, point;
} axis_place;

typedef struct axis {
    axis_place fork; /* on an earlier axis; unused for the trunk */
    uint32_t level;
    uint32_t first_point, last_point;
    float wood_m; /* its length, with that of all it carries */
} axis;

typedef struct axis_set {
    LIST(axis) axes; /* the trunk is first */
    LIST(axis_point) points;
    axis_place *tips; /* where each of the raw tree's cylinders ends */
} axis_set;

/* Every cylinder of `s` must hang from `root`. */
axis_set axes_trace(const raw_tree *s, int32_t root);
void axes_free(axis_set *set);

/* Spends the joint budget where the axes bend, and drops the slightest twigs if there are too many; their
 * leaves stay, on the wood that bore them. Radii are left at zero. */
tree_shape axes_to_shape(const axis_set *set, const raw_tree *s, const shape_options *options);
