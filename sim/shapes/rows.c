#include "sim/shapes/rows.h"

#include "proto/base/memory.h"
#include "sim/shapes/eight.h"

matrix matrix_new(uint32_t count, uint32_t width)
{
    return (matrix){memory_new_aligned((size_t)count * width, sizeof(float)), count, width};
}

/* Several sums at once, so that none waits for its own last addition. */
LOOP void add_block(matrix m, size_t first, int eights, const float *weights, size_t stride, float *sum)
{
    eight sums[8];
#pragma GCC unroll 8
    for (int i = 0; i < eights; i++)
        sums[i] = ((const eight *)(sum + first))[i];
    for (size_t row = 0; row < m.count; row++)
#pragma GCC unroll 8
        for (int i = 0; i < eights; i++)
            sums[i] += weights[row * stride] * ((const eight *)(matrix_row(m, row) + first))[i];
#pragma GCC unroll 8
    for (int i = 0; i < eights; i++)
        ((eight *)(sum + first))[i] = sums[i];
}

LOOP void add_rows(matrix m, const float *weights, size_t stride, float *sum)
{
    size_t first = 0;
    for (; first + 64 <= m.width; first += 64)
        add_block(m, first, 8, weights, stride, sum);
    for (; first + 32 <= m.width; first += 32)
        add_block(m, first, 4, weights, stride, sum);
    if (first < m.width)
        add_block(m, first, 2, weights, stride, sum);
}

WITH_AVX2 static void add_rows_avx2(matrix m, const float *weights, size_t stride, float *sum)
{
    add_rows(m, weights, stride, sum);
}

void rows_add(matrix m, const float *weights, size_t stride, float *sum)
{
    if (HAS_AVX2())
        add_rows_avx2(m, weights, stride, sum);
    else
        add_rows(m, weights, stride, sum);
}

float rows_dot(const float *a, const float *b, uint32_t width)
{
    return eights_dot(a, b, width);
}

void rows_add_products(matrix a, matrix b, float weight, matrix sums)
{
    float *weights = NEW(float, a.count);
    for (uint32_t column = 0; column < sums.count; column++) {
        for (uint32_t row = 0; row < a.count; row++)
            weights[row] = weight * matrix_row(a, row)[column];
        rows_add(b, weights, 1, matrix_row(sums, column));
    }
    free(weights);
}
