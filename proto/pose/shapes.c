#include "proto/pose/shapes.h"

#include <string.h>

#include "proto/base/heap.h"
#include "proto/base/prefetch.h"
#include "proto/base/vector_loop.h"

void shape_set_free(shape_set *set)
{
    memory_free(set->groups);
    memory_free(set->scales);
    memory_free(set->values);
    *set = (shape_set){0};
}

void shape_basis_free(shape_basis *b)
{
    shape_set_free(&b->whole);
    for (int i = 0; i < SHAPE_SETS; i++)
        shape_set_free(&b->sets[i]);
    memory_free(b->joints);
    memory_free(b->group_first);
    *b = (shape_basis){0};
}

bool shape_basis_list_groups(shape_basis *b, const uint16_t *joint_groups, uint32_t joint_count)
{
    b->joints = memory_try_zeroed(joint_count, sizeof *b->joints);
    b->group_first = memory_try_zeroed(b->group_count + 2, sizeof *b->group_first);
    if (!b->joints || !b->group_first)
        return false;
    for (uint32_t i = 0; i < joint_count; i++)
        b->group_first[joint_groups[i] + 2]++;
    for (uint32_t group = 2; group < b->group_count + 2; group++)
        b->group_first[group] += b->group_first[group - 1];
    for (uint32_t i = 0; i < joint_count; i++)
        b->joints[b->group_first[joint_groups[i] + 1]++] = i;
    return true;
}

uint32_t shape_local_count(const shape_basis *b, shape_tier tier)
{
    uint32_t count = tier == TIER_TRUNK ? b->trunk_shape_count : 0;
    for (int set = 0; set + TIER_FIRST_SET <= (int)tier; set++)
        count += b->sets[set].count;
    return count;
}

enum {
    RUN_VALUES = 8
};

typedef float run_floats __attribute__((vector_size(4 * RUN_VALUES), aligned(4), may_alias));
typedef int32_t run_ints __attribute__((vector_size(4 * RUN_VALUES)));

LOOP void add_run(const float *sums, const int8_t *v, float factor, float *out)
{
    const run_ints values = {v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]};
    *(run_floats *)out = *(const run_floats *)sums + factor * __builtin_convertvector(values, run_floats);
}

/* Shapes are short, so a loop over what is left after whole runs would take longer than they do. The last run
 * overlaps the one before instead, and is worked out first. */
LOOP void add_shape(float *restrict sums, const int8_t *restrict values, size_t count, float factor)
{
    if (factor == 0)
        return;
    if (count < RUN_VALUES) {
        for (size_t i = 0; i < count; i++)
            sums[i] += factor * (float)values[i];
        return;
    }
    run_floats last;
    add_run(sums + count - RUN_VALUES, values + count - RUN_VALUES, factor, (float *)&last);
    for (size_t i = 0; i + RUN_VALUES < count; i += RUN_VALUES)
        add_run(sums + i, values + i, factor, sums + i);
    *(run_floats *)(sums + count - RUN_VALUES) = last;
}

/* Without a basis, the shapes are whole ones of `width` values each. */
LOOP void add_shapes(const shape_basis *b, const shape_set *set, uint32_t count, uint32_t width,
                     const float *weights, float *sums)
{
    const int8_t *values = set->values;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t size = b ? shape_group_values(b, set->groups[i]) : width;
        add_shape(sums + (b ? 3 * (size_t)b->group_first[set->groups[i]] : 0), values, size,
                  weights[i] * set->scales[i]);
        prefetch_all(values + PREFETCH_AHEAD_BYTES, size);
        values += size;
    }
}

WITH_AVX2 static void add_shapes_avx2(const shape_basis *b, const shape_set *set, uint32_t count,
                                      uint32_t width, const float *weights, float *sums)
{
    add_shapes(b, set, count, width, weights, sums);
}

static void add_set(const shape_basis *b, const shape_set *set, uint32_t count, uint32_t width,
                    const float *weights, float *sums)
{
    if (HAS_AVX2())
        add_shapes_avx2(b, set, count, width, weights, sums);
    else
        add_shapes(b, set, count, width, weights, sums);
}

void shapes_add_whole(const shape_basis *b, const float *whole_weights, float *local_weights)
{
    add_set(NULL, &b->whole, b->whole.count, b->sets[0].count, whole_weights, local_weights);
}

void shapes_expand(const shape_basis *b, const skeleton *s, shape_tier tier, const float *local_weights,
                   vec3 *scratch, vec3 *bends)
{
    const uint32_t joints = shape_joint_count(s, tier);
    /* These are visited out of order at the end. */
    prefetch_all(s->packing, joints * sizeof *s->packing);
    prefetch_all(bends, joints * sizeof *bends);
    memset(scratch, 0, joints * sizeof *scratch);
    if (tier == TIER_TRUNK)
        add_set(b, &b->sets[0], b->trunk_shape_count, 0, local_weights, (float *)scratch);
    for (int set = 0; set + TIER_FIRST_SET <= (int)tier; local_weights += b->sets[set++].count)
        add_set(b, &b->sets[set], b->sets[set].count, 0, local_weights, (float *)scratch);
    for (uint32_t i = 0; i < joints; i++)
        bends[b->joints[i]] = vec3_scale(scratch[i], s->packing[b->joints[i]].own_bend_m);
}
