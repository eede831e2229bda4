/* Any triangle mesh: glTF, GLB, FBX or OBJ, told apart by content. */
#pragma once

#include <stdint.h>

#include "proto/base/error.h"
#include "proto/base/vec.h"

typedef struct triangle_mesh {
    uint32_t vertex_count, triangle_count;
    vec3 *positions_m; /* all finite, with Y up, where the file's nodes put them */
    uint32_t *indices; /* three for each triangle */
} triangle_mesh;

/* Vertices at one place become one, so triangles that touch share them. On success there is at least one
 * triangle, and the caller frees `out` with triangle_mesh_free(). */
bool mesh_file_load(const char *path, triangle_mesh *out, error *err);
void triangle_mesh_free(triangle_mesh *m);
