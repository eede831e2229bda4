/* A model: one tree's shape and all that is derived from it. It is constant, and shared by its trees. */
#pragma once

#include "proto/base/error.h"
#include "sim/model/shape.h"

typedef struct sphere {
    vec3 centre_m;
    float radius_m;
} sphere;

typedef struct tree_dynamics tree_dynamics;

typedef struct tree_model {
    skeleton skeleton;
    tree_traits traits;
    float height_m, dbh_m, wood_volume_m3;
    float frequency_hz; /* of the first sway, from the linearised equations */
    sphere bounds;      /* of wood and leaves at rest */
    tree_dynamics *dynamics;
} tree_model;

/* Copies from `shape`, whose segments are renumbered by level and whose leaves by limb. Returns NULL, and
 * says why, if the shape is not a tree. Any thread may call it. The caller frees with tree_model_free(). */
tree_model *tree_model_new(const tree_shape *shape, const tree_traits *traits, error *err);
void tree_model_free(tree_model *model);
