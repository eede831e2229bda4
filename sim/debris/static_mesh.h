/* Triangle meshes that never move, such as buildings and rocks. Any number of threads may read a set while
 * none changes it. Where a set is const, NULL is an empty one. */
#pragma once

#include <stddef.h>

#include "proto/base/error.h"
#include "sim/debris/geometry.h"

enum {
    STATIC_MESH_MAX_MESHES = 4096,
    STATIC_MESH_MAX_TRIANGLES = 4000000, /* in all */
};

typedef struct static_meshes static_meshes;

static_meshes *static_meshes_new(void);
void static_meshes_free(static_meshes *set);

/* Copies a mesh given in the world's frame, with three indices a triangle, and replaces any with that id.
 * Refuses a bad index, a position that is not finite or out of the world, and a mesh past the limits. */
bool static_meshes_add(static_meshes *set, uint64_t id, const vec3 *positions_m, size_t position_count,
                       const uint32_t *indices, size_t triangle_count, error *err);

bool static_meshes_has(const static_meshes *set, uint64_t id);

/* Whether a mesh of this size could be added, within the limits. */
bool static_meshes_have_room(const static_meshes *set, uint64_t id, size_t triangle_count, error *err);

/* Returns false if there is none with that id. */
bool static_meshes_remove(static_meshes *set, uint64_t id);

/* The first triangle, from either side, along a ray. */
bool static_meshes_cast(const static_meshes *set, const ray *r, surface_point *out, uint64_t *id);

/* Visits each triangle whose box overlaps `within`, mesh by mesh. */
typedef void triangle_visit(void *context, uint64_t mesh_id, const triangle *t);
void static_meshes_visit(const static_meshes *set, aabb within, triangle_visit *visit, void *context);
