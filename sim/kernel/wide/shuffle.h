/* Moving values between lanes. */
#pragma once

#include "sim/kernel/wide/wide.h"

typedef struct wide3 {
    wide x, y, z;
} wide3;

/* Four values for each lane. Lanes meet their parents through these, since a transpose of whole quads is
 * far cheaper than a gather of single floats. */
typedef struct wide4 {
    wide x, y, z, w;
} wide4;

WIDE_INLINE wide3 wide3_of(wide4 v)
{
    return (wide3){v.x, v.y, v.z};
}

WIDE_INLINE wide4 wide4_of(wide3 v, wide w)
{
    return (wide4){v.x, v.y, v.z, w};
}

/* Lists what `each` makes of every group of four lanes. */
#if WIDE_LANES == 16
#define WIDE_GROUPS(each, ...)                                                                               \
    each(0, __VA_ARGS__), each(1, __VA_ARGS__), each(2, __VA_ARGS__), each(3, __VA_ARGS__)
#elif WIDE_LANES == 8
#define WIDE_GROUPS(each, ...) each(0, __VA_ARGS__), each(1, __VA_ARGS__)
#else
#define WIDE_GROUPS(each, ...) each(0, __VA_ARGS__)
#endif

/* Of two vectors, the second's lanes count from WIDE_LANES. */
#define WIDE_SHUFFLE(a, b, each, ...) __builtin_shufflevector(a, b, WIDE_GROUPS(each, __VA_ARGS__))

#if WIDE_LANES > 1
/* The same pick in each group, in which the second vector's lanes count from 4. */
#define WIDE_PICK(a, b, ...) WIDE_SHUFFLE(a, b, WIDE_PICKED, __VA_ARGS__)
#define WIDE_PICKED(g, i, j, k, l) WIDE_AT(g, i), WIDE_AT(g, j), WIDE_AT(g, k), WIDE_AT(g, l)
#define WIDE_AT(group, lane) (4 * (group) + (lane) % 4 + (lane) / 4 * WIDE_LANES)

/* Transposes each group of four lanes. */
WIDE_INLINE wide4 wide4_transpose(wide4 m)
{
    const wide a = WIDE_PICK(m.x, m.y, 0, 4, 1, 5), b = WIDE_PICK(m.z, m.w, 0, 4, 1, 5);
    const wide c = WIDE_PICK(m.x, m.y, 2, 6, 3, 7), d = WIDE_PICK(m.z, m.w, 2, 6, 3, 7);
    return (wide4){WIDE_PICK(a, b, 0, 1, 4, 5), WIDE_PICK(a, b, 2, 3, 6, 7), WIDE_PICK(c, d, 0, 1, 4, 5),
                   WIDE_PICK(c, d, 2, 3, 6, 7)};
}
#endif

/* Where wide_store_quads() puts a lane's quad, among those of a whole row. */
WIDE_INLINE uint32_t wide_quad_of(uint32_t lane)
{
#if KERNEL_LANES <= 4
    return lane;
#else
    return lane / KERNEL_LANES * KERNEL_LANES + lane % 4 * (KERNEL_LANES / 4) + lane % KERNEL_LANES / 4;
#endif
}

/* Stores each lane's four values as one quad, in the order that is quickest. */
WIDE_INLINE void wide_store_quads(four *to, wide4 value)
{
#if WIDE_LANES == 1
    *to = (four){value.x, value.y, value.z, value.w};
#else
    const wide4 quads = wide4_transpose(value);
    WIDE_COPY(*(wide4 *)to, quads);
#endif
}

WIDE_INLINE wide4 wide_load_quads(const four *from)
{
#if WIDE_LANES == 1
    return (wide4){(*from)[0], (*from)[1], (*from)[2], (*from)[3]};
#else
    const wide *quads = (const wide *)from;
    return wide4_transpose((wide4){quads[0], quads[1], quads[2], quads[3]});
#endif
}

