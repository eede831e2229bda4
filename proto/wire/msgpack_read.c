#include "proto/wire/msgpack_read.h"

#include <float.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* What one value's header announces. */
typedef struct extent {
    uint64_t body_bytes, children;
} extent;

static bool take_length(bytes *rest, size_t width, uint64_t *length)
{
    if (rest->size < width)
        return false;
    *length = 0;
    for (size_t i = 0; i < width; i++)
        *length = *length << 8 | rest->data[i];
    *rest = (bytes){rest->data + width, rest->size - width};
    return true;
}

static bool take_header(bytes *rest, extent *out)
{
    /* For the tags from 0xc0: the width of the length that follows, and the bytes that follow regardless. */
    static const uint8_t widths[32] = {[4] = 1, 2, 4, 1, 2, 4, [25] = 1, 2, 4, 2, 4, 2, 4};
    static const uint8_t fixed[32] = {[7] = 1, 1, 1, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8, 2, 3, 5, 9, 17};
    uint64_t tag, length = 0;
    if (!take_length(rest, 1, &tag) || tag == 0xc1)
        return false;
    *out = (extent){0};
    if (tag < 0x80 || tag >= 0xe0)
        return true;
    if (tag < 0xa0)
        out->children = (tag & 15) * (tag < 0x90 ? 2 : 1);
    else if (tag < 0xc0)
        out->body_bytes = tag & 31;
    else if (!take_length(rest, widths[tag - 0xc0], &length))
        return false;
    else if (tag >= 0xdc)
        out->children = length * (tag >= 0xde ? 2 : 1);
    else
        out->body_bytes = length + fixed[tag - 0xc0];
    return true;
}

/* msgpack-c reserves memory for whatever a header claims, so the claims are checked before it sees them. */
static bool check_extents(bytes rest, int most_depth, size_t *value_count, error *err)
{
    uint64_t awaited[WIRE_MAX_DEPTH + 1] = {1}, values = 1;
    for (int depth = 0; depth >= 0;) {
        if (awaited[depth] == 0) {
            depth--;
            continue;
        }
        awaited[depth]--;
        extent e;
        if (!take_header(&rest, &e) || e.body_bytes + e.children > rest.size)
            return error_set(err, "the message is cut short, or is not MessagePack");
        rest = (bytes){rest.data + e.body_bytes, rest.size - (size_t)e.body_bytes};
        if (e.children == 0)
            continue;
        values += e.children;
        if (depth == most_depth || values > WIRE_MAX_VALUES)
            return error_set(err, "the message nests deeper than %d or has over %d values", most_depth,
                             WIRE_MAX_VALUES);
        awaited[++depth] = e.children;
    }
    *value_count = (size_t)values;
    return rest.size == 0 || error_set(err, "%zu bytes follow the message's map", rest.size);
}

/* A zone of msgpack-c's own would come from malloc(). This one holds the whole message, so it never grows. */
static bool make_zone(unpacker *u, size_t value_count, msgpack_zone *zone)
{
    const size_t size = (value_count + 1) * (sizeof(wire_value) + MSGPACK_ZONE_ALIGN);
    u->room.size = 0;
    u->room.failed = false;
    *zone = (msgpack_zone){.chunk_list = {.free = size, .ptr = (char *)buffer_extend(&u->room, size)}};
    return !u->room.failed;
}

bool unpack_message(unpacker *u, bytes body, fields *out, error *err)
{
    err->text[0] = '\0';
    *out = (fields){NULL, err};
    size_t value_count = 0;
    if (!check_extents(body, u->most_depth ? u->most_depth : WIRE_MAX_DEPTH, &value_count, err))
        return false;
    msgpack_zone zone;
    if (!make_zone(u, value_count, &zone) ||
        msgpack_unpack((const char *)body.data, body.size, NULL, &zone, &u->root) != MSGPACK_UNPACK_SUCCESS)
        return error_set(err, "out of memory for a message of %zu bytes", body.size);
    out->map = &u->root;
    const wire_value *type = field(out, "type");
    return (type && type->type == MSGPACK_OBJECT_STR) ||
           error_set(err, "a message must be a map with a string \"type\"");
}

void unpacker_free(unpacker *u)
{
    buffer_free(&u->room);
    *u = (unpacker){0};
}

bool fields_fail(const fields *f, const char *format, ...)
{
    if (!fields_ok(f))
        return false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(f->err->text, sizeof f->err->text, format, arguments);
    va_end(arguments);
    return false;
}

static bool is_text(const wire_value *v, const char *text, size_t length)
{
    return v && v->type == MSGPACK_OBJECT_STR && v->via.str.size == length &&
           memcmp(v->via.str.ptr, text, length) == 0;
}

const wire_value *field(const fields *f, const char *key)
{
    if (!f->map || f->map->type != MSGPACK_OBJECT_MAP)
        return NULL;
    const size_t length = strlen(key);
    for (uint32_t i = 0; i < f->map->via.map.size; i++) {
        const msgpack_object_kv *pair = &f->map->via.map.ptr[i];
        if (is_text(&pair->key, key, length))
            return pair->val.type == MSGPACK_OBJECT_NIL ? NULL : &pair->val;
    }
    return NULL;
}

