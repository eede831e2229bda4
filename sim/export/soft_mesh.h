/* A soft plant's surface as a glTF mesh, skinned to its finest cage. */
#pragma once

#include "sim/export/gltf.h"
#include "sim/scene/scene.h"

/* Adds its materials and accessors, and returns its primitives for a mesh to take over. */
json_t *soft_mesh_add(gltf *g, const scene_model *m, int detail);
