/* What a reader hands over to be made into a soft plant: a surface at rest, and what it is made of. */
#pragma once

#include "proto/base/error.h"
#include "proto/pose/cage.h"
#include "sim/model/model.h"

typedef enum soft_kind {
    SOFT_LATTICE, /* any surface, in a cage of tetrahedra that is made for it */
    SOFT_TETS,    /* a solid, with tetrahedra of its own */
    SOFT_CLOTH,   /* the surface itself */
} soft_kind;

typedef enum soft_material {
    SOFT_RIGID_AS_POSSIBLE, /* which also keeps its volume */
    SOFT_NEO_HOOKEAN,
} soft_material;

enum {
    SOFT_FEWEST_ELEMENTS = 24,
    SOFT_MOST_ELEMENTS = 20000,
};

typedef struct soft_traits {
    soft_kind kind;
    soft_material material;
    float youngs_modulus_pa, poisson_ratio;
    float density_kg_m3; /* of a lattice, over all of its cage */
    float thickness_m;   /* of cloth */
    float damping_ratio; /* of the first sway, in still air */
    float drag;          /* coefficient, on the area that faces the wind */
    float lift;          /* of cloth: a factor on what a flat plate has */
    float streamline_m_s;
    uint32_t elements; /* about how many the finest cage may have, unless the shape brings its own */
    bool self_collision;
} soft_traits;

/* Those of a clipped hedge, a succulent or a large leaf. */
soft_traits soft_default_traits(soft_kind kind);

/* In metres, Y up, with the plant's foot at the origin. */
typedef struct soft_shape {
    uint32_t vertex_count, triangle_count;
    const vec3 *positions_m;
    const uint32_t *triangles;
    const float *pins; /* for each vertex, from 0 for free to 1 for held fast */
    /* Only for SOFT_TETS. */
    uint32_t node_count, tet_count;
    const vec3 *nodes_m;
    const uint32_t *tets;
} soft_shape;

/* What had to be put right. */
typedef struct soft_repairs {
    uint32_t duplicate_vertices, degenerate_faces, slivers, loose_parts;
} soft_repairs;

/* Copies from `shape`, and keeps its vertices' number and order. Returns NULL, and says why, if it is empty
 * or too large. Any thread may call it. The caller frees with tree_model_free(). */
tree_model *soft_model_new(const soft_shape *shape, const soft_traits *traits, soft_repairs *repairs,
                           error *err);

/* One level's cage. Its corners are joints: four to a tetrahedron, or three to a triangle of cloth. */
typedef struct soft_elements {
    uint32_t count, corners_each;
    const uint32_t *corners;
} soft_elements;

soft_elements soft_model_elements(const tree_model *model, int level);
const soft_traits *soft_model_traits(const tree_model *model);

/* Whether a node of the finest cage is pinned, so that nothing moves it. */
bool soft_model_is_held(const tree_model *model, uint32_t joint);

const soft_shape *soft_model_shape(const tree_model *model);
float soft_model_mass_kg(const tree_model *model);
