/* Vectors for coded models. They are doubles, so that readers in any language predict the same values. */
#pragma once

#include "proto/base/vec.h"
#include "proto/wire/range_coder.h"

typedef struct dvec {
    double x, y, z;
} dvec;

static inline dvec dvec_of(vec3 v)
{
    return (dvec){v.x, v.y, v.z};
}

static inline vec3 dvec_rounded(dvec v)
{
    return (vec3){(float)v.x, (float)v.y, (float)v.z};
}

static inline dvec dvec_add_scaled(dvec a, dvec b, double factor)
{
    return (dvec){a.x + b.x * factor, a.y + b.y * factor, a.z + b.z * factor};
}

static inline dvec dvec_scale(dvec v, double factor)
{
    return (dvec){v.x * factor, v.y * factor, v.z * factor};
}

static inline dvec dvec_sub(dvec a, dvec b)
{
    return dvec_add_scaled(a, b, -1);
}

static inline double dvec_dot(dvec a, dvec b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline double dvec_length(dvec v)
{
    return sqrt(dvec_dot(v, v));
}

static inline dvec dvec_cross(dvec a, dvec b)
{
    return (dvec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/* Three directions of length 1 at right angles. `side` is level. */
typedef struct coded_axes {
    dvec along, side, over;
} coded_axes;

#define WORLD_AXES ((coded_axes){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}})

static inline coded_axes axes_along(dvec v)
{
    const double length = dvec_length(v), level = sqrt(v.x * v.x + v.z * v.z);
    if (!(level > 1e-6 * length))
        return v.y < 0 ? (coded_axes){{0, -1, 0}, {1, 0, 0}, {0, 0, 1}}
                       : (coded_axes){{0, 1, 0}, {1, 0, 0}, {0, 0, -1}};
    const dvec along = dvec_scale(v, 1 / length), side = {v.z / level, 0, -v.x / level};
    return (coded_axes){along, side, dvec_cross(along, side)};
}

/* The point nearest to `wanted` that is whole steps from `from` along the axes. */
static inline dvec code_point(range_coder *c, number_odds odds[3], dvec wanted, dvec from, coded_axes axes,
                              double step)
{
    const dvec miss = dvec_sub(wanted, from), each[3] = {axes.along, axes.side, axes.over};
    for (int i = 0; i < 3; i++)
        from = dvec_add_scaled(from, each[i], code_steps(c, &odds[i], dvec_dot(miss, each[i]), step));
    return from;
}

/* A joint's segment as the reader has it. */
typedef struct coded_segment {
    dvec base_m, tip_m;
    dvec steps; /* from one to the other: whole numbers, which all readers therefore agree on */
} coded_segment;
