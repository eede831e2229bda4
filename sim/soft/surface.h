/* A shape's surface, checked and repaired, and a cloud of points that stands in for it at a bounded cost. */
#pragma once

#include "sim/geometry/geometry.h"
#include "sim/soft/mesh.h"
#include "sim/soft/shape.h"

/* A pin this strong holds fast. */
#define PIN_HELD 0.99f

typedef struct surface_site {
    vec3 position_m, normal;
    uint32_t node; /* of the welded mesh, near it */
    float pin, area_m2;
    /* Only of a lattice or a solid. */
    vec3 exposed_m2; /* its share of the outline, seen along each axis */
    vec3 outward;    /* zero unless it is on the outside */
} surface_site;

typedef struct soft_surface {
    cage_mesh mesh;                      /* welded, with no face twice and none degenerate */
    float *pins;                         /* for each of its nodes */
    uint32_t *nodes;                     /* for each of the shape's vertices; NO_NODE if no face uses it */
    uint32_t *triangles, triangle_count; /* the shape's own, less the degenerate */
    aabb bounds;
    float size_m, area_m2;
    surface_site *sites;
    uint32_t site_count;
} soft_surface;

/* Release `out` with soft_surface_free(), even if this fails. */
bool soft_surface_open(const soft_shape *shape, soft_surface *out, soft_repairs *repairs, error *err);
void soft_surface_free(soft_surface *s);

/* Finds which sites the wind reaches, and which are sheltered by others. */
void soft_surface_expose(soft_surface *s);

/* Returns sites that are about `*spacing_m` apart, by number. The caller frees. */
uint32_t *soft_surface_thin(const soft_surface *s, uint32_t about, uint32_t *count, float *spacing_m);

static inline int longest_axis(aabb box)
{
    const vec3 span_m = vec3_sub(box.high_m, box.low_m);
    return span_m.x >= span_m.y && span_m.x >= span_m.z ? 0 : span_m.y >= span_m.z ? 1 : 2;
}

static inline aabb aabb_with(aabb box, vec3 point_m)
{
    return (aabb){vec3_min(box.low_m, point_m), vec3_max(box.high_m, point_m)};
}
