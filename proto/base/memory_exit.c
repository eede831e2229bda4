/* Only the programs link this file. */
#include <stdio.h>

#include "proto/base/memory.h"

void memory_exit(void)
{
    fprintf(stderr, "out of memory; use a smaller scene or a larger machine\n");
    abort();
}
