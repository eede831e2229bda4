/* How a quantity, such as mass or drag area, is spread about a point: its total and first two moments. */
#pragma once

#include "proto/base/vec.h"

typedef struct moments {
    float total;
    vec3 first;
    vec3 squares;  /* xx, yy, zz */
    vec3 products; /* xy, xz, yz */
} moments;

static inline moments moments_point(float amount, vec3 at)
{
    const vec3 first = vec3_scale(at, amount);
    return (moments){amount,
                     first,
                     {first.x * at.x, first.y * at.y, first.z * at.z},
                     {first.x * at.y, first.x * at.z, first.y * at.z}};
}

static inline moments moments_add_scaled(moments a, moments b, float factor)
{
    return (moments){a.total + b.total * factor, vec3_add_scaled(a.first, b.first, factor),
                     vec3_add_scaled(a.squares, b.squares, factor),
                     vec3_add_scaled(a.products, b.products, factor)};
}

static inline moments moments_add(moments a, moments b)
{
    return moments_add_scaled(a, b, 1);
}

/* The same quantity, moved by `by`. */
static inline moments moments_moved(moments s, vec3 by)
{
    const vec3 f = s.first;
    const moments cross = {
        .squares = {2 * f.x * by.x, 2 * f.y * by.y, 2 * f.z * by.z},
        .products = {f.x * by.y + f.y * by.x, f.x * by.z + f.z * by.x, f.y * by.z + f.z * by.y}};
    moments moved = moments_add(moments_add(s, cross), moments_point(s.total, by));
    moved.total = s.total;
    return moved;
}

static inline vec3 moments_centre(moments s)
{
    return s.total > 0 ? vec3_scale(s.first, 1.0f / s.total) : VEC3_ZERO;
}

/* The same quantity about its own centre. */
static inline moments moments_centred(moments s)
{
    return moments_moved(s, vec3_scale(moments_centre(s), -1));
}

/* Root mean square distance from the centre. */
static inline float moments_radius(moments s)
{
    const vec3 squares = moments_centred(s).squares;
    return s.total > 0 ? sqrtf(maxf(squares.x + squares.y + squares.z, 0) / s.total) : 0.0f;
}

/* The inertia tensor times `spin`. */
static inline vec3 moments_momentum(moments s, vec3 spin)
{
    const vec3 q = s.squares, p = s.products;
    return (vec3){(q.y + q.z) * spin.x - p.x * spin.y - p.y * spin.z,
                  (q.x + q.z) * spin.y - p.x * spin.x - p.z * spin.z,
                  (q.x + q.y) * spin.z - p.y * spin.x - p.z * spin.y};
}
