/* What the parts of the Assimp reader share. */
#pragma once

#include <assimp/cimport.h>
#include <assimp/scene.h>

#include "sim/asset/asset.h"

/* Adds the scene's materials to `out`. Textures are found in the file, or relative to `path`. */
void import_materials(const struct aiScene *from, const char *path, bool with_images, asset *out);
