/* Reads one MessagePack map from bytes that nobody vouches for. */
#pragma once

#include <msgpack.h>

#include "proto/base/buffer.h"
#include "proto/base/error.h"
#include "proto/base/vec.h"
#include "proto/wire/framing.h"

enum {
    WIRE_MAX_DEPTH = 16,
    WIRE_MAX_VALUES = 4 << 20,
};

typedef msgpack_object wire_value;

/* A zeroed one is ready. Its memory is reused from one message to the next. */
typedef struct unpacker {
    buffer room;
    wire_value root;
    int most_depth; /* or 0 for WIRE_MAX_DEPTH, which it may not exceed */
} unpacker;

/* Reads the keys of one map. The first fault is kept in `err`, and later calls return harmless values, so a
 * decoder checks fields_ok() once. */
typedef struct fields {
    const wire_value *map;
    error *err;
} fields;

/* `body` must be exactly one map with a string `type`. `out` is good while `body` is, until the next call. */
bool unpack_message(unpacker *u, bytes body, fields *out, error *err);
void unpacker_free(unpacker *u);

static inline bool fields_ok(const fields *f)
{
    return f->err->text[0] == '\0';
}

/* Records a fault unless there is one already. Returns false. */
bool fields_fail(const fields *f, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* NULL if the key is absent or nil. field_needed() makes that a fault. */
const wire_value *field(const fields *f, const char *key);
const wire_value *field_needed(const fields *f, const char *key);

/* The index of a string in a list such as "realtime|step", or -1. */
int value_word(const wire_value *v, const char *words);

/* `name` is for the message. A NULL value is a fault. */
double value_number(const fields *f, const wire_value *v, const char *name, double low, double high);
uint64_t value_unsigned(const fields *f, const wire_value *v, const char *name, uint64_t high);
bytes value_bin(const fields *f, const wire_value *v, const char *name, size_t item_size, size_t most_items);
msgpack_object_array value_array(const fields *f, const wire_value *v, const char *name, size_t least,
                                 size_t most);
fields value_map(const fields *f, const wire_value *v, const char *name);

/* These keys are needed. */
double field_number(const fields *f, const char *key, double low, double high);
int64_t field_integer(const fields *f, const char *key, int64_t low, int64_t high);
uint64_t field_unsigned(const fields *f, const char *key, uint64_t high);
bytes field_bin(const fields *f, const char *key, size_t item_size, size_t most_items);
vec3 field_vector(const fields *f, const char *key);

/* False if absent. */
bool field_flag(const fields *f, const char *key);

/* These leave `*out` alone if the key is absent. Text is cut to fit, and control characters become spaces. */
void field_optional_float(const fields *f, const char *key, float *out);
void field_optional_text(const fields *f, const char *key, char *out, size_t size);
