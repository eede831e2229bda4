/* Finds a model's shapes from its training runs. Each next local shape is of whichever group has most motion
 * left. */
#include <string.h>

#include "sim/shapes/components.h"
#include "sim/shapes/groups.h"
#include "sim/shapes/training.h"

enum {
    JOINTS_A_FIRST_SHAPE = 5, /* each later set doubles the number */
    LEAST_FIRST_SHAPES = 32,
    MOST_TRUNK_SHAPES = 16,
    FINEST = INT8_MAX,
};

/* A shape of less weight needs fewer bits. These are the largest numbers in each set. */
static const int LARGEST[SHAPE_SETS] = {31, 15, 7, 7};

/* As shares of the RMS motion above the trunk: what the trunk's own shapes may leave, and all the sets. */
#define TRUNK_SHARE_LEFT 0.04f
#define SHARE_LEFT 0.05f

typedef struct fit {
    model_shapes *shapes;
    components *groups;
    LIST(shape_reader) readers;
    LIST(int16_t) reader_values;
    LIST(int8_t) values; /* of the set that is being filled */
    float *reader;
} fit;

static components open_group(const model_shapes *shapes, const training_run *runs, uint32_t group)
{
    const shape_group *g = &shapes->groups[group];
    const matrix covariance = matrix_new(g->width, g->width);
    const matrix samples = matrix_new(TRAINING_SAMPLES / 2, g->width); /* so many stay in the nearest cache */
    for (const training_run *run = runs; run < runs + TRAINING_WINDS; run++)
        for (const shape_pose *first = run->whole; first < run->whole + TRAINING_SAMPLES;
             first += samples.count) {
            for (uint32_t row = 0; row < samples.count; row++)
                for (uint32_t i = 0; i < g->width; i++)
                    matrix_row(samples, row)[i] = first[row].unit_m * (float)first[row].values[g->first + i];
            rows_add_products(samples, run->weight, covariance);
        }
    matrix_mirror_lower_half(covariance);
    memory_free(samples.values);
    return components_open(covariance, shapes_tip_metric(shapes, group),
                           shape_group_values(&shapes->basis, group));
}

static float variance_left(const fit *f, uint32_t first_group, uint32_t end_group)
{
    float sum = 0;
    for (uint32_t group = first_group; group < end_group; group++)
        sum += f->groups[group].variance_left;
    return sum;
}

static void add_reader(fit *f, uint32_t group)
{
    const shape_group *g = &f->shapes->groups[group];
    const float scale = sqrtf(rows_dot(f->reader, f->reader, g->width)) / ROUNDED_LENGTH + 1e-30f;
    int16_t *row = LIST_RESERVE(f->reader_values, f->reader_values.count + g->width) + f->reader_values.count;
    for (uint32_t i = 0; i < g->width; i++)
        row[i] = (int16_t)(f->reader[i] / scale + copysignf(0.5f, f->reader[i]));
    LIST_PUSH(f->readers, (shape_reader){group, (uint32_t)f->reader_values.count, scale});
    f->reader_values.count += g->width;
}

/* From among the first groups. Returns false if they have none left. */
static bool add_shape(fit *f, shape_set *set, uint32_t group_count, int largest)
{
    uint32_t best = 0;
    for (uint32_t group = 1; group < group_count; group++)
        best = f->groups[group].next_variance > f->groups[best].next_variance ? group : best;
    if (!components_remain(&f->groups[best]))
        return false;
    int8_t *values =
        LIST_RESERVE(f->values, f->values.count + f->shapes->groups[best].width) + f->values.count;
    set->groups[set->count] = (uint16_t)best;
    set->scales[set->count++] = components_take(&f->groups[best], largest, values, f->reader);
    f->values.count += shape_group_values(&f->shapes->basis, best);
    add_reader(f, best);
    return true;
}

static void fit_local_shapes(fit *f)
{
    shape_basis *b = &f->shapes->basis;
    const uint32_t trunks = f->shapes->trunk_group_count, joints = f->shapes->model->skeleton.joint_count;
    const float crown = variance_left(f, trunks, b->group_count);
    uint32_t most = joints / JOINTS_A_FIRST_SHAPE + LEAST_FIRST_SHAPES;
    for (bool has_more = true; has_more && b->set_count < SHAPE_SETS; most = (uint32_t)f->readers.count) {
        shape_set *set = &b->sets[b->set_count];
        *set = (shape_set){0, NEW(uint16_t, most), .scales = NEW(float, most)};
        f->values.count = 0;
        while (
            b->set_count == 0 && set->count < MOST_TRUNK_SHAPES &&
            (set->count == 0 || variance_left(f, 0, trunks) > TRUNK_SHARE_LEFT * TRUNK_SHARE_LEFT * crown) &&
            add_shape(f, set, trunks, FINEST)) {
        }
        b->trunk_shape_count = b->set_count == 0 ? set->count : b->trunk_shape_count;
        while (set->count < most && has_more)
            has_more = add_shape(f, set, b->group_count, LARGEST[b->set_count]) &&
                       variance_left(f, 0, b->group_count) > SHARE_LEFT * SHARE_LEFT * crown;
        set->values = f->values.count ? memory_copy(f->values.items, f->values.count, 1) : NULL;
        b->set_count++;
    }
}

