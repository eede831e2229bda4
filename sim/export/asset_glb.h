/* A user's own mesh, handed back on its model's joints. */
#pragma once

#include "sim/asset/asset.h"
#include "sim/export/gltf.h"
#include "sim/scene/scene.h"

/* Adds its materials, and its parts with these vertices in place of its own. Returns them for a mesh to take
 * over. */
json_t *asset_add_primitives(gltf *g, const asset *a, const asset_vertex *vertices);

/* Appends a GLB to `out`. A rigged asset keeps its weights; in another each vertex follows the joint for its
 * entry of `segment_of_vertex`, and that joint's neighbours. The mesh is made `scale` times as large. */
bool asset_write_glb(const asset *a, const uint32_t *segment_of_vertex, const scene_model *m, float scale,
                     buffer *out, error *err);
