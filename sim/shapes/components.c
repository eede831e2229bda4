#include "sim/shapes/components.h"

#include <string.h>

#include "proto/base/memory.h"
#include "proto/base/vec.h"

/* Shapes of nearly equal variance serve equally well, so a rough answer will do. */
enum {
    ROUNDS = 2
};

/* Under this share of the variance at the start, what is left is the floats' rounding. */
#define LEAST_VARIANCE_SHARE 2e-7f

/* `m` is symmetric. */
static void multiply(matrix m, uint32_t width, const float *in, float *out)
{
    if (!m.values) {
        memcpy(out, in, width * sizeof *out);
        return;
    }
    memset(out, 0, width * sizeof *out);
    rows_add(m, in, 1, out);
}

/* Scales a vector and its dual to a length of 1. Returns the length that it had. */
static float normalise(float *vector, float *dual, uint32_t width)
{
    const float length = sqrtf(maxf(rows_dot(vector, dual, width), 0)),
                factor = length > 0 ? 1 / length : 0.0f;
    for (uint32_t i = 0; i < width; i++) {
        vector[i] *= factor;
        dual[i] *= factor;
    }
    return length;
}

static void find_next(components *c)
{
    const uint32_t width = c->covariance.width;
    float *dual = c->next + width;
    uint32_t widest = 0;
    for (uint32_t i = 1; i < width; i++)
        widest = matrix_row(c->covariance, i)[i] > matrix_row(c->covariance, widest)[widest] ? i : widest;
    memcpy(c->next, matrix_row(c->covariance, widest), width * sizeof *c->next);
    for (int round = 0; round < ROUNDS; round++) {
        multiply(c->metric, width, c->next, dual);
        normalise(c->next, dual, width);
        multiply(c->covariance, width, dual, c->next);
    }
    const float variance = rows_dot(c->next, dual, width);
    c->next_variance = variance > c->least_variance && c->found.count < c->most ? variance : 0.0f;
}

components components_open(matrix covariance, matrix metric, uint32_t most)
{
    const uint32_t width = covariance.width;
    components c = {
        covariance,  metric, matrix_new(most, width), matrix_new(most, width), NEW(float, 2 * (size_t)width),
        .most = most};
    c.found.count = c.duals.count = 0;
    for (uint32_t i = 0; i < width; i++)
        c.variance_left += metric.values ? rows_dot(matrix_row(covariance, i), matrix_row(metric, i), width)
                                         : matrix_row(covariance, i)[i];
    c.least_variance = LEAST_VARIANCE_SHARE * c.variance_left;
    find_next(&c);
    return c;
}

void components_close(components *c)
{
    FREE_ALL(c->covariance.values, c->metric.values, c->found.values, c->duals.values, c->next);
}

/* Leaves the covariance of the data less its part along `unit`. */
static void deflate(components *c, const float *unit, const float *dual)
{
    const uint32_t width = c->covariance.width;
    float *spread = c->next;
    multiply(c->covariance, width, dual, spread);
    const float variance = rows_dot(spread, dual, width);
    for (uint32_t i = 0; i < width; i++)
        spread[i] -= 0.5f * variance * unit[i];
    matrix_subtract_outer_products(c->covariance, unit, spread);
    c->variance_left -= variance;
}

float components_take(components *c, int largest, int8_t *values, float *reader)
{
    const uint32_t width = c->covariance.width;
    float *unit = matrix_row(c->found, c->found.count), *dual = matrix_row(c->duals, c->duals.count);
    float peak = 0;
    for (uint32_t i = 0; i < width; i++)
        peak = maxf(peak, fabsf(c->next[i]));
    for (uint32_t i = 0; i < width; i++) {
        values[i] = (int8_t)(c->next[i] / peak * (float)largest + copysignf(0.5f, c->next[i]));
        unit[i] = values[i];
    }
    float *overlaps = c->next;
    for (uint32_t i = 0; i < c->found.count; i++)
        overlaps[i] = -rows_dot(matrix_row(c->duals, i), unit, width);
    rows_add(c->found, overlaps, 1, unit);
    multiply(c->metric, width, unit, dual);
    const float length = normalise(unit, dual, width);
    memcpy(reader, dual, width * sizeof *reader);
    c->found.count++;
    c->duals.count++;
    deflate(c, unit, dual);
    find_next(c);
    return length > 0 ? 1 / length : 0.0f;
}
