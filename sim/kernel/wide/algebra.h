/* Vectors, rotations and symmetric matrices, one to a lane. */
#pragma once

#include "sim/kernel/wide/shuffle.h"

typedef struct wide_symmetric {
    wide xx, yy, zz, xy, xz, yz;
} wide_symmetric;

/* Of rows of either length. */
#define wide3_load(vectors, lane) wide3_load_apart((vectors)[0] + (lane), LANES_OF(vectors))
#define wide3_store(vectors, lane, ...)                                                                      \
    wide3_store_apart((vectors)[0] + (lane), LANES_OF(vectors), __VA_ARGS__)
#define symmetric_load(entries, lane) symmetric_of(wide3_load(entries, lane), wide3_load((entries) + 3, lane))
#define LANES_OF(vectors) (sizeof *(vectors) / sizeof(float))

WIDE_INLINE wide3 wide3_load_apart(const float *x, size_t stride)
{
    return (wide3){wide_load(x), wide_load(x + stride), wide_load(x + 2 * stride)};
}

WIDE_INLINE void wide3_store_apart(float *x, size_t stride, wide3 v)
{
    wide_store(x, v.x);
    wide_store(x + stride, v.y);
    wide_store(x + 2 * stride, v.z);
}

WIDE_INLINE wide3 wide3_gather(const quad *table, const int32_t *indices)
{
    const wide_places places = wide_places_of(table, 1, indices);
    return wide3_of(wide_gather(&places, 0));
}

/* Several lanes may name one place. */
WIDE_INLINE void wide3_add_to(four *table, size_t stride, const int32_t *indices, wide3 v)
{
    const wide_places places = wide_places_of((quad *)table, stride, indices);
    wide_scatter(&places, 0, wide4_of(v, wide_of(0)), true);
}

WIDE_INLINE wide3 add(wide3 a, wide3 b)
{
    return (wide3){a.x + b.x, a.y + b.y, a.z + b.z};
}

WIDE_INLINE wide3 sub(wide3 a, wide3 b)
{
    return (wide3){a.x - b.x, a.y - b.y, a.z - b.z};
}

WIDE_INLINE wide3 scale(wide3 v, wide factor)
{
    return (wide3){v.x * factor, v.y * factor, v.z * factor};
}

WIDE_INLINE wide3 add_scaled(wide3 a, wide3 b, wide factor)
{
    return add(a, scale(b, factor));
}

WIDE_INLINE wide dot(wide3 a, wide3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

/* Zero stays zero. */
WIDE_INLINE wide3 unit_of(wide3 v)
{
    return scale(v, 1.0f / wide_sqrt(dot(v, v) + 1e-36f));
}

WIDE_INLINE wide3 cross(wide3 a, wide3 b)
{
    return (wide3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/* sum + a x b, in the order that fuses every multiply. */
WIDE_INLINE wide3 add_cross(wide3 sum, wide3 a, wide3 b)
{
    return (wide3){sum.x + a.y * b.z - a.z * b.y, sum.y + a.z * b.x - a.x * b.z,
                   sum.z + a.x * b.y - a.y * b.x};
}

WIDE_INLINE wide3 times(wide_symmetric m, wide3 v)
{
    return (wide3){m.xx * v.x + m.xy * v.y + m.xz * v.z, m.xy * v.x + m.yy * v.y + m.yz * v.z,
                   m.xz * v.x + m.yz * v.y + m.zz * v.z};
}

/* sum + m v */
WIDE_INLINE wide3 add_times(wide3 sum, wide_symmetric m, wide3 v)
{
    return (wide3){sum.x + m.xx * v.x + m.xy * v.y + m.xz * v.z, sum.y + m.xy * v.x + m.yy * v.y + m.yz * v.z,
                   sum.z + m.xz * v.x + m.yz * v.y + m.zz * v.z};
}

WIDE_INLINE wide_symmetric symmetric_of(wide3 diagonal, wide3 off)
{
    return (wide_symmetric){diagonal.x, diagonal.y, diagonal.z, off.x, off.y, off.z};
}

/* A rotation as the rows of its matrix. */
typedef struct wide_matrix {
    wide3 x, y, z;
} wide_matrix;

WIDE_INLINE wide_matrix matrix_of(wide4 q)
{
    const wide x2 = q.x + q.x, y2 = q.y + q.y, z2 = q.z + q.z;
    const wide wx = q.w * x2, wy = q.w * y2, wz = q.w * z2, rest = 1.0f - q.z * z2;
    return (wide_matrix){{rest - q.y * y2, q.x * y2 - wz, q.x * z2 + wy},
                         {q.x * y2 + wz, rest - q.x * x2, q.y * z2 - wx},
                         {q.x * z2 - wy, q.y * z2 + wx, 1.0f - q.x * x2 - q.y * y2}};
}

WIDE_INLINE wide3 apply(wide_matrix m, wide3 v)
{
    return (wide3){dot(m.x, v), dot(m.y, v), dot(m.z, v)};
}

/* rest - m v */
WIDE_INLINE wide3 sub_applied(wide3 rest, wide_matrix m, wide3 v)
{
    return (wide3){rest.x - m.x.x * v.x - m.x.y * v.y - m.x.z * v.z,
                   rest.y - m.y.x * v.x - m.y.y * v.y - m.y.z * v.z,
                   rest.z - m.z.x * v.x - m.z.y * v.y - m.z.z * v.z};
}

WIDE_INLINE wide3 apply_transposed(wide_matrix m, wide3 v)
{
    return add_scaled(add_scaled(scale(m.x, v.x), m.y, v.y), m.z, v.z);
}

/* Rotates by the unit quaternion (axis, w). */
WIDE_INLINE wide3 rotate(wide3 axis, wide w, wide3 v)
{
    const wide3 twice = cross(add(axis, axis), v);
    return add_cross(add_scaled(v, twice, w), axis, twice);
}
