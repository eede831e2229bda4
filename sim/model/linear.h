/* A model's equations, linearised about its rest pose. Each vector has one entry a joint. */
#pragma once

#include "sim/model/dynamics.h"

typedef struct toppling_joint toppling_joint;

typedef struct linear_tree {
    const tree_model *model;
    uint32_t first, end; /* the joints that may bend; the others are rigid */
    vec3 *work;
    toppling_joint *toppling;
} linear_tree;

linear_tree linear_open(const tree_model *model);
void linear_close(linear_tree *tree);

/* The torques that accelerate the joints by `bends`. Joints from `end` on weigh `rigid_mass_scale` times
 * their real mass. */
void linear_inertia(const linear_tree *tree, const vec3 *bends, float rigid_mass_scale, vec3 *torques);

/* The torques with which a gravity of 1 m/s^2 adds to `bends`. */
void linear_toppling(const linear_tree *tree, const vec3 *bends, vec3 *torques);

/* The bends at which springs and gravity balance `torques`. */
void linear_balance(const linear_tree *tree, float gravity_m_s2, const vec3 *torques, vec3 *bends);

double linear_dot(const linear_tree *tree, const vec3 *a, const vec3 *b);
