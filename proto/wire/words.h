/* The check that keeps NaN and infinity out of what a server sends in bulk. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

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
