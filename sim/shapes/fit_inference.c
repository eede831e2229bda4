/* Finds what a tree's pruned levels add to its weights, by least squares on the clues of each group. The
 * result is read off the present step and never fed back, so it cannot grow unstable. */
#include <string.h>

#include "proto/base/vector_loop.h"
#include "sim/shapes/training.h"

/* One wind has few samples for so many clues. Its neighbours' count for this much, and each factor is drawn
 * toward 0 by this share. */
#define NEIGHBOUR_WEIGHT 0.25f
#define RIDGE 0.004f

/* The slow loads take this many samples to settle. */
enum {
    FIRST_SAMPLE = 4,
    SAMPLES = TRAINING_SAMPLES - FIRST_SAMPLE
};

/* One wind's samples. */
typedef struct examples {
    matrix clues;   /* a block of SAMPLES rows for each group */
    matrix missing; /* for each sample, what the pruned tree's weights lack */
} examples;

static examples examples_of(const model_shapes *shapes, const training_run *run, int cut, uint32_t groups,
                            uint32_t count)
{
    const uint32_t width = row_width(count + 1);
    const examples e = {matrix_new(groups * SAMPLES, CLUES), matrix_new(SAMPLES, width)};
    const matrix weights = matrix_new(2, width), clues = matrix_new(groups, CLUES);
    const shape_pose *poses = run->pruned[cut];
    vec3 slow_m2_s2[WHOLE_CROWN + 1];
    memcpy(slow_m2_s2, poses[0].loads_m2_s2, sizeof slow_m2_s2);
    for (uint32_t i = 1; i < TRAINING_SAMPLES; i++) {
        const shape_step step = {matrix_row(weights, i % 2),
                                 matrix_row(weights, 1 - i % 2),
                                 poses[i].loads_m2_s2,
                                 poses[i - 1].loads_m2_s2,
                                 slow_m2_s2,
                                 run->dt_s};
        shapes_project(shapes, &poses[i], count, matrix_row(weights, i % 2));
        shape_step_follow_loads(&step);
        if (i < FIRST_SAMPLE)
            continue;
        shapes_gather_clues(shapes, &step, clues);
        for (size_t group = 0; group < groups; group++)
            memcpy(matrix_row(e.clues, group * SAMPLES + i - FIRST_SAMPLE), matrix_row(clues, group),
                   CLUES * sizeof(float));
        float *missing = matrix_row(e.missing, i - FIRST_SAMPLE);
        for (uint32_t shape = 0; shape < count; shape++)
            missing[shape] = matrix_row(run->whole_weights, i)[shape] - step.weights[shape];
    }
    FREE_ALL(weights.values, clues.values);
    return e;
}

static matrix group_clues(const examples *e, size_t group)
{
    return (matrix){matrix_row(e->clues, group * SAMPLES), SAMPLES, CLUES};
}

/* A system's sums each wait for the last, so the winds' systems are solved side by side, one to a lane. */
typedef double wind_lanes __attribute__((vector_size(32), aligned(8)));

_Static_assert(TRAINING_WINDS <= 4, "each wind needs a lane");

/* Cholesky's method. A clue that is always 0 gets a factor of 0. */
LOOP void factorise(wind_lanes a[CLUES][CLUES])
{
    for (int i = 0; i < CLUES; i++) {
        a[i][i] = a[i][i] * (double)(1 + RIDGE) + 1e-30;
        for (int j = 0; j <= i; j++) {
            wind_lanes left = a[i][j];
            for (int k = 0; k < j; k++)
                left -= a[i][k] * a[j][k];
            a[i][j] = i == j ? left : left * a[j][j];
        }
        for (int index = 0; index < TRAINING_WINDS; index++)
            a[i][i][index] = 1 / sqrt(fmax(a[i][i][index], 1e-30));
    }
}

LOOP void solve(wind_lanes a[CLUES][CLUES], wind_lanes x[CLUES])
{
    for (int i = 0; i < CLUES; i++) {
        wind_lanes left = x[i];
        for (int k = 0; k < i; k++)
            left -= a[i][k] * x[k];
        x[i] = left * a[i][i];
    }
    for (int i = CLUES; i-- > 0;) {
        const wind_lanes found = x[i] *= a[i][i];
        for (int k = 0; k < i; k++)
            x[k] -= a[i][k] * found;
    }
}

static float neighbour_weight(const training_run *runs, int index, int other)
{
    return runs[other].weight * (other == index ? 1.0f : abs(other - index) == 1 ? NEIGHBOUR_WEIGHT : 0.0f);
}

/* Adds one wind's sums to every wind's lane, each by its weight there. */
LOOP void add_to_lanes(const training_run *runs, int other, const float *sums, int count, wind_lanes *lanes)
{
    wind_lanes weights = {0};
    for (int index = 0; index < TRAINING_WINDS; index++)
        weights[index] = neighbour_weight(runs, index, other);
    for (int i = 0; i < count; i++)
        lanes[i] += weights * (double)sums[i];
}

LOOP void fit_group(model_shapes *shapes, const training_run *runs, const examples *all, int cut,
                    uint32_t group)
{
    wind_lanes normal[CLUES][CLUES] = {0};
    for (int index = 0; index < TRAINING_WINDS; index++) {
        float products[CLUES][CLUES] = {0};
        rows_add_products(group_clues(&all[index], group), 1, (matrix){(float *)products, CLUES, CLUES});
        for (int i = 0; i < CLUES; i++)
            add_to_lanes(runs, index, products[i], i + 1, normal[i]);
    }
    factorise(normal);
    for (uint32_t shape = 0; shape < shapes->inference[0][cut].count; shape++) {
        if (shapes->readers[shape].group != group)
            continue;
        wind_lanes factors[CLUES] = {0};
        for (int index = 0; index < TRAINING_WINDS; index++) {
            float sums[CLUES] = {0};
            rows_add(group_clues(&all[index], group), all[index].missing.values + shape,
                     all[index].missing.width, sums);
            add_to_lanes(runs, index, sums, CLUES, factors);
        }
        solve(normal, factors);
        for (int index = 0; index < TRAINING_WINDS; index++)
            for (int i = 0; i < CLUES; i++)
                matrix_row(shapes->inference[index][cut], shape)[i] = (float)factors[i][index];
    }
}

WITH_AVX2 static void fit_group_avx2(model_shapes *shapes, const training_run *runs, const examples *all,
                                     int cut, uint32_t group)
{
    fit_group(shapes, runs, all, cut, group);
}

void shapes_fit_inference(model_shapes *shapes, const training_run runs[TRAINING_WINDS], int cut)
{
    const uint32_t groups = cut > 0 ? shapes->basis.group_count : shapes->trunk_group_count;
    const uint32_t count = shape_local_count(&shapes->basis, cut > 0 ? TIER_FIRST_SET : TIER_TRUNK);
    examples all[TRAINING_WINDS];
    for (int index = 0; index < TRAINING_WINDS; index++) {
        all[index] = examples_of(shapes, &runs[index], cut, groups, count);
        shapes->inference[index][cut] = matrix_new(count, CLUES);
    }
    for (uint32_t group = 0; group < groups; group++)
        if (HAS_AVX2())
            fit_group_avx2(shapes, runs, all, cut, group);
        else
            fit_group(shapes, runs, all, cut, group);
    for (int index = 0; index < TRAINING_WINDS; index++)
        FREE_ALL(all[index].clues.values, all[index].missing.values);
}
