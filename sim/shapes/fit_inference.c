/* Finds what a tree's pruned levels add to its weights, by least squares on the clues of each group. The
 * result is read off the present step and never fed back, so it cannot grow unstable. */
#include <string.h>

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
        const shape_step step = {matrix_row(weights, i % 2), matrix_row(weights, 1 - i % 2), poses[i].loads_m2_s2,
                                 poses[i - 1].loads_m2_s2, slow_m2_s2, run->dt_s};
        shapes_project(shapes, &poses[i], count, matrix_row(weights, i % 2));
        shape_step_follow_loads(&step);
        if (i < FIRST_SAMPLE)
            continue;
        shapes_gather_clues(shapes, &step, clues);
        for (size_t group = 0; group < groups; group++)
            memcpy(matrix_row(e.clues, group * SAMPLES + i - FIRST_SAMPLE), matrix_row(clues, group),
                   CLUES * sizeof(float));
        float *missing = matrix_row(e.missing, i - FIRST_SAMPLE);
        shapes_project(shapes, &run->whole[i], count, missing);
        for (uint32_t shape = 0; shape < count; shape++)
            missing[shape] -= step.weights[shape];
    }
    FREE_ALL(weights.values, clues.values);
    return e;
}

static matrix group_clues(const examples *e, size_t group)
{
    return (matrix){matrix_row(e->clues, group * SAMPLES), SAMPLES, CLUES};
}

/* Cholesky's method. A clue that is always 0 gets a factor of 0. */
static void factorise(double a[CLUES][CLUES])
{
    for (int i = 0; i < CLUES; i++)
        for (int j = 0; j <= i; j++) {
            double left = i == j ? a[i][i] * (1 + RIDGE) + 1e-30 : a[i][j];
            for (int k = 0; k < j; k++)
                left -= a[i][k] * a[j][k];
            a[i][j] = i == j ? 1 / sqrt(fmax(left, 1e-30)) : left * a[j][j];
        }
}

static void solve(double a[CLUES][CLUES], float *values)
{
    double x[CLUES];
    for (int i = 0; i < CLUES; i++) {
        x[i] = values[i];
        for (int k = 0; k < i; k++)
            x[i] -= a[i][k] * x[k];
        x[i] *= a[i][i];
    }
    for (int i = CLUES; i-- > 0;) {
        x[i] *= a[i][i];
        for (int k = 0; k < i; k++)
            x[k] -= a[i][k] * x[i];
        values[i] = (float)x[i];
    }
}

static float neighbour_weight(const training_run *runs, int index, int other)
{
    return runs[other].weight * (other == index ? 1.0f : abs(other - index) == 1 ? NEIGHBOUR_WEIGHT : 0.0f);
}

static void fit_group(model_shapes *shapes, const training_run *runs, const examples *all, int cut,
                      uint32_t group)
{
    float products[TRAINING_WINDS][CLUES][CLUES] = {0};
    double normal[TRAINING_WINDS][CLUES][CLUES] = {0};
    for (int index = 0; index < TRAINING_WINDS; index++)
        rows_add_products(group_clues(&all[index], group), group_clues(&all[index], group), 1,
                          (matrix){products[index][0], CLUES, CLUES});
    for (int index = 0; index < TRAINING_WINDS; index++) {
        for (int other = 0; other < TRAINING_WINDS; other++)
            for (int i = 0; i < CLUES; i++)
                for (int j = 0; j <= i; j++)
                    normal[index][i][j] += (double)neighbour_weight(runs, index, other) * products[other][i][j];
        factorise(normal[index]);
    }
    for (uint32_t shape = 0; shape < shapes->inference[0][cut].count; shape++) {
        if (shapes->readers[shape].group != group)
            continue;
        float sums[TRAINING_WINDS][CLUES] = {0};
        for (int index = 0; index < TRAINING_WINDS; index++)
            rows_add(group_clues(&all[index], group), all[index].missing.values + shape, all[index].missing.width,
                     sums[index]);
        for (int index = 0; index < TRAINING_WINDS; index++) {
            float *factors = matrix_row(shapes->inference[index][cut], shape);
            for (int other = 0; other < TRAINING_WINDS; other++)
                for (int i = 0; i < CLUES; i++)
                    factors[i] += neighbour_weight(runs, index, other) * sums[other][i];
            solve(normal[index], factors);
        }
    }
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
        fit_group(shapes, runs, all, cut, group);
    for (int index = 0; index < TRAINING_WINDS; index++)
        FREE_ALL(all[index].clues.values, all[index].missing.values);
}
