/* The core library compiles this file for itself, with SOUGH_IN_CORE. */
#include <stdio.h>

#include "proto/base/memory.h"

void memory_exit(void)
{
#ifdef SOUGH_IN_CORE
    __builtin_trap(); /* Never reached: the core allocates only under heap_run(). */
#else
    fprintf(stderr, "out of memory; use a smaller scene or a larger machine\n");
    abort();
#endif
}
