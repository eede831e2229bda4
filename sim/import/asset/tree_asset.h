/* A tree from a mesh file: one of our own exports, a skinned asset, or a mesh with no rig. */
#pragma once

#include "sim/import/base/found_tree.h"
#include "sim/import/scan/scan.h"

/* `length_unit` may be NULL. On success the caller frees `out` with found_tree_free(). */
bool tree_asset_load(const char *path, const unit *length_unit, up_axis up, found_tree *out, notes *said,
                     error *err);
