/* What a query finds. */
#pragma once

#include "sim/geometry/geometry.h"

typedef enum hit_kind {
    HIT_NOTHING,
    HIT_WOOD,
    HIT_LEAF,
    HIT_DEBRIS,
    HIT_GROUND,
    HIT_MESH,
} hit_kind;

#define HIT_BIT(kind) (1u << (kind))
#define HIT_ANYTHING (~0u)

typedef struct query_hit {
    hit_kind what;
    uint32_t joint; /* of wood, leaf or debris */
    int32_t leaf;   /* its index in the model, on a tree or on debris; otherwise -1 */
    float light;    /* if leaves dim a ray: the share of light that gets along it, so 0 with a hit */
    uint64_t tree;  /* that it is or was part of */
    uint64_t id;    /* of the body or the mesh */
    surface_point at;
    float accuracy_m; /* of the tree's pose; otherwise 0 */
} query_hit;
