/* A soft plant's cage as the kernels read it: rows of elements and hinges, one to a lane, and a factor. */
#pragma once

#include "sim/kernel/lanes.h"

/* A node's vector, and a fourth float that stays 0. */
typedef float four __attribute__((vector_size(16)));

static inline four four_of(vec3 v)
{
    return (four){v.x, v.y, v.z, 0};
}

static inline vec3 four_xyz(four v)
{
    return (vec3){v[0], v[1], v[2]};
}

static inline float four_dot(four a, four b)
{
    const four product = a * b;
    return product[0] + product[1] + product[2];
}

static inline four four_cross(four a, four b)
{
    const four crossed =
        a * __builtin_shufflevector(b, b, 1, 2, 0, 3) - __builtin_shufflevector(a, a, 1, 2, 0, 3) * b;
    return __builtin_shufflevector(crossed, crossed, 1, 2, 0, 3);
}

/* Tetrahedra, in the model's axes; or triangles, each in its own, with the third along its normal. */
typedef struct element_row {
    LANE_ALIGNED float gradients[3][3][LANES]; /* of the weights of all corners but the first */
    float shear_j[LANES];                      /* modulus times volume; 0 in an empty lane */
    float hang[3][LANES];                      /* its square is the weight that hangs from it, times length */
    float clamp_j[LANES];                      /* holds it to its direction at rest */
    float axes[2][3][LANES];                   /* of a triangle */
    int32_t nodes[4][LANES];
} element_row;

/* What a row remembers, to start the next iteration from. */
typedef struct element_memory {
    LANE_ALIGNED float turn[4][LANES];
    float dual[6][LANES]; /* as a strain */
} element_memory;

/* What the local step leaves for the global one. */
typedef struct element_frame {
    LANE_ALIGNED float axes[3][3][LANES];
    float taut_j[LANES];
} element_frame;

/* Two triangles: the ends of the edge that they share, then their far corners. */
typedef struct crease_row {
    LANE_ALIGNED float arms_m[3][3][LANES]; /* from the first node, at rest */
    float sine[LANES], cosine[LANES], stiffness_nm[LANES];
    int32_t nodes[4][LANES];
} crease_row;

typedef struct crease_frame {
    LANE_ALIGNED float slopes[2][3][LANES]; /* of the angle, at the far corners */
    float feet[2][LANES];                   /* how far along the edge those are */
} crease_frame;

typedef struct cage_pass {
    const element_row *elements;
    element_memory *memories;
    element_frame *frames;
    const crease_row *creases;
    crease_frame *crease_frames;
    uint32_t element_rows, crease_rows;
    bool flat, neo_hookean;
    bool fresh;       /* the memories are to be made anew */
    float bulk;       /* Lame's first parameter over his second */
    float stiffening; /* by which the dampers multiply the springs in this step */
} cage_pass;

/* L D L^T in blocks of 3 by 3, each stored as its columns. Held nodes are left out. */
typedef struct block_factor {
    uint32_t count, node_count;
    uint32_t *nodes;         /* in the order of elimination */
    uint32_t *starts, *rows; /* of each column's blocks under the diagonal */
    four *blocks, *inverses; /* of L, and of D */
} block_factor;
