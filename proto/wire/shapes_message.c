#include "proto/wire/shapes_message.h"

#include "proto/base/heap.h"
#include "proto/wire/bits.h"
#include "proto/wire/finite_check.h"
#include "proto/wire/msgpack_write.h"

enum {
    SHAPES_CODING = 1,
    ORDER_BITS = 3,
    GROUP_ORDER = 4,
    COUNT_ORDER = 4,
};

static uint32_t zigzag(int8_t value)
{
    return (uint32_t)(value < 0 ? -2 * value - 1 : 2 * value);
}

static void write_shape(bit_writer *out, float scale, const int8_t *values, uint32_t count)
{
    uint32_t word, sum = 0;
    memcpy(&word, &scale, sizeof word);
    for (uint32_t i = 0; i < count; i++)
        sum += zigzag(values[i]);
    const unsigned order = floor_log2(sum / (count + 1) | 1);
    bits_put(out, word, 32);
    bits_put(out, order, ORDER_BITS);
    bit_cursor c = bits_open(out, 3 * (size_t)count);
    if (!c.at)
        return;
    for (uint32_t i = 0; i < count; i++) {
        const bit_code code = bits_number(zigzag(values[i]), order);
        cursor_put(&c, code.bits, code.count);
    }
    bits_close(out, c);
}

static void write_groups(bit_writer *out, const skeleton *s, const shape_basis *b)
{
    uint16_t *groups = memory_try_zeroed(s->joint_count, sizeof *groups);
    out->words.failed |= !groups;
    if (!groups)
        return;
    for (uint32_t group = 0; group < b->group_count; group++)
        for (uint32_t i = b->group_first[group]; i < b->group_first[group + 1]; i++)
            groups[b->joints[i]] = (uint16_t)group;
    for (uint32_t i = 0, last = 0; i < s->joint_count; last = groups[i++]) {
        bits_put(out, groups[i] != last, 1);
        if (groups[i] != last)
            bits_put_number(out, groups[i], GROUP_ORDER);
    }
    memory_free(groups);
}

void wire_write_shapes(buffer *out, const skeleton *s, const shape_basis *b, uint32_t set)
{
    const shape_set *shapes = &b->sets[set];
    bit_writer bits = {0};
    if (set == 0)
        write_groups(&bits, s, b);
    bits_put_number(&bits, shapes->count, COUNT_ORDER);
    const int8_t *values = shapes->values;
    for (uint32_t i = 0; i < shapes->count; values += shape_group_values(b, shapes->groups[i++])) {
        bits_put_number(&bits, shapes->groups[i], GROUP_ORDER);
        write_shape(&bits, shapes->scales[i], values, shape_group_values(b, shapes->groups[i]));
    }
    if (set == 0) {
        bits_put_number(&bits, b->trunk_shape_count, COUNT_ORDER);
        bits_put_number(&bits, b->whole.count, COUNT_ORDER);
        for (size_t i = 0; i < b->whole.count; i++)
            write_shape(&bits, b->whole.scales[i], b->whole.values + i * shapes->count, shapes->count);
    }
    const bytes written = bits_finish(&bits);
    packer p = pack_begin(out, "shapes");
    put_unsigned(&p, "coding", SHAPES_CODING);
    put_unsigned(&p, "set", set);
    put_bin(&p, "coded", written.data, written.size);
    pack_end(&p);
    out->failed |= bits.words.failed;
    buffer_free(&bits.words);
}

typedef struct reading {
    const fields *message;
    bit_reader in;
} reading;

static bool out_of_memory(const reading *r)
{
    return fields_fail(r->message, "out of memory for a model's shapes");
}

static bool is_sound(reading *r, bool is_in_range)
{
    return (is_in_range && !r->in.faulty) ||
           fields_fail(r->message, "a model's shapes are cut short or out of range");
}

static bool read_shape(reading *r, uint32_t count, float *scale, buffer *values)
{
    const uint32_t word = bits_get(&r->in, 32), order = bits_get(&r->in, ORDER_BITS);
    memcpy(scale, &word, sizeof word);
    int8_t *room = (int8_t *)buffer_extend(values, count + 1);
    if (!room)
        return out_of_memory(r);
    values->size--;
    uint32_t all_bits = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t number = bits_get_number(&r->in, order);
        all_bits |= number;
        room[i] = (int8_t)(number % 2 ? ~(number / 2) : number / 2);
    }
    return is_sound(r, all_bits <= UINT8_MAX && words_are_tame(scale, 1));
}

