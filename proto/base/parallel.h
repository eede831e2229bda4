/* A parallel-for, handed to code that knows nothing of threads. A zeroed struct runs on the caller's. */
#pragma once

#include <stddef.h>

/* `worker` is below parallel_width(), and no two calls share one at the same time. */
typedef void parallel_job(void *context, size_t item, int worker);

typedef struct parallel {
    void (*run)(void *pool, size_t count, parallel_job *job, void *context);
    void *pool;
    int workers;
} parallel;

static inline int parallel_width(const parallel *p)
{
    return p->run ? p->workers : 1;
}

/* Calls `job` for every item below `count`, in any order, and returns when all are done. Does not nest. */
static inline void parallel_for(const parallel *p, size_t count, parallel_job *job, void *context)
{
    if (p->run && count > 1)
        p->run(p->pool, count, job, context);
    else
        for (size_t item = 0; item < count; item++)
            job(context, item, 0);
}