WIDE_INLINE void store_vec3(vec3 *to, const four *from)
{
#if WIDE_LANES == 16
    _mm_mask_storeu_ps(to, 7, *from);
#else
    __builtin_memcpy(to, from, sizeof *to);
#endif
}

/* Where each lane's run of quads begins. */
typedef struct wide_places {
    quad *at[WIDE_LANES];
} wide_places;

WIDE_INLINE wide_places wide_places_of(const quad *records, ptrdiff_t quads_each, const int32_t *indices)
{
    wide_places places;
#pragma GCC unroll 16
    for (int lane = 0; lane < WIDE_LANES; lane++)
        places.at[lane] = (quad *)records + quads_each * indices[lane];
    return places;
}

WIDE_INLINE wide_places wide_places_from(quad *first, ptrdiff_t quads_each)
{
    wide_places places;
#pragma GCC unroll 16
    for (int lane = 0; lane < WIDE_LANES; lane++)
        places.at[lane] = first + quads_each * lane;
    return places;
}

#if WIDE_LANES > 1
/* The quads of `lane` of each group. */
WIDE_INLINE wide wide_read_quads(const wide_places *from, int lane, int index)
{
    quad *const *at = from->at + lane;
    const four first = *(const four *)(at[0] + index);
#if WIDE_LANES == 16
    const wide two = _mm512_insertf32x4(_mm512_castps128_ps512(first), *(const four *)(at[4] + index), 1);
    const wide three = _mm512_insertf32x4(two, *(const four *)(at[8] + index), 2);
    return _mm512_insertf32x4(three, *(const four *)(at[12] + index), 3);
#elif WIDE_LANES == 8
    return _mm256_set_m128(*(const four *)(at[4] + index), first);
#else
    return first;
#endif
}

WIDE_INLINE void wide_write_quad(quad *to, four value, bool add)
{
    *(four *)to = add ? *(four *)to + value : value;
}

WIDE_INLINE void wide_write_quads(const wide_places *to, int lane, int index, wide value, bool add)
{
    quad *const *at = to->at + lane;
    wide_write_quad(at[0] + index, __builtin_shufflevector(value, value, 0, 1, 2, 3), add);
#if WIDE_LANES == 16
    wide_write_quad(at[4] + index, _mm512_extractf32x4_ps(value, 1), add);
    wide_write_quad(at[8] + index, _mm512_extractf32x4_ps(value, 2), add);
    wide_write_quad(at[12] + index, _mm512_extractf32x4_ps(value, 3), add);
#elif WIDE_LANES == 8
    wide_write_quad(at[4] + index, _mm256_extractf128_ps(value, 1), add);
#endif
}
#endif

WIDE_INLINE wide4 wide_gather(const wide_places *from, int index)
{
#if WIDE_LANES == 1
    const quad *q = from->at[0] + index;
    return (wide4){q->v.x, q->v.y, q->v.z, q->w};
#else
    return wide4_transpose((wide4){wide_read_quads(from, 0, index), wide_read_quads(from, 1, index),
                                   wide_read_quads(from, 2, index), wide_read_quads(from, 3, index)});
#endif
}

/* With `add`, several lanes may name one place. */
WIDE_INLINE void wide_scatter(const wide_places *to, int index, wide4 value, bool add)
{
#if WIDE_LANES == 1
    quad *q = to->at[0] + index;
    const vec3 v = {value.x, value.y, value.z};
    *q = add ? (quad){vec3_add(q->v, v), q->w + value.w} : (quad){v, value.w};
#else
    const wide4 quads = wide4_transpose(value);
    wide_write_quads(to, 0, index, quads.x, add);
    wide_write_quads(to, 1, index, quads.y, add);
    wide_write_quads(to, 2, index, quads.z, add);
    wide_write_quads(to, 3, index, quads.w, add);
#endif
}