/* Whole shapes have `whole_width` values each. For local ones it is NULL. */
static bool read_set(reading *r, const shape_basis *b, const uint32_t *whole_width, shape_set *set)
{
    set->count = bits_get_number(&r->in, COUNT_ORDER);
    if (!is_sound(r, set->count <= (whole_width ? MOST_WHOLE_SHAPES : MOST_LOCAL_SHAPES)))
        return false;
    set->groups = memory_try_zeroed(set->count + 1, sizeof *set->groups);
    set->scales = memory_try_zeroed(set->count + 1, sizeof *set->scales);
    if (!set->groups || !set->scales)
        return out_of_memory(r);
    buffer values = {0};
    bool sound = true;
    for (uint32_t i = 0; sound && i < set->count; i++) {
        const uint32_t group = whole_width ? 0 : bits_get_number(&r->in, GROUP_ORDER);
        set->groups[i] = (uint16_t)group;
        sound = is_sound(r, group < b->group_count) &&
                read_shape(r, whole_width ? *whole_width : shape_group_values(b, group), &set->scales[i],
                           &values);
    }
    set->values = (int8_t *)values.data;
    return sound;
}

static bool read_groups(reading *r, const skeleton *s, shape_basis *b)
{
    uint16_t *groups = memory_try_zeroed(s->joint_count, sizeof *groups);
    if (!groups)
        return out_of_memory(r);
    uint32_t highest = 0;
    for (uint32_t i = 0, group = 0; i < s->joint_count; i++) {
        group = bits_get(&r->in, 1) ? bits_get_number(&r->in, GROUP_ORDER) : group;
        highest = group > highest ? group : highest;
        groups[i] = (uint16_t)group;
    }
    b->group_count = highest + 1;
    const bool listed = is_sound(r, highest < s->joint_count) &&
                        (shape_basis_list_groups(b, groups, s->joint_count) || out_of_memory(r));
    memory_free(groups);
    bool is_trunk_first = true;
    for (uint32_t i = 0; listed && i < s->level_end[0]; i++)
        is_trunk_first &= b->joints[i] < s->level_end[0];
    return listed && is_sound(r, is_trunk_first);
}

static bool read_first_set(reading *r, const skeleton *s, shape_basis *b)
{
    const shape_set *first = &b->sets[0];
    if (!read_groups(r, s, b) || !read_set(r, b, NULL, &b->sets[0]))
        return false;
    b->trunk_shape_count = bits_get_number(&r->in, COUNT_ORDER);
    bool bends_only_trunk = b->trunk_shape_count <= first->count;
    for (uint32_t i = 0; bends_only_trunk && i < b->trunk_shape_count; i++)
        bends_only_trunk = b->group_first[first->groups[i] + 1] <= s->level_end[0];
    return is_sound(r, bends_only_trunk) && read_set(r, b, &first->count, &b->whole);
}

bool wire_read_shapes(const fields *f, const skeleton *s, shape_basis *b)
{
    const uint64_t coding = field_unsigned(f, "coding", UINT32_MAX);
    if (fields_ok(f) && coding != SHAPES_CODING)
        return fields_fail(f, "a model's shapes have coding %u, and this client reads coding %d; upgrade it",
                           (unsigned)coding, SHAPES_CODING);
    const uint32_t set = (uint32_t)field_unsigned(f, "set", SHAPE_SETS - 1);
    reading r = {f, .in.from = field_bin(f, "coded", 1, WIRE_MAX_MESSAGE_BYTES)};
    if (!fields_ok(f) || set < b->set_count)
        return fields_ok(f);
    if (set > b->set_count || !s->packing)
        return fields_fail(f, "set %u of a model's shapes has come before what it builds on", set);
    if (set == 0 ? read_first_set(&r, s, b) : read_set(&r, b, NULL, &b->sets[set])) {
        b->set_count++;
        return true;
    }
    if (set == 0)
        shape_basis_free(b);
    shape_set_free(&b->sets[set]);
    return false;
}
