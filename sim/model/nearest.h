/* Finds the piece of wood whose surface is nearest to a point. */
#pragma once

#include "sim/model/measured_wood.h"

typedef struct nearest_index {
    const wood_piece *pieces;
    uint32_t count;
    struct nearest_node *nodes;
} nearest_index;

typedef struct nearest_wood {
    int32_t piece;    /* -1 if there is none */
    float distance_m; /* negative inside it */
} nearest_wood;

/* Borrows the pieces of `w`. */
nearest_index nearest_open(const wood *w);
void nearest_close(nearest_index *index);

/* Among the pieces from `first` and before `end`. */
nearest_wood nearest_between(const nearest_index *index, vec3 point_m, uint32_t first, uint32_t end);

static inline nearest_wood nearest_find(const nearest_index *index, vec3 point_m, uint32_t end)
{
    return nearest_between(index, point_m, 0, end);
}

/* How far along a line the point nearest to `point_m` is, from 0 to 1. */
static inline float share_along(vec3 base_m, vec3 tip_m, vec3 point_m)
{
    const vec3 chord_m = vec3_sub(tip_m, base_m);
    return clampf(vec3_dot(vec3_sub(point_m, base_m), chord_m) / maxf(vec3_dot(chord_m, chord_m), 1e-18f), 0,
                  1);
}

static inline vec3 nearest_on_line(vec3 base_m, vec3 tip_m, vec3 point_m)
{
    return vec3_mix(base_m, tip_m, share_along(base_m, tip_m, point_m));
}