/* Adds to a run of eight quads at each place, which is on a cache line. Several lanes may name one place. */
WIDE_INLINE void wide_add_to_runs(const wide_places *to, int index, const wide4 values[8])
{
#if WIDE_LANES <= 4
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++)
        wide_scatter(to, index + i, values[i], true);
#else
    enum {
        GROUPS = WIDE_LANES / 4
    };
#pragma GCC unroll 4
    for (int i = 0; i < 8; i += GROUPS) {
        wide quads[GROUPS][4];
#pragma GCC unroll 4
        for (int g = 0; g < GROUPS; g++) {
            const wide4 transposed = wide4_transpose(values[i + g]);
            WIDE_COPY(quads[g], transposed);
        }
#pragma GCC unroll 4
        for (int lane = 0; lane < 4; lane++) {
#if WIDE_LANES == 8
            const wide a = quads[0][lane], b = quads[1][lane];
            *(wide *)(to->at[lane] + index + i) += _mm256_permute2f128_ps(a, b, 0x20);
            *(wide *)(to->at[lane + 4] + index + i) += _mm256_permute2f128_ps(a, b, 0x31);
#else
            const wide a = _mm512_shuffle_f32x4(quads[0][lane], quads[1][lane], 0x44);
            const wide b = _mm512_shuffle_f32x4(quads[2][lane], quads[3][lane], 0x44);
            const wide c = _mm512_shuffle_f32x4(quads[0][lane], quads[1][lane], 0xee);
            const wide d = _mm512_shuffle_f32x4(quads[2][lane], quads[3][lane], 0xee);
            *(wide *)(to->at[lane] + index + i) += _mm512_shuffle_f32x4(a, b, 0x88);
            *(wide *)(to->at[lane + 4] + index + i) += _mm512_shuffle_f32x4(a, b, 0xdd);
            *(wide *)(to->at[lane + 8] + index + i) += _mm512_shuffle_f32x4(c, d, 0x88);
            *(wide *)(to->at[lane + 12] + index + i) += _mm512_shuffle_f32x4(c, d, 0xdd);
#endif
        }
    }
#endif
}

/* A vector for each zone, from which each lane picks one. */
#if WIDE_LANES >= 8
_Static_assert(SKELETON_ZONES == 8, "one vector holds every zone");
typedef wide3 zone_table;

WIDE_INLINE wide zone_column(const float *first)
{
    return (wide){first[0], first[3], first[6], first[9], first[12], first[15], first[18], first[21]};
}

WIDE_INLINE void zone_table_fill(zone_table *table, const vec3 *vectors)
{
    table->x = zone_column((const float *)vectors);
    table->y = zone_column((const float *)vectors + 1);
    table->z = zone_column((const float *)vectors + 2);
}

WIDE_INLINE wide wide_permute(wide v, const int32_t *lanes)
{
#if WIDE_LANES == 16
    return _mm512_permutexvar_ps(*(const __m512i *)lanes, v);
#else
    return _mm256_permutevar8x32_ps(v, *(const __m256i *)lanes);
#endif
}

WIDE_INLINE wide3 zone_table_pick(const zone_table *table, const int32_t *zones)
{
    return (wide3){wide_permute(table->x, zones), wide_permute(table->y, zones),
                   wide_permute(table->z, zones)};
}
#else
typedef struct zone_table {
    quad quads[SKELETON_ZONES];
} zone_table;

WIDE_INLINE void zone_table_fill(zone_table *table, const vec3 *vectors)
{
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        table->quads[zone] = (quad){vectors[zone], 0};
}

WIDE_INLINE wide3 zone_table_pick(const zone_table *table, const int32_t *zones)
{
    const wide_places places = wide_places_of(table->quads, 1, zones);
    return wide3_of(wide_gather(&places, 0));
}
#endif

/* Whether the strip that begins at `lane` has any of these lanes. */
WIDE_INLINE bool strip_is_filled(uint32_t filled, int lane)
{
    return filled >> lane & ((1u << WIDE_LANES) - 1);
}
