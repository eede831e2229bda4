/* Writes one length-prefixed MessagePack map. Running out of memory is left in the buffer's `failed`. */
#pragma once

#include <msgpack.h>

#include "proto/base/buffer.h"
#include "proto/base/vec.h"

typedef struct packer {
    msgpack_packer raw;
    buffer *out;
    size_t start;
    unsigned keys;
} packer;

packer pack_begin(buffer *out, const char *type);
void pack_end(packer *p);

/* To add keys to the one message that `out` holds. */
packer pack_reopen(buffer *out);

/* A key of the message itself. Its value follows, and the put_ functions below write both. */
void pack_key(packer *p, const char *key);
void pack_text(packer *p, const char *text);
void pack_bin(packer *p, const void *data, size_t size);

/* The word at `index` in a list such as "realtime|step". */
void pack_word(packer *p, const char *words, int index);

void put_flag(packer *p, const char *key, bool value);
void put_unsigned(packer *p, const char *key, uint64_t value);
void put_integer(packer *p, const char *key, int64_t value);
void put_float(packer *p, const char *key, float value);
void put_text(packer *p, const char *key, const char *text);
void put_word(packer *p, const char *key, const char *words, int index);
void put_bin(packer *p, const char *key, const void *data, size_t size);
void put_floats(packer *p, const char *key, const float *values, size_t count);
void put_vector(packer *p, const char *key, vec3 v);

/* A key whose value is an array; its `count` items follow. */
void put_array(packer *p, const char *key, size_t count);

/* Opens a map inside the message, for `keys` of the put_ functions. It needs no end. */
packer pack_map(const packer *p, size_t keys);
