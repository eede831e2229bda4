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
    for (size_t row = 0; row < m.count; row++) {
#pragma GCC unroll 8
        for (int i = 0; i < eights; i++)
            sums[i] += weights[row * stride] * ((const eight *)(matrix_row(m, row) + first))[i];
    }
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

/* A block of sums is 4 rows by 16 columns, so that each number loaded serves several products. */
enum {
    BLOCK_ROWS = 4
};

LOOP void add_block_products(matrix m, size_t row, size_t column, float weight, matrix sums)
{
    eight block[BLOCK_ROWS][2] = {0};
    for (size_t sample = 0; sample < m.count; sample++) {
        const float *values = matrix_row(m, sample);
        const eight left = *(const eight *)(values + column), right = *(const eight *)(values + column + 8);
#pragma GCC unroll 4
        for (size_t i = 0; i < BLOCK_ROWS; i++) {
            block[i][0] += values[row + i] * left;
            block[i][1] += values[row + i] * right;
        }
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < BLOCK_ROWS; i++) {
        eight *out = (eight *)(matrix_row(sums, row + i) + column);
        out[0] += weight * block[i][0];
        out[1] += weight * block[i][1];
    }
}

LOOP void add_products(matrix m, float weight, matrix sums)
{
    for (size_t column = 0; column < m.width; column += ROW_BLOCK)
        for (size_t row = column; row < m.width; row += BLOCK_ROWS)
            add_block_products(m, row, column, weight, sums);
}

WITH_AVX2 static void add_products_avx2(matrix m, float weight, matrix sums)
{
    add_products(m, weight, sums);
}

void rows_add_products(matrix m, float weight, matrix sums)
{
    if (HAS_AVX2())
        add_products_avx2(m, weight, sums);
    else
        add_products(m, weight, sums);
}

void matrix_mirror_lower_half(matrix m)
{
    for (size_t row = 0; row < m.count; row++)
        for (size_t column = row + 1; column < m.width; column++)
            matrix_row(m, row)[column] = matrix_row(m, column)[row];
}

LOOP void subtract_outer_products(matrix m, const float *a, const float *b)
{
    for (size_t first = 0; first < m.width; first += ROW_BLOCK) {
        const eight *a_part = (const eight *)(a + first), *b_part = (const eight *)(b + first);
        const eight a0 = a_part[0], a1 = a_part[1], b0 = b_part[0], b1 = b_part[1];
        for (size_t row = 0; row < m.count; row++) {
            eight *out = (eight *)(matrix_row(m, row) + first);
            const float of_b = a[row], of_a = b[row];
            out[0] -= of_b * b0 + of_a * a0;
            out[1] -= of_b * b1 + of_a * a1;
        }
    }
}

WITH_AVX2 static void subtract_outer_products_avx2(matrix m, const float *a, const float *b)
{
    subtract_outer_products(m, a, b);
}

void matrix_subtract_outer_products(matrix m, const float *a, const float *b)
{
    if (HAS_AVX2())
        subtract_outer_products_avx2(m, a, b);
    else
        subtract_outer_products(m, a, b);
}
