/* A soft plant as both ends of the wire know it. Its skeleton's joints are the nodes of its cages, the
 * coarsest first, and a joint's bend is how far that node is from where the cage before would carry it. */
#pragma once

#include "proto/pose/skeleton.h"

enum {
    CAGE_MAX_VERTICES = 300000,
    CAGE_MAX_TRIANGLES = 200000,
    CAGE_MAX_EDGES = 1 << 20,
};

/* A point that moves as a blend of nodes of one cage. The weights add up to 1, or are all 0 for no motion. */
typedef struct cage_tie {
    uint32_t joints[4];
    float weights[4];
} cage_tie;

typedef struct cage_node {
    cage_tie coarser; /* all 0 in the first cage */
    vec3 lean[3];     /* its bend while it is pruned, for each unit of load along x, y and z */
} cage_node;

typedef struct cage_vertex {
    vec3 position_m;
    cage_tie tie; /* to the finest cage, with no weight below 0 */
} cage_vertex;

struct cage {
    float yield_load; /* past this a plant has given way, and leans little further */
    uint32_t vertex_count, triangle_count, edge_count;
    cage_node *nodes; /* for each joint */
    cage_vertex *vertices;
    uint32_t *triangles; /* three vertices each */
    uint32_t *edges;     /* two joints each; only for showing the cages */
};

/* What a whole plant leans under, from each zone's wind. Both are in the model's frame. */
vec3 cage_load(const skeleton *s, const vec3 winds_m_s[SKELETON_ZONES]);

static inline vec3 cage_lean(const cage_node *n, vec3 load)
{
    return vec3_add_scaled(vec3_add_scaled(vec3_scale(n->lean[0], load.x), n->lean[1], load.y), n->lean[2],
                           load.z);
}

static inline vec3 cage_carry(const cage_tie *tie, const vec3 *shifts_m)
{
    vec3 sum_m = VEC3_ZERO;
    for (int i = 0; i < 4; i++)
        if (tie->weights[i] != 0)
            sum_m = vec3_add_scaled(sum_m, shifts_m[tie->joints[i]], tie->weights[i]);
    return sum_m;
}

static inline vec3 cage_vertex_at(const cage_vertex *v, const vec3 *shifts_m)
{
    return vec3_add(v->position_m, cage_carry(&v->tie, shifts_m));
}

/* How far each joint is from its rest, in the model's frame. `shifts_m` may be `bends`. */
void cage_shifts(const skeleton *s, const vec3 *bends, vec3 *shifts_m);
