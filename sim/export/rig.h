/* A model's joints as the nodes of a glTF skin. */
#pragma once

#include "proto/pose/skeleton.h"
#include "sim/export/gltf.h"

/* Adds a node for each joint, in order, under `root`, with the name and bind pose that the skeleton has for
 * it. Returns their indices. */
json_t *rig_add_joints(gltf *g, const skeleton *s, json_t *root);

/* Returns the accessor of the inverse bind matrices. */
int rig_add_bind_matrices(gltf *g, const skeleton *s);

/* The rotation of a joint's node when the joint is turned by `streamed`. */
quat rig_node_rotation(const skeleton *s, uint32_t joint, quat streamed);

static inline json_t *json_vec3(vec3 v)
{
    return json_pack("[fff]", v.x, v.y, v.z);
}
