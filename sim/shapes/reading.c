#include "sim/shapes/reading.h"

#include <string.h>

#include "sim/shapes/eight.h"

/* About how long hanging twigs take to follow the wind. */
#define SLOW_LOAD_LAG_S 0.4f

LOOP void round_pose(shape_pose *pose, const model_shapes *shapes, size_t joints, float *restrict moves_m)
{
    const uint32_t width = row_width(3 * (uint32_t)joints);
    const float *restrict levers_m = shapes->levers_m;
    memset(moves_m + 3 * joints, 0, (width - 3 * joints) * sizeof *moves_m);
    for (uint32_t i = 0; i < width; i++)
        moves_m[i] *= levers_m[i];
    pose->unit_m = maxf(sqrtf(eights_dot(moves_m, moves_m, width)), 1e-9f) / ROUNDED_LENGTH;
    const float per_m = 1 / pose->unit_m;
    for (size_t first = 0; first < joints; first += ROW_BLOCK) {
        const size_t count = joints - first < ROW_BLOCK ? joints - first : ROW_BLOCK;
        int16_t block[3 * ROW_BLOCK];
        for (size_t i = 0; i < 3 * count; i++)
            block[i] = (int16_t)(moves_m[3 * first + i] * per_m + copysignf(0.5f, moves_m[3 * first + i]));
        for (size_t i = 0; i < count; i++)
            memcpy(pose->values + shapes->places[first + i], block + 3 * i, 3 * sizeof *block);
    }
}

WITH_AVX2 static void round_pose_avx2(shape_pose *pose, const model_shapes *shapes, size_t joints,
                                      float *moves_m)
{
    round_pose(pose, shapes, joints, moves_m);
}

void shape_pose_set(shape_pose *pose, const model_shapes *shapes, int cut, vec3 *bends,
                    const vec3 winds_m_s[SKELETON_ZONES])
{
    const skeleton *s = &shapes->model->skeleton;
    pose->cut = cut;
    memset(pose->values, 0, (cut > 0 ? shapes->width : shapes->trunk_width) * sizeof *pose->values);
    if (HAS_AVX2())
        round_pose_avx2(pose, shapes, s->level_end[cut], (float *)bends);
    else
        round_pose(pose, shapes, s->level_end[cut], (float *)bends);
    vec3 mean = VEC3_ZERO;
    for (int zone = 0; zone < SKELETON_ZONES; zone++) {
        pose->loads_m2_s2[zone] = pose_load(&s->air, winds_m_s[zone]);
        mean = vec3_add_scaled(mean, pose->loads_m2_s2[zone], shapes->model->zones[zone].tip_share);
    }
    pose->loads_m2_s2[WHOLE_CROWN] = mean;
}

LOOP void project(const model_shapes *shapes, const shape_pose *pose, uint32_t count, float *weights)
{
    for (uint32_t shape = 0; shape < count; shape++) {
        const shape_reader *reader = &shapes->readers[shape];
        const shape_group *g = &shapes->groups[reader->group];
        const int16_t *row = shapes->reader_values + reader->first_value, *values = pose->values + g->first;
        int32_t sum = 0;
        for (uint32_t i = 0, width = g->widths[pose->cut] / ROW_BLOCK * ROW_BLOCK; i < width; i++)
            sum += row[i] * values[i];
        weights[shape] = (float)sum * reader->scale * pose->unit_m;
    }
}

WITH_AVX2 static void project_avx2(const model_shapes *shapes, const shape_pose *pose, uint32_t count,
                                   float *weights)
{
    project(shapes, pose, count, weights);
}

void shapes_project(const model_shapes *shapes, const shape_pose *pose, uint32_t count, float *weights)
{
    if (HAS_AVX2())
        project_avx2(shapes, pose, count, weights);
    else
        project(shapes, pose, count, weights);
}

void shapes_split_whole(const model_shapes *shapes, float *local_weights, float *whole_weights)
{
    float negated[MOST_WHOLE_SHAPES];
    memset(whole_weights, 0, sizeof negated);
    rows_add(shapes->whole_readers, local_weights, 1, whole_weights);
    for (int i = 0; i < MOST_WHOLE_SHAPES; i++)
        negated[i] = -whole_weights[i];
    rows_add(shapes->whole_shapes, negated, 1, local_weights);
}

void shape_step_follow_loads(const shape_step *step)
{
    for (int zone = 0; zone <= WHOLE_CROWN; zone++)
        step->slow_loads_m2_s2[zone] = vec3_mix(step->slow_loads_m2_s2[zone], step->loads_m2_s2[zone],
                                                step->dt_s / (step->dt_s + SLOW_LOAD_LAG_S));
}

