/* glTF, GLB, FBX and OBJ files, through Assimp. A build without it refuses them. */
#pragma once

#include "proto/base/error.h"
#include "sim/asset/asset.h"

enum {
    ASSET_MAX_FILE_MIB = 512,
    ASSET_MAX_TRIANGLES = 5000000,
    ASSET_MAX_BONES = 20000,
};

/* Every mesh, where its nodes and bones put it. For a tree, colliders and far levels of detail are left out,
 * and textures are read. On success there is a triangle, and the caller frees `out` with asset_free(). */
bool asset_load(const char *path, bool as_tree, asset *out, error *err);
