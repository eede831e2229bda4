/* A soft plant's cages as an OBJ file: an object for each level, in which vertex i + 1 is joint i. */
#pragma once

#include "proto/base/buffer.h"
#include "sim/model/model.h"

/* The caller frees. */
buffer cage_file_of(const tree_model *model);
