/* Sums over rows of numbers, which is where fitting and reading shapes spend their time. Each adds in one fixed
 * order, so a model has the same shapes on every processor. */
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

/* Zeroed. Release it with free(m.values). */
matrix matrix_new(uint32_t count, uint32_t width);

static inline float *matrix_row(matrix m, size_t row)
{
    return m.values + row * m.width;
}

/* Adds each row times its weight to `sum`. The weights are `stride` apart. */
void rows_add(matrix m, const float *weights, size_t stride, float *sum);

float rows_dot(const float *a, const float *b, uint32_t width);

/* Adds to `sums` the products of each pair of columns, one of `a` and one of `b`, times `weight`. */
void rows_add_products(matrix a, matrix b, float weight, matrix sums);
