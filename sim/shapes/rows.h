/* Sums over rows of numbers, which is where fitting and reading shapes spend their time. Each adds in one
 * fixed order, so a model has the same shapes on every processor. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    ROW_BLOCK = 16 /* every width is a multiple of this */
};

static inline uint32_t row_width(uint32_t count)
{
    return (count + ROW_BLOCK - 1) / ROW_BLOCK * ROW_BLOCK;
}

/* `count` rows, each straight after the last. */
typedef struct matrix {
    float *values;
    uint32_t count, width;
} matrix;

/* Zeroed. Release it with memory_free(m.values). */
matrix matrix_new(uint32_t count, uint32_t width);

static inline float *matrix_row(matrix m, size_t row)
{
    return m.values + row * m.width;
}

/* Adds each row times its weight to `sum`. The weights are `stride` apart. */
void rows_add(matrix m, const float *weights, size_t stride, float *sum);

float rows_dot(const float *a, const float *b, uint32_t width);

/* Adds to `sums` the products of each pair of columns, times `weight`. They are symmetric, so only those on
 * and below the diagonal are sure to be added. */
void rows_add_products(matrix m, float weight, matrix sums);

/* Makes a square matrix symmetric. */
void matrix_mirror_lower_half(matrix m);

/* Takes a[i] * b[j] + b[i] * a[j] from each value of a square matrix. */
void matrix_subtract_outer_products(matrix m, const float *a, const float *b);
