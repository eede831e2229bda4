/* A model's shapes among its stored measurements. The groups of joints follow from the model, so only what
 * was fitted is stored. */
#pragma once

#include "sim/baked/tables.h"
#include "sim/shapes/model_shapes.h"

void stored_shapes_put(packer *p, const model_shapes *shapes);

/* NULL if they do not fit the model. The result has one user. */
model_shapes *stored_shapes_read(const fields *f, const tree_model *model);
