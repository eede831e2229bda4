/* Rays and spheres against a soft plant's surface, in the model's frame and units. */
#pragma once

#include "proto/base/memory.h"
#include "proto/pose/cage.h"
#include "sim/geometry/bvh.h"
#include "sim/model/model.h"

/* Over its triangles at rest. The caller frees with bvh_free(). */
bvh surface_index_new(const cage *c);

/* A zeroed one is ready. */
typedef struct posed_surface {
    const cage *cage;
    LIST(vec3) shifts_m, points_m;
    LIST(aabb) boxes;
} posed_surface;

void posed_surface_free(posed_surface *p);

/* Skins it to joints in the model's frame, and refits `fitted`, which has the index's links. */
void posed_surface_fit(posed_surface *p, const skeleton *s, const transform *joints, bvh *fitted);

triangle posed_surface_triangle(const posed_surface *p, uint32_t index);

/* The node by which to grab a point of a triangle: the one that has most say over it, or where the plant is
 * pinned the nearest that is free. Adds to `work`. */
uint32_t posed_surface_joint(const posed_surface *p, const tree_model *model, uint32_t index, vec3 point_m,
                             float *work);

/* The triangle that the ray meets first, or -1. */
int32_t posed_surface_cast(const posed_surface *p, const bvh *fitted, ray r, surface_point *at);
