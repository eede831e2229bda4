/* Disjoint sets of items. Each item links toward its set's root, which is its lowest member. */
#pragma once

#include <stdint.h>

#include "proto/base/memory.h"

/* Each item in a set of its own. The caller frees. */
static inline uint32_t *sets_new(uint32_t count)
{
    uint32_t *links = NEW(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        links[i] = i;
    return links;
}

static inline uint32_t set_root(uint32_t *links, uint32_t item)
{
    while (links[item] != item)
        item = links[item] = links[links[item]];
    return item;
}

static inline void set_join(uint32_t *links, uint32_t a, uint32_t b)
{
    a = set_root(links, a);
    b = set_root(links, b);
    links[a > b ? a : b] = a > b ? b : a;
}
