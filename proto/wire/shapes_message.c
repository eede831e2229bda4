#include "proto/wire/shapes_message.h"

#include <stdlib.h>
#include <zstd.h>

#include "proto/wire/finite_check.h"
#include "proto/wire/msgpack_write.h"

enum {
    MOST_EXPANDED_BYTES = 16 << 20
};

static size_t value_count(const shape_basis *b, const shape_set *set)
{
    size_t count = 0;
    for (uint32_t i = 0; i < set->count; i++)
        count += shape_group_values(b, set->groups[i]);
    return count;
}

static void put_squeezed(packer *p, const char *key, const void *data, size_t size)
{
    const size_t capacity = ZSTD_compressBound(size);
    void *room = malloc(capacity);
    const size_t squeezed = room ? ZSTD_compress(room, capacity, data, size, 1) : 0;
    p->out->failed |= !room || ZSTD_isError(squeezed);
    if (!p->out->failed)
        put_bin(p, key, room, squeezed);
    free(room);
}

static void put_first_set(packer *p, const skeleton *s, const shape_basis *b)
{
    uint16_t *groups = malloc(s->joint_count * sizeof *groups);
    p->out->failed |= !groups;
    if (!groups)
        return;
    for (uint32_t group = 0; group < b->group_count; group++)
        for (uint32_t i = b->group_first[group]; i < b->group_first[group + 1]; i++)
            groups[b->joints[i]] = (uint16_t)group;
    put_squeezed(p, "joint_groups", groups, s->joint_count * sizeof *groups);
    put_unsigned(p, "trunk_shapes", b->trunk_shape_count);
    put_bin(p, "whole_scales", b->whole.scales, b->whole.count * sizeof(float));
    put_squeezed(p, "whole_values", b->whole.values, (size_t)b->whole.count * b->sets[0].count);
    free(groups);
}

void wire_write_shapes(buffer *out, const skeleton *s, const shape_basis *b, uint32_t set)
{
    const shape_set *shapes = &b->sets[set];
    packer p = pack_begin(out, "shapes");
    put_unsigned(&p, "set", set);
    if (set == 0)
        put_first_set(&p, s, b);
    put_squeezed(&p, "groups", shapes->groups, shapes->count * sizeof *shapes->groups);
    put_bin(&p, "scales", shapes->scales, shapes->count * sizeof *shapes->scales);
    put_squeezed(&p, "values", shapes->values, value_count(b, shapes));
    pack_end(&p);
}

/* Exactly `size` bytes, or NULL with a fault. */
static void *expanded(const fields *f, const char *key, size_t size)
{
    const bytes squeezed = field_bin(f, key, 1, WIRE_MAX_MESSAGE_BYTES);
    if (size > MOST_EXPANDED_BYTES)
        fields_fail(f, "a set of shapes may hold at most %d values", MOST_EXPANDED_BYTES);
    void *room = fields_ok(f) ? calloc(size + 1, 1) : NULL;
    if (!room)
        fields_fail(f, "out of memory for a model's shapes");
    else if (ZSTD_decompress(room, size, squeezed.data, squeezed.size) != size)
        fields_fail(f, "\"%s\" of a model's shapes must expand to %zu bytes", key, size);
    if (fields_ok(f))
        return room;
    free(room);
    return NULL;
}

static bool read_scales(const fields *f, const char *key, size_t most, shape_set *set)
{
    const bytes scales = field_bin(f, key, sizeof(float), most);
    set->count = (uint32_t)(scales.size / sizeof(float));
    if (!(set->scales = calloc(set->count + 1, sizeof(float))))
        return fields_fail(f, "out of memory for a model's shapes");
    if (set->count)
        memcpy(set->scales, scales.data, scales.size);
    return words_are_tame(set->scales, set->count) ? fields_ok(f) : fields_fail(f, "a shape's scale is not finite");
}

static bool read_groups(const fields *f, const skeleton *s, shape_basis *b)
{
    uint16_t *groups = expanded(f, "joint_groups", s->joint_count * sizeof *groups);
    if (!groups)
        return false;
    for (uint32_t i = 0; i < s->joint_count; i++)
        b->group_count = groups[i] >= b->group_count ? groups[i] + 1u : b->group_count;
    const bool listed = shape_basis_list_groups(b, groups, s->joint_count);
    free(groups);
    if (!listed)
        return fields_fail(f, "out of memory for a model's shapes");
    for (uint32_t i = 0; i < s->level_end[0]; i++)
        if (b->joints[i] >= s->level_end[0])
            return fields_fail(f, "the groups of a model's trunk must come before all others");
    return true;
}

static bool read_set(const fields *f, const shape_basis *b, shape_set *set)
{
    if (!read_scales(f, "scales", MOST_LOCAL_SHAPES, set) ||
        !(set->groups = expanded(f, "groups", set->count * sizeof *set->groups)))
        return false;
    for (uint32_t i = 0; i < set->count; i++)
        if (set->groups[i] >= b->group_count)
            return fields_fail(f, "shape %u is of a group that its model lacks", i);
    return (set->values = expanded(f, "values", value_count(b, set)));
}

static bool read_first_set(const fields *f, const skeleton *s, shape_basis *b)
{
    const shape_set *first = &b->sets[0];
    if (!read_groups(f, s, b) || !read_set(f, b, &b->sets[0]) ||
        !read_scales(f, "whole_scales", MOST_WHOLE_SHAPES, &b->whole))
        return false;
    b->whole.values = expanded(f, "whole_values", (size_t)b->whole.count * first->count);
    b->trunk_shape_count = (uint32_t)field_unsigned(f, "trunk_shapes", first->count);
    for (uint32_t i = 0; fields_ok(f) && i < b->trunk_shape_count; i++)
        if (b->group_first[first->groups[i] + 1] > s->level_end[0])
            fields_fail(f, "trunk shape %u bends more than the trunk", i);
    return fields_ok(f);
}

bool wire_read_shapes(const fields *f, const skeleton *s, shape_basis *b)
{
    const uint32_t set = (uint32_t)field_unsigned(f, "set", SHAPE_SETS - 1);
    if (!fields_ok(f) || set < b->set_count)
        return fields_ok(f);
    if (set > b->set_count || !s->packing)
        return fields_fail(f, "set %u of a model's shapes has come before what it builds on", set);
    if (set == 0 ? read_first_set(f, s, b) : read_set(f, b, &b->sets[set])) {
        b->set_count++;
        return true;
    }
    if (set == 0)
        shape_basis_free(b);
    shape_set_free(&b->sets[set]);
    return false;
}
