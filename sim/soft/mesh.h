/* A cage's bare geometry, of tetrahedra or of triangles, and what follows from how they are joined. */
#pragma once

#include <stddef.h>

#include "proto/pose/cage.h"

#define NO_NODE UINT32_MAX

typedef struct cage_mesh {
    uint32_t node_count, count, corners_each;
    vec3 *nodes_m;
    uint32_t *corners;
} cage_mesh;

void cage_mesh_free(cage_mesh *m);

/* Takes `corners`, and copies the points that they use. Unless it is NULL, `numbers` gets each point's node,
 * or NO_NODE. */
cage_mesh cage_mesh_of(const vec3 *points_m, uint32_t point_count, uint32_t *corners, uint32_t count,
                       uint32_t corners_each, uint32_t *numbers);

static inline const uint32_t *cage_corners(const cage_mesh *m, uint32_t element)
{
    return m->corners + (size_t)m->corners_each * element;
}

typedef struct element_shape {
    vec3 gradients[4]; /* of each corner's weight */
    vec3 axes[3];      /* the model's, or two in a triangle's plane and its normal */
    float size;        /* volume or area */
    float plumpness;   /* its least height over its longest edge */
} element_shape;

/* An element that is less plump is a sliver. */
#define SLIVER_PLUMPNESS 0.02f

element_shape cage_element_shape(const cage_mesh *m, uint32_t element);

typedef struct keyed {
    uint64_t key;
    uint32_t item;
} keyed;

/* By key, and then by item. */
void keyed_sort(keyed *items, size_t count);

/* The same for any order of three numbers under 2^21. */
uint64_t key_of_three(uint32_t a, uint32_t b, uint32_t c);

/* Every element's sides, sorted so that those which meet are together. An item is the place in `corners` of
 * the corner that faces the side. The caller frees. */
keyed *cage_sides(const cage_mesh *m);

/* Two nodes for each edge. The caller frees. */
uint32_t *cage_edges(const cage_mesh *m, uint32_t *count);

/* Three nodes for each triangle of the outside. The caller frees. */
uint32_t *cage_skin(const cage_mesh *m, uint32_t *count);

/* The elements round each node. */
typedef struct node_fans {
    uint32_t *starts, *elements;
} node_fans;

node_fans cage_fans(const cage_mesh *m);
void node_fans_free(node_fans *fans);

/* For each node, the lowest that elements join it to. The caller frees. */
uint32_t *cage_islands(const cage_mesh *m);

static inline uint32_t tie_heaviest(const cage_tie *tie)
{
    int best = 0;
    for (int i = 1; i < 4; i++)
        if (tie->weights[i] > tie->weights[best])
            best = i;
    return tie->joints[best];
}
