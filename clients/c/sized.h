/* The public structs that begin with `size`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A caller built against another version has a struct of another size. These copy the members that both know,
 * and fail if its `size` was left unset. */
static inline bool sized_copy(void *to, const void *from, uint32_t callers_size, size_t our_size)
{
    const size_t shared = callers_size < our_size ? callers_size : our_size;
    if (shared <= sizeof callers_size)
        return false;
    memcpy((uint32_t *)to + 1, (const uint32_t *)from + 1, shared - sizeof callers_size);
    return true;
}

#define SIZED_READ(ours, theirs) sized_copy(&(ours), theirs, (theirs)->size, sizeof(ours))
#define SIZED_WRITE(theirs, ours) sized_copy(theirs, &(ours), (theirs)->size, sizeof(ours))
