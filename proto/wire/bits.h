/* Streams of bits, lowest first, and Exp-Golomb numbers in them. */
#pragma once

#include <string.h>

#include "proto/base/buffer.h"
#include "proto/wire/framing.h"

/* A zeroed one is empty. Running out of memory is left in `words.failed`. */
typedef struct bit_writer {
    buffer words;
    uint64_t pending;
    unsigned pending_count; /* under 32 between calls */
} bit_writer;

/* `count` is at most 32, and `value` fits in it. */
static inline void bits_put(bit_writer *w, uint32_t value, unsigned count)
{
    w->pending |= (uint64_t)value << w->pending_count;
    w->pending_count += count;
    if (w->pending_count < 32)
        return;
    const uint32_t word = (uint32_t)w->pending;
    if (w->words.size + sizeof word <= w->words.capacity) {
        memcpy(w->words.data + w->words.size, &word, sizeof word);
        w->words.size += sizeof word;
    } else {
        buffer_append(&w->words, &word, sizeof word);
    }
    w->pending >>= 32;
    w->pending_count -= 32;
}

/* `value` is not 0. */
static inline unsigned floor_log2(uint32_t value)
{
    return 31 - (unsigned)__builtin_clz(value);
}

/* `value` is under 2^30. Those under 2^order are cheapest. */
static inline void bits_put_number(bit_writer *w, uint32_t value, unsigned order)
{
    const uint32_t biased = value + (1u << order);
    const unsigned width = floor_log2(biased), zeros = width - order;
    bits_put(w, 1u << zeros, zeros + 1);
    bits_put(w, biased - (1u << width), width);
}

static inline void bits_append(bit_writer *w, const bit_writer *more)
{
    for (size_t at = 0; at < more->words.size; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, more->words.data + at, sizeof word);
        bits_put(w, word, 32);
    }
    bits_put(w, (uint32_t)more->pending, more->pending_count);
    w->words.failed |= more->words.failed;
}

static inline void bits_clear(bit_writer *w)
{
    w->words.size = w->pending = w->pending_count = 0;
}

/* Pads to a whole byte. Nothing more may be put until it is cleared. */
static inline bytes bits_finish(bit_writer *w)
{
    buffer_append(&w->words, &w->pending, (w->pending_count + 7) / 8);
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
