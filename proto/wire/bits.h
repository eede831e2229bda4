/* Streams of bits, lowest first, and Exp-Golomb numbers in them. */
#pragma once

#include <string.h>

#include "proto/base/buffer.h"
#include "proto/wire/framing.h"

/* A zeroed one is empty. Running out of memory is left in `words.failed`. */
typedef struct bit_writer {
    buffer words;
    uint64_t pending;
    unsigned pending_count; /* under 8 between calls */
} bit_writer;

/* A writer's place, for a loop that has made room first and so keeps it in registers. */
typedef struct bit_cursor {
    uint8_t *at;
    uint64_t pending;
    unsigned pending_count;
} bit_cursor;

/* `at` is NULL if out of memory. */
static inline bit_cursor bits_open(bit_writer *w, size_t most_bytes)
{
    const size_t size = w->words.size, room = most_bytes + sizeof w->pending;
    if (size + room > w->words.capacity && !buffer_extend(&w->words, room))
        return (bit_cursor){0};
    w->words.size = size;
    return (bit_cursor){w->words.data + size, w->pending, w->pending_count};
}

static inline void bits_close(bit_writer *w, bit_cursor c)
{
    w->words.size = (size_t)(c.at - w->words.data);
    w->pending = c.pending;
    w->pending_count = c.pending_count;
}

/* `count` is at most 56, and `value` fits in it. */
static inline void cursor_put(bit_cursor *c, uint64_t value, unsigned count)
{
    c->pending |= value << c->pending_count;
    count += c->pending_count;
    memcpy(c->at, &c->pending, sizeof c->pending);
    c->at += count / 8;
    c->pending >>= count & ~7u;
    c->pending_count = count % 8;
}

static inline void bits_put(bit_writer *w, uint64_t value, unsigned count)
{
    bit_cursor c = bits_open(w, sizeof value);
    if (!c.at)
        return;
    cursor_put(&c, value, count);
    bits_close(w, c);
}

/* `value` is not 0. */
static inline unsigned floor_log2(uint32_t value)
{
    return 31 - (unsigned)__builtin_clz(value);
}

typedef struct bit_code {
    uint64_t bits;
    unsigned count;
} bit_code;

/* `value` is under 2^27. Those under 2^order are cheapest. */
static inline bit_code bits_number(uint32_t value, unsigned order)
{
    const uint32_t biased = value + (1u << order);
    const unsigned width = floor_log2(biased), zeros = width - order;
    return (bit_code){(2 * (uint64_t)(biased - (1u << width)) + 1) << zeros, zeros + 1 + width};
}

static inline void bits_put_number(bit_writer *w, uint32_t value, unsigned order)
{
    const bit_code code = bits_number(value, order);
    bits_put(w, code.bits, code.count);
}

/* Eight bytes can be read from any of `more`'s. */
static inline void bits_append(bit_writer *w, const uint8_t *more, size_t count)
{
    bit_cursor c = bits_open(w, count / 8 + 1);
    if (!c.at)
        return;
    for (; count > 0; more += 7) {
        const unsigned taken = count < 56 ? (unsigned)count : 56;
        uint64_t word;
        memcpy(&word, more, sizeof word);
        cursor_put(&c, word & ((UINT64_C(1) << taken) - 1), taken);
        count -= taken;
    }
    bits_close(w, c);
}

static inline void bits_clear(bit_writer *w)
{
    w->words.size = w->pending = w->pending_count = 0;
}

/* Pads to a whole byte, and returns all that has been put. */
static inline bytes bits_finish(bit_writer *w)
{
    bits_put(w, 0, (8 - w->pending_count) % 8);
    return (bytes){w->words.data, w->words.size};
}

/* Past the end it reads zeros and is `faulty`, so a decoder checks once for each thing that it reads. */
typedef struct bit_reader {
    bytes from;
    size_t position;
    bool faulty;
} bit_reader;

/* At least the next 57 bits. */
static inline uint64_t bits_peek(const bit_reader *r)
{
    const size_t at = r->position / 8;
    uint64_t window = 0;
    if (at + sizeof window <= r->from.size)
        memcpy(&window, r->from.data + at, sizeof window);
    else if (at < r->from.size)
        memcpy(&window, r->from.data + at, r->from.size - at);
    return window >> r->position % 8;
}

static inline uint32_t bits_get(bit_reader *r, unsigned count)
{
    const uint64_t window = bits_peek(r);
    r->position += count;
    r->faulty |= r->position > 8 * r->from.size;
    return (uint32_t)(window & ((UINT64_C(1) << count) - 1));
}

static inline uint32_t bits_get_number(bit_reader *r, unsigned order)
{
    const unsigned zeros = (unsigned)__builtin_ctzll(bits_peek(r) | UINT64_C(1) << 31), width = zeros + order;
    if (width > 30) {
        r->faulty = true;
        return 0;
    }
    r->position += zeros + 1;
    return bits_get(r, width) + (1u << width) - (1u << order);
}
