#include "proto/wire/msgpack_write.h"

#include <string.h>

#include "proto/wire/finite_check.h"

static int append(void *out, const char *data, size_t size)
{
    buffer_append(out, data, size);
    return 0;
}

packer pack_begin(buffer *out, const char *type)
{
    /* The length and the count of a map 16 are filled in at the end. */
    static const uint8_t header[] = {0, 0, 0, 0, 0xde, 0, 0};
    packer p = {.out = out, .start = out->size};
    msgpack_packer_init(&p.raw, out, append);
    buffer_append(out, header, sizeof header);
    put_text(&p, "type", type);
    return p;
}

packer pack_reopen(buffer *out)
{
    packer p = {.out = out};
    msgpack_packer_init(&p.raw, out, append);
    if (!out->failed)
        p.keys = (unsigned)out->data[WIRE_PREFIX_BYTES + 1] << 8 | out->data[WIRE_PREFIX_BYTES + 2];
    return p;
}

void pack_end(packer *p)
{
    if (p->out->failed)
        return;
    uint8_t *header = p->out->data + p->start;
    const size_t size = p->out->size - p->start - WIRE_PREFIX_BYTES;
    for (int i = 0; i < WIRE_PREFIX_BYTES; i++)
        header[i] = (uint8_t)(size >> (24 - 8 * i));
    header[WIRE_PREFIX_BYTES + 1] = (uint8_t)(p->keys >> 8);
    header[WIRE_PREFIX_BYTES + 2] = (uint8_t)p->keys;
}

packer pack_map(const packer *p, size_t keys)
{
    packer inner = *p;
    msgpack_pack_map(&inner.raw, keys);
    return inner;
}

void pack_key(packer *p, const char *key)
{
    p->keys++;
    pack_text(p, key);
}

void pack_text(packer *p, const char *text)
{
    msgpack_pack_str_with_body(&p->raw, text, strlen(text));
}

void pack_bin(packer *p, const void *data, size_t size)
{
    msgpack_pack_bin_with_body(&p->raw, data, size);
}

void pack_word(packer *p, const char *words, int index)
{
    const bytes word = word_at(words, index);
    msgpack_pack_str_with_body(&p->raw, word.data, word.size);
}

void put_flag(packer *p, const char *key, bool value)
{
    pack_key(p, key);
    (value ? msgpack_pack_true : msgpack_pack_false)(&p->raw);
}

void put_unsigned(packer *p, const char *key, uint64_t value)
{
    pack_key(p, key);
    msgpack_pack_uint64(&p->raw, value);
}

void put_integer(packer *p, const char *key, int64_t value)
{
    pack_key(p, key);
    msgpack_pack_int64(&p->raw, value);
}

void put_float(packer *p, const char *key, float value)
{
    pack_key(p, key);
    msgpack_pack_float(&p->raw, value);
}

void put_text(packer *p, const char *key, const char *text)
{
    pack_key(p, key);
    pack_text(p, text);
}

void put_word(packer *p, const char *key, const char *words, int index)
{
    pack_key(p, key);
    pack_word(p, words, index);
}

void put_bin(packer *p, const char *key, const void *data, size_t size)
{
    pack_key(p, key);
    pack_bin(p, data, size);
}

void put_array(packer *p, const char *key, size_t count)
{
    pack_key(p, key);
    msgpack_pack_array(&p->raw, count);
}

void put_floats(packer *p, const char *key, const float *values, size_t count)
{
    put_array(p, key, count);
    for (size_t i = 0; i < count; i++)
        msgpack_pack_float(&p->raw, values[i]);
}

void put_vector(packer *p, const char *key, vec3 v)
{
    put_floats(p, key, (const float[]){v.x, v.y, v.z}, 3);
}
