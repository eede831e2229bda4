/* An asset's triangles with their seams closed, and the separate islands that they form. */
#pragma once

#include "sim/asset/asset.h"

typedef struct surface {
    uint32_t point_count, triangle_count;
    vec3 *points_m;
    uint32_t *corners;         /* three different points for each triangle */
    uint32_t *point_of_vertex; /* for each of the asset's */
} surface;

/* Vertices at one place become one point, unless only one of them is of a leafy part. */
surface surface_weld(const asset *a);
void surface_free(surface *s);

/* Twice the area, along the normal. */
static inline vec3 surface_normal(const surface *s, uint32_t triangle)
{
    const uint32_t *c = s->corners + (size_t)3 * triangle;
    return vec3_cross(vec3_sub(s->points_m[c[1]], s->points_m[c[0]]),
                      vec3_sub(s->points_m[c[2]], s->points_m[c[0]]));
}
