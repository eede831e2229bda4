/* The check that keeps NaN and infinity out of what a server sends in bulk. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "proto/wire/framing.h"

/* Whether `count` floats are each under 2^30, so that their squares are finite too. Branch-free for speed. */
static inline bool words_are_tame(const void *floats, size_t count)
{
    uint32_t carries = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, (const uint8_t *)floats + 4 * i, 4);
        carries |= (bits & 0x7fffffffu) + (0x80000000u - ((127u + 30u) << 23));
    }
    return !(carries >> 31);
}

/* Whether the floats from `member` to the end of a struct are tame. */
#define TAIL_IS_TAME(type, item, member)                                                                     \
    words_are_tame((const uint8_t *)(item) + offsetof(type, member),                                         \
                   (sizeof(type) - offsetof(type, member)) / sizeof(float))

/* Copies items into a block, and moves past them. */
static inline void *place_at(uint8_t **room, bytes items)
{
    void *start = *room;
    *room += items.size;
    return items.size ? memcpy(start, items.data, items.size) : start;
}

/* The word at `index` in a list such as "realtime|step". */
static inline bytes word_at(const char *words, int index)
{
    for (; index > 0 && strchr(words, '|'); index--)
        words = strchr(words, '|') + 1;
    return (bytes){(const uint8_t *)words, strcspn(words, "|")};
}
