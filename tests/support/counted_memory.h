/* A game's allocator that counts what it has lent, and can fail once. */
#pragma once

#include <sough.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct counted_memory {
    atomic_long asked, held_bytes, most_bytes;
    long failing; /* the one that fails, counted from 1, or 0 */
} counted_memory;

static inline void *counted_allocate(void *context, size_t size)
{
    counted_memory *m = context;
    if (++m->asked == m->failing)
        return NULL;
    const long held_bytes = atomic_fetch_add(&m->held_bytes, (long)size) + (long)size;
    m->most_bytes = held_bytes > m->most_bytes ? held_bytes : m->most_bytes;
    return malloc(size);
}

static inline void counted_release(void *context, void *block, size_t size)
{
    ((counted_memory *)context)->held_bytes -= (long)size;
    free(block);
}

static inline sough_allocator counted_allocator(counted_memory *m)
{
    return (sough_allocator){counted_allocate, counted_release, m};
}
