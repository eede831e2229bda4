/* Solves with a factor of 3 by 3 blocks. A block's column is one vector, at any width. */
#include <string.h>

#include "sim/kernel/wide/wide.h"

WIDE_INLINE four block_times(const four *block, four v)
{
    return block[0] * v[0] + block[1] * v[1] + block[2] * v[2];
}

/* The sums of three vectors' first three floats. */
WIDE_INLINE four sums_of(four x, four y, four z)
{
    const four zero = {0};
    const four xy = __builtin_shufflevector(x, y, 0, 4, 1, 5) + __builtin_shufflevector(x, y, 2, 6, 3, 7);
    const four z0 =
        __builtin_shufflevector(z, zero, 0, 4, 1, 5) + __builtin_shufflevector(z, zero, 2, 6, 3, 7);
    return __builtin_shufflevector(xy, z0, 0, 1, 4, 5) + __builtin_shufflevector(xy, z0, 2, 3, 6, 7);
}

void SOFT_NAME(solve_factor)(const block_factor *f, const four *turns, const four *loads, four *result,
                             four *work)
{
    const uint32_t *rows = f->rows;
    const four *blocks = f->blocks;
    for (uint32_t j = 0; j < f->count; j++) {
        const uint32_t node = f->nodes[j];
        const four v = loads[node];
        work[j] = turns ? sums_of(turns[3 * node] * v, turns[3 * node + 1] * v, turns[3 * node + 2] * v) : v;
    }
    for (uint32_t j = 0; j < f->count; j++) {
        const four v = work[j];
        for (size_t at = f->starts[j], end = f->starts[j + 1]; at < end; at++)
            work[rows[at]] -= block_times(blocks + 3 * at, v);
    }
    memset(result, 0, f->node_count * sizeof *result);
    for (uint32_t j = f->count; j-- > 0;) {
        four x = {0}, y = {0}, z = {0};
        for (size_t at = f->starts[j + 1], first = f->starts[j]; at-- > first;) {
            const four v = work[rows[at]];
            x += blocks[3 * at] * v;
            y += blocks[3 * at + 1] * v;
            z += blocks[3 * at + 2] * v;
        }
        const four v = block_times(f->inverses + 3 * j, work[j]) - sums_of(x, y, z);
        work[j] = v;
        result[f->nodes[j]] = turns ? block_times(turns + 3 * f->nodes[j], v) : v;
    }
}
