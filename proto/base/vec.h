/* Vectors and rotations, passed by value. Both are plain runs of floats, as on the wire. */
#pragma once

#include <math.h>
#include <stdbool.h>

#define PI 3.14159265358979323846
#define RAD_PER_DEG (PI / 180.0)

typedef struct vec3 {
    float x, y, z;
} vec3;

typedef struct quat {
    float x, y, z, w;
} quat;

#define VEC3_ZERO ((vec3){0, 0, 0})
#define VEC3_UP ((vec3){0, 1, 0})
#define QUAT_IDENTITY ((quat){0, 0, 0, 1})

/* Unlike fminf and fmaxf these compile to one instruction. */
static inline float minf(float a, float b)
{
    return a < b ? a : b;
}

static inline float maxf(float a, float b)
{
    return a > b ? a : b;
}

static inline float clampf(float value, float low, float high)
{
    return minf(maxf(value, low), high);
}

static inline float mixf(float from, float to, float share)
{
    return from + (to - from) * share;
}

/* sin(2 pi cycles), within 0.001, for fewer than four million cycles. Unlike sinf(), it can be vectorised. */
static inline float quick_sine(float cycles)
{
    const float rounder = 0x1.8p23f;
    const float x = cycles - ((cycles + rounder) - rounder), x2 = x * x;
    return x * (0.25f - x2) * (25.13274f + x2 * (-64.419f + x2 * 58.10f));
}

static inline vec3 vec3_add(vec3 a, vec3 b)
{
    return (vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline vec3 vec3_sub(vec3 a, vec3 b)
{
    return (vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline vec3 vec3_scale(vec3 v, float factor)
{
    return (vec3){v.x * factor, v.y * factor, v.z * factor};
}

static inline vec3 vec3_add_scaled(vec3 a, vec3 b, float factor)
{
    return vec3_add(a, vec3_scale(b, factor));
}

static inline vec3 vec3_mix(vec3 from, vec3 to, float share)
{
    return vec3_add_scaled(from, vec3_sub(to, from), share);
}

static inline vec3 vec3_min(vec3 a, vec3 b)
{
    return (vec3){minf(a.x, b.x), minf(a.y, b.y), minf(a.z, b.z)};
}

static inline vec3 vec3_max(vec3 a, vec3 b)
{
    return (vec3){maxf(a.x, b.x), maxf(a.y, b.y), maxf(a.z, b.z)};
}

static inline float vec3_dot(vec3 a, vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vec3 vec3_cross(vec3 a, vec3 b)
{
    return (vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline float vec3_length(vec3 v)
{
    return sqrtf(vec3_dot(v, v));
}

static inline float vec3_distance(vec3 a, vec3 b)
{
    return vec3_length(vec3_sub(a, b));
}

/* `v` at length 1, or `fallback` if it has no direction. */
static inline vec3 vec3_unit(vec3 v, vec3 fallback)
{
    const float length = vec3_length(v);
    return length > 1e-18f ? vec3_scale(v, 1.0f / length) : fallback;
}

static inline bool vec3_is_finite(vec3 v)
{
    return isfinite(v.x) && isfinite(v.y) && isfinite(v.z);
}

/* Applies `b`, then `a`. */
static inline quat quat_mul(quat a, quat b)
{
    return (quat){
        a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y, a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z,
        a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x, a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z};
}

static inline quat quat_inverse(quat q)
{
    return (quat){-q.x, -q.y, -q.z, q.w};
}

static inline quat quat_unit(quat q)
{
    const float factor = 1.0f / sqrtf(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
    return (quat){q.x * factor, q.y * factor, q.z * factor, q.w * factor};
}

static inline quat quat_about(vec3 unit_axis, float angle_rad)
{
    const vec3 v = vec3_scale(unit_axis, sinf(0.5f * angle_rad));
    return (quat){v.x, v.y, v.z, cosf(0.5f * angle_rad)};
}

static inline vec3 quat_rotate(quat q, vec3 v)
{
    const vec3 axis = {q.x, q.y, q.z};
    const vec3 twice = vec3_scale(vec3_cross(axis, v), 2.0f);
    return vec3_add(vec3_add_scaled(v, twice, q.w), vec3_cross(axis, twice));
}
