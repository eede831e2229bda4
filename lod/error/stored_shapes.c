#include "lod/error/stored_shapes.h"

#include <string.h>

#include "sim/shapes/training.h"

#define LARGEST_FACTOR 1e6f

static size_t value_count(const shape_basis *b, const shape_set *set)
{
    size_t count = 0;
    for (uint32_t i = 0; i < set->count; i++)
        count += shape_group_values(b, set->groups[i]);
    return count;
}

static void put_matrix(packer *p, const char *key, matrix m)
{
    PUT_TABLE(p, key, m.values, (size_t)m.count * m.width);
}

static void put_readers(packer *p, const model_shapes *shapes)
{
    const uint32_t count = shape_local_count(&shapes->basis, shape_top_tier(&shapes->basis));
    float *scales = NEW(float, count);
    size_t values = 0;
    for (uint32_t i = 0; i < count; i++) {
        scales[i] = shapes->readers[i].scale;
        values += shapes->groups[shapes->readers[i].group].width;
    }
    PUT_TABLE(p, "reader_scales", scales, count);
    PUT_TABLE(p, "reader_values", shapes->reader_values, values);
    memory_free(scales);
}

void stored_shapes_put(packer *p, const model_shapes *shapes)
{
    const shape_basis *b = &shapes->basis;
    PUT_TABLE(p, "joints", b->joints, shapes->model->skeleton.joint_count);
    put_unsigned(p, "trunk_shapes", b->trunk_shape_count);
    put_array(p, "sets", b->set_count);
    for (const shape_set *set = b->sets; set < b->sets + b->set_count; set++) {
        packer item = pack_map(p, 3);
        PUT_TABLE(&item, "groups", set->groups, set->count);
        PUT_TABLE(&item, "scales", set->scales, set->count);
        PUT_TABLE(&item, "values", set->values, value_count(b, set));
    }
    put_readers(p, shapes);
    PUT_TABLE(p, "whole_scales", b->whole.scales, b->whole.count);
    PUT_TABLE(p, "whole_values", b->whole.values, (size_t)b->whole.count * b->sets[0].count);
    put_matrix(p, "whole_readers", shapes->whole_readers);
    PUT_TABLE(p, "loads", shapes->loads_m2_s2, TRAINING_WINDS);
    const int cuts = inferred_cut_count(shapes->model);
    put_array(p, "inference", (size_t)cuts * TRAINING_WINDS);
    for (int i = 0; i < cuts * TRAINING_WINDS; i++) {
        packer item = pack_map(p, 1);
        put_matrix(&item, "factors", shapes->inference[i / cuts][i % cuts]);
    }
}

static bool read_factors(const fields *f, const char *key, float *out, size_t count)
{
    return table_read_floats(f, key, out, count * sizeof *out, -LARGEST_FACTOR, LARGEST_FACTOR);
}

static bool read_matrix(const fields *f, const char *key, matrix m)
{
    return read_factors(f, key, m.values, (size_t)m.count * m.width);
}

static bool read_set(const fields *f, const shape_basis *b, shape_set *set)
{
    set->groups = table_copy(f, "groups", sizeof *set->groups, MOST_LOCAL_SHAPES, &set->count);
    for (uint32_t i = 0; i < set->count; i++)
        if (set->groups[i] >= b->group_count)
            return false;
    set->scales = NEW(float, set->count);
    set->values = NEW(int8_t, value_count(b, set));
    return read_factors(f, "scales", set->scales, set->count) &&
           table_read(f, "values", set->values, value_count(b, set));
}