const wire_value *field_needed(const fields *f, const char *key)
{
    const wire_value *v = field(f, key);
    if (!v)
        fields_fail(f, "\"%s\" is missing", key);
    return v;
}

int value_word(const wire_value *v, const char *words)
{
    for (int index = 0; *words; index++) {
        const size_t length = strcspn(words, "|");
        if (is_text(v, words, length))
            return index;
        words += length + (words[length] == '|');
    }
    return -1;
}

static double as_number(const wire_value *v)
{
    switch (v ? v->type : MSGPACK_OBJECT_NIL) {
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        return (double)v->via.u64;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return (double)v->via.i64;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        return v->via.f64;
    default:
        return NAN;
    }
}

double value_number(const fields *f, const wire_value *v, const char *name, double low, double high)
{
    const double number = as_number(v);
    if (number >= low && number <= high)
        return number;
    if (high >= FLT_MAX && low <= -FLT_MAX)
        fields_fail(f, "\"%s\" must be a finite number", name);
    else
        fields_fail(f, "\"%s\" must be a number from %g to %g", name, low, high);
    return low;
}

uint64_t value_unsigned(const fields *f, const wire_value *v, const char *name, uint64_t high)
{
    if (v && v->type == MSGPACK_OBJECT_POSITIVE_INTEGER && v->via.u64 <= high)
        return v->via.u64;
    const double number = as_number(v);
    if (number >= 0 && number <= 0x1p53 && number == floor(number) && (uint64_t)number <= high)
        return (uint64_t)number;
    fields_fail(f, "\"%s\" must be a whole number from 0 to %llu", name, (unsigned long long)high);
    return 0;
}

bytes value_bin(const fields *f, const wire_value *v, const char *name, size_t item_size, size_t most_items)
{
    if (v && v->type == MSGPACK_OBJECT_BIN && v->via.bin.size % item_size == 0 &&
        v->via.bin.size / item_size <= most_items)
        return (bytes){(const uint8_t *)v->via.bin.ptr, v->via.bin.size};
    fields_fail(f, "\"%s\" must be bin: up to %zu items of %zu bytes", name, most_items, item_size);
    return (bytes){(const uint8_t *)"", 0};
}

msgpack_object_array value_array(const fields *f, const wire_value *v, const char *name, size_t least,
                                 size_t most)
{
    if (v && v->type == MSGPACK_OBJECT_ARRAY && v->via.array.size >= least && v->via.array.size <= most)
        return v->via.array;
    fields_fail(f, "\"%s\" must be an array of %zu to %zu items", name, least, most);
    return (msgpack_object_array){0};
}

fields value_map(const fields *f, const wire_value *v, const char *name)
{
    if (!v || v->type != MSGPACK_OBJECT_MAP)
        fields_fail(f, "\"%s\" must hold maps", name);
    return (fields){v, f->err};
}

double field_number(const fields *f, const char *key, double low, double high)
{
    return value_number(f, field_needed(f, key), key, low, high);
}

int64_t field_integer(const fields *f, const char *key, int64_t low, int64_t high)
{
    const double number = field_number(f, key, (double)low, (double)high);
    if (number != floor(number))
        fields_fail(f, "\"%s\" must be a whole number", key);
    return (int64_t)number;
}

uint64_t field_unsigned(const fields *f, const char *key, uint64_t high)
{
    return value_unsigned(f, field_needed(f, key), key, high);
}

bytes field_bin(const fields *f, const char *key, size_t item_size, size_t most_items)
{
    return value_bin(f, field_needed(f, key), key, item_size, most_items);
}

vec3 field_vector(const fields *f, const char *key)
{
    const msgpack_object_array items = value_array(f, field_needed(f, key), key, 3, 3);
    float parts[3] = {0};
    for (uint32_t i = 0; i < items.size; i++)
        parts[i] = (float)value_number(f, &items.ptr[i], key, -FLT_MAX, FLT_MAX);
    return (vec3){parts[0], parts[1], parts[2]};
}

bool field_flag(const fields *f, const char *key)
{
    const wire_value *v = field(f, key);
    if (v && v->type != MSGPACK_OBJECT_BOOLEAN)
        return fields_fail(f, "\"%s\" must be true or false", key);
    return v && v->via.boolean;
}

void field_optional_float(const fields *f, const char *key, float *out)
{
    if (field(f, key))
        *out = (float)field_number(f, key, -FLT_MAX, FLT_MAX);
}

void field_optional_text(const fields *f, const char *key, char *out, size_t size)
{
    const wire_value *v = field(f, key);
    if (!v || v->type != MSGPACK_OBJECT_STR)
        return;
    const size_t length = v->via.str.size < size ? v->via.str.size : size - 1;
    for (size_t i = 0; i < length; i++)
        out[i] = (char)((uint8_t)v->via.str.ptr[i] < ' ' ? ' ' : v->via.str.ptr[i]);
    out[length] = '\0';
}
