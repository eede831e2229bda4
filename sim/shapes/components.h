/* Principal components, found one at a time by power iteration. Each is rounded to small whole numbers before
 * it is taken out of the data, so later ones make up for the rounding. */
#pragma once

#include <stdbool.h>

#include "sim/shapes/rows.h"

typedef struct components {
    matrix covariance; /* of what the components so far have left */
    matrix metric;     /* in which lengths are measured, or with no values for the plain one */
    matrix found;      /* of length 1 and at right angles, in that metric */
    matrix duals;      /* the metric times each */
    float *next;       /* the largest that is left */
    float next_variance, variance_left, least_variance;
    uint32_t most;
} components;

/* Takes both matrices, which are square. It will find no more than `most`, which is within their width. */
components components_open(matrix covariance, matrix metric, uint32_t most);
void components_close(components *c);

static inline bool components_remain(const components *c)
{
    return c->next_variance > 0;
}

/* Writes the next as a row of numbers no larger than `largest`, and returns their scale. `reader` times the
 * data is the component's weight. */
float components_take(components *c, int largest, int8_t *values, float *reader);
