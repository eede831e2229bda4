/* Threads that share out the items of a parallel-for. */
#pragma once

#include "proto/base/parallel.h"

enum {
    POOL_MAX_THREADS = 256
};

/* The CPUs that this process may use, by its affinity and its control group's quota. */
int pool_default_threads(void);

/* `threads` counts the caller's, which works too. If the system refuses some, the pool has fewer. */
parallel pool_start(int threads);
void pool_stop(parallel *p);

/* Until this reading of clock_now_s(), the caller takes every item itself and the other threads sleep. Call
 * it from the thread that runs the loops. */
void pool_work_alone_until(const parallel *p, double deadline_s);
