/* A sparse symmetric matrix over a cage's nodes, in blocks of 3 by 3, and its factors. Only this file's
 * functions use SuiteSparse: AMD for the order, and LDL for the numbers. */
#pragma once

#include "sim/kernel/soft.h"
#include "sim/soft/mesh.h"

#ifdef SOUGH_SOFT
#define SOFT_IS_BUILT true
#else
#define SOFT_IS_BUILT false
#endif

typedef struct block {
    double at[3][3];
} block;

typedef struct block_matrix {
    uint32_t node_count, count; /* all nodes, and those that are not held */
    uint32_t *nodes, *places;   /* in the order of elimination; and each node's place in it, or NO_NODE */
    uint32_t *starts, *rows;    /* of each column's blocks, down to the diagonal */
    block *blocks;
    double factor_flops;
} block_matrix;

/* All zero, with room for a block between any two nodes of one group. A group is four nodes, which may
 * repeat.
 */
block_matrix matrix_open(uint32_t node_count, const bool *held, const uint32_t *groups, uint32_t group_count);
void matrix_close(block_matrix *m);
void matrix_clear(block_matrix *m);

/* Call it for both orders of two nodes. */
void matrix_add(block_matrix *m, uint32_t row, uint32_t column, const block *b);

static inline block block_diagonal(double value)
{
    return (block){{{value, 0, 0}, {0, value, 0}, {0, 0, value}}};
}

/* Of the matrix plus `scale` times a number for each node, unless `diagonal` is NULL. Replaces `*out`, which
 * may be zeroed. Returns false if that is not positive definite. */
bool matrix_factor(const block_matrix *m, const float *diagonal, double scale, block_factor *out);
void factor_free(block_factor *f);