static bool read_sets(const fields *f, model_shapes *shapes)
{
    shape_basis *b = &shapes->basis;
    const bytes joints = field_bin(f, "joints", sizeof *b->joints, SKELETON_MAX_JOINTS);
    bool fits = joints.size == shapes->model->skeleton.joint_count * sizeof *b->joints &&
                memcmp(joints.data, b->joints, joints.size) == 0;
    const msgpack_object_array sets = value_array(f, field_needed(f, "sets"), "sets", 1, SHAPE_SETS);
    while (fits && b->set_count < sets.size) {
        const fields item = value_map(f, &sets.ptr[b->set_count], "sets");
        fits = read_set(&item, b, &b->sets[b->set_count++]);
    }
    b->trunk_shape_count = (uint32_t)field_unsigned(f, "trunk_shapes", b->sets[0].count);
    for (uint32_t i = 0; fits && i < b->trunk_shape_count; i++)
        fits = b->sets[0].groups[i] < shapes->trunk_group_count;
    return fits && fields_ok(f);
}

/* Its product with a pose must fit in 32 bits. */
static bool reader_is_short(const int16_t *row, uint32_t width)
{
    int64_t squares = 0;
    for (uint32_t i = 0; i < width; i++)
        squares += row[i] * row[i];
    return (float)squares < 1.1f * ROUNDED_LENGTH * ROUNDED_LENGTH;
}

static bool read_readers(const fields *f, model_shapes *shapes)
{
    const shape_basis *b = &shapes->basis;
    const uint32_t count = shape_local_count(b, shape_top_tier(b));
    float *scales = NEW(float, count);
    bool fits = read_factors(f, "reader_scales", scales, count);
    shapes->readers = NEW(shape_reader, count);
    uint32_t shape = 0, values = 0;
    for (const shape_set *set = b->sets; set < b->sets + b->set_count; set++)
        for (uint32_t i = 0; i < set->count; i++, shape++) {
            shapes->readers[shape] = (shape_reader){set->groups[i], values, scales[shape]};
            values += shapes->groups[set->groups[i]].width;
        }
    memory_free(scales);
    shapes->reader_values = NEW(int16_t, values);
    fits = fits && table_read(f, "reader_values", shapes->reader_values, values * sizeof(int16_t));
    for (const shape_reader *r = shapes->readers; fits && r < shapes->readers + count; r++)
        fits = reader_is_short(shapes->reader_values + r->first_value, shapes->groups[r->group].width);
    return fits;
}

static bool read_whole_shapes(const fields *f, model_shapes *shapes)
{
    shape_set *whole = &shapes->basis.whole;
    const uint32_t count = shapes->basis.sets[0].count;
    whole->scales = table_copy(f, "whole_scales", sizeof(float), MOST_WHOLE_SHAPES, &whole->count);
    whole->values = NEW(int8_t, (size_t)whole->count * count);
    shapes->whole_readers = matrix_new(count, MOST_WHOLE_SHAPES);
    return read_factors(f, "whole_scales", whole->scales, whole->count) &&
           table_read(f, "whole_values", whole->values, (size_t)whole->count * count) &&
           read_matrix(f, "whole_readers", shapes->whole_readers);
}

static bool read_inference(const fields *f, model_shapes *shapes)
{
    const int cuts = inferred_cut_count(shapes->model);
    const size_t count = (size_t)cuts * TRAINING_WINDS;
    const msgpack_object_array all = value_array(f, field_needed(f, "inference"), "inference", count, count);
    for (int i = 0; i < (int)all.size && fields_ok(f); i++) {
        const fields item = value_map(f, &all.ptr[i], "inference");
        const uint32_t rows = shape_local_count(&shapes->basis, i % cuts > 0 ? TIER_FIRST_SET : TIER_TRUNK);
        read_matrix(&item, "factors", shapes->inference[i / cuts][i % cuts] = matrix_new(rows, CLUES));
    }
    return table_read_floats(f, "loads", shapes->loads_m2_s2, sizeof shapes->loads_m2_s2, 1e-6f,
                             LARGEST_FACTOR);
}

model_shapes *stored_shapes_read(const fields *f, const tree_model *model)
{
    model_shapes *shapes = model_shapes_begin(model);
    if (shapes && read_sets(f, shapes) && read_readers(f, shapes) && read_whole_shapes(f, shapes) &&
        read_inference(f, shapes)) {
        shapes_note_leading(shapes);
        shapes_widen_whole(shapes);
        return shapes;
    }
    model_shapes_release(shapes);
    return NULL;
}