void shapes_note_leading(model_shapes *shapes)
{
    const shape_basis *b = &shapes->basis;
    for (uint32_t shape = 0; shape < b->sets[0].count; shape++) {
        const uint32_t group = b->sets[0].groups[shape];
        /* A tree that is sent only its trunk has no other weights to infer from. */
        if (group < shapes->trunk_group_count && shape >= b->trunk_shape_count)
            continue;
        int32_t *leading = shapes->groups[group].leading;
        int rank = 0;
        while (rank < LEADING_SHAPES && leading[rank] >= 0)
            rank++;
        if (rank < LEADING_SHAPES)
            leading[rank] = (int32_t)shape;
    }
}

void shapes_widen_whole(model_shapes *shapes)
{
    const shape_set *whole = &shapes->basis.whole;
    const size_t count = shapes->basis.sets[0].count;
    shapes->whole_shapes = matrix_new(MOST_WHOLE_SHAPES, row_width((uint32_t)count + 1));
    for (size_t shape = 0; shape < whole->count; shape++)
        for (size_t i = 0; i < count; i++)
            matrix_row(shapes->whole_shapes, shape)[i] =
                whole->scales[shape] * (float)whole->values[shape * count + i];
}

static void project_whole_poses(const model_shapes *shapes, training_run *run)
{
    const uint32_t count = shapes->basis.sets[0].count;
    run->whole_weights = matrix_new(TRAINING_SAMPLES, row_width(count + 1));
    for (uint32_t i = 0; i < TRAINING_SAMPLES; i++)
        shapes_project(shapes, &run->whole[i], count, matrix_row(run->whole_weights, i));
}

static void fit_whole_shapes(model_shapes *shapes, const training_run *runs)
{
    const uint32_t count = shapes->basis.sets[0].count, width = runs->whole_weights.width;
    const matrix covariance = matrix_new(width, width);
    for (const training_run *run = runs; run < runs + TRAINING_WINDS; run++)
        rows_add_products(run->whole_weights, run->weight, covariance);
    matrix_mirror_lower_half(covariance);
    float *reader = NEW(float, width);
    components c =
        components_open(covariance, (matrix){0}, count < MOST_WHOLE_SHAPES ? count : MOST_WHOLE_SHAPES);
    shape_set *whole = &shapes->basis.whole;
    *whole =
        (shape_set){.scales = NEW(float, MOST_WHOLE_SHAPES), NEW(int8_t, (size_t)MOST_WHOLE_SHAPES * width)};
    shapes->whole_readers = matrix_new(count, MOST_WHOLE_SHAPES);
    for (; components_remain(&c); whole->count++) {
        int8_t *values = whole->values + (size_t)whole->count * count;
        whole->scales[whole->count] = components_take(&c, FINEST, values, reader);
        for (uint32_t i = 0; i < count; i++)
            matrix_row(shapes->whole_readers, i)[whole->count] = reader[i];
    }
    shapes_widen_whole(shapes);
    components_close(&c);
    memory_free(reader);
}

void shapes_fit_basis(model_shapes *shapes, training_run runs[TRAINING_WINDS])
{
    const uint32_t group_count = shapes->basis.group_count;
    fit f = {shapes, NEW(components, group_count), .reader = NEW(float, shapes->width)};
    for (uint32_t group = 0; group < group_count; group++)
        f.groups[group] = open_group(shapes, runs, group);
    fit_local_shapes(&f);
    shapes_note_leading(shapes);
    for (uint32_t group = 0; group < group_count; group++)
        components_close(&f.groups[group]);
    shapes->readers = f.readers.items;
    shapes->reader_values = f.reader_values.items;
    FREE_ALL(f.groups, f.reader, f.values.items);
    for (int i = 0; i < TRAINING_WINDS; i++)
        project_whole_poses(shapes, &runs[i]);
    fit_whole_shapes(shapes, runs);
}
