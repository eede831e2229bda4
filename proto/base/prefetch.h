/* Asking for memory before it is needed. Between two frames a game pushes the SDK's data out of the cache,
 * and the processor's own prefetching starts afresh at every page. */
#pragma once

#include <stddef.h>

enum {
    PREFETCH_LINE_BYTES = 64,
    PREFETCH_AHEAD_BYTES = 2048,
};

static inline __attribute__((always_inline)) void prefetch_all(const void *start, size_t size)
{
    for (size_t offset = 0; offset < size; offset += PREFETCH_LINE_BYTES)
        __builtin_prefetch((const char *)start + offset, 0, 2);
}

/* For a loop that has reached `at`. A prefetch past the end of an array does no harm. */
static inline __attribute__((always_inline)) void prefetch_ahead(const void *at)
{
    __builtin_prefetch((const char *)at + PREFETCH_AHEAD_BYTES, 0, 2);
}
