/* What a mesh cannot show of a model, kept in the extras of an export's skin so that it comes back the same.
 */
#pragma once

#include <jansson.h>

#include "sim/scene/scene.h"

json_t *record_write(const scene_model *m);

/* Returns false unless the GLB has a record, and its joints are still where that says. Otherwise the caller
 * frees `shape`. */
bool record_read(const unsigned char *glb, size_t size, tree_shape *shape, tree_traits *traits,
                 tree_look *look);