/* The first `count` leading weights of a group, and the rates of the first `moving`. */
static float *put_weights(float *clues, const shape_group *g, const shape_step *step, int count, int moving)
{
    const float per_s = 1 / step->dt_s;
    for (int i = 0; i < count; i++)
        *clues++ = g->leading[i] < 0 ? 0.0f : step->weights[g->leading[i]];
    for (int i = 0; i < moving; i++)
        *clues++ = g->leading[i] < 0
                       ? 0.0f
                       : (step->weights[g->leading[i]] - step->earlier_weights[g->leading[i]]) * per_s;
    return clues;
}

static vec3 load_rate(const shape_step *step, uint32_t zone)
{
    return vec3_scale(vec3_sub(step->loads_m2_s2[zone], step->earlier_loads_m2_s2[zone]), 1 / step->dt_s);
}

enum {
    TREE_CLUES = 10,
    ZONE_CLUES = 12,
};

static void put_zone(float clues[ZONE_CLUES], const shape_step *step, uint32_t zone)
{
    const vec3 load = step->loads_m2_s2[zone];
    const float size = vec3_length(load), per_size = 1 / (size + 1e-12f);
    /* The last three are for what a lean gets wrong, which depends on the wind's heading. */
    const vec3 all[] = {load,
                        load_rate(step, zone),
                        vec3_sub(step->slow_loads_m2_s2[zone], load),
                        {size, load.x * load.z * per_size, (load.x * load.x - load.z * load.z) * per_size}};
    memcpy(clues, all, sizeof all);
}

void shapes_gather_clues(const model_shapes *shapes, const shape_step *step, matrix clues)
{
    const vec3 load = step->loads_m2_s2[WHOLE_CROWN], rate = load_rate(step, WHOLE_CROWN);
    float shared[TREE_CLUES + ZONE_CLUES] = {load.x, load.z, rate.x, rate.z};
    put_weights(shared + 4, &shapes->groups[0], step, 4, 2);
    for (uint32_t group = 0; group < clues.count; group++) {
        const shape_group *g = &shapes->groups[group];
        if (group == 0 || g->zone != g[-1].zone)
            put_zone(shared + TREE_CLUES, step, g->zone);
        memcpy(matrix_row(clues, group), shared, sizeof shared);
        put_weights(matrix_row(clues, group) + TREE_CLUES + ZONE_CLUES, g, step, LEADING_SHAPES,
                    CLUES - TREE_CLUES - ZONE_CLUES - LEADING_SHAPES);
    }
}

/* The factors of two training winds, and how far the present one is from the first to the second. */
typedef struct factor_pair {
    matrix lower, higher;
    float share;
} factor_pair;

LOOP void infer(const model_shapes *shapes, factor_pair factors, matrix clues, uint32_t count, float *added)
{
    for (uint32_t shape = 0; shape < count; shape++) {
        const eight *lower = (const eight *)matrix_row(factors.lower, shape),
                    *higher = (const eight *)matrix_row(factors.higher, shape);
        eight mixed[CLUES / 8];
        for (int i = 0; i < CLUES / 8; i++)
            mixed[i] = lower[i] + factors.share * (higher[i] - lower[i]);
        added[shape] =
            eights_dot((const float *)mixed, matrix_row(clues, shapes->readers[shape].group), CLUES);
    }
}

WITH_AVX2 static void infer_avx2(const model_shapes *shapes, factor_pair factors, matrix clues,
                                 uint32_t count, float *added)
{
    infer(shapes, factors, clues, count, added);
}

void shapes_infer(const model_shapes *shapes, int cut, const shape_step *step, matrix clues, uint32_t count,
                  float *added)
{
    const float *loads = shapes->loads_m2_s2, load = vec3_length(step->slow_loads_m2_s2[WHOLE_CROWN]);
    int run = 0;
    while (run + 2 < TRAINING_WINDS && load > loads[run + 1])
        run++;
    const float share = logf(maxf(load / loads[run], 1)) / logf(maxf(loads[run + 1] / loads[run], 1.01f));
    const factor_pair factors = {shapes->inference[run][cut], shapes->inference[run + 1][cut],
                                 minf(share, 1)};
    if (HAS_AVX2())
        infer_avx2(shapes, factors, clues, count, added);
    else
        infer(shapes, factors, clues, count, added);
}
