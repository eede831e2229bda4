/* Eight floats side by side, for sums that a compiler may not reorder by itself. */
#pragma once

#include <stdint.h>

#include "proto/base/vector_loop.h"

typedef float eight __attribute__((vector_size(32), aligned(4), may_alias));

/* `width` is a multiple of 8. */
LOOP float eights_dot(const float *a, const float *b, uint32_t width)
{
    eight s = {0};
    for (uint32_t i = 0; i < width; i += 8)
        s += *(const eight *)(a + i) * *(const eight *)(b + i);
    return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
}
