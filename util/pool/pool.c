#include "util/pool/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

#include "proto/base/clock.h"
#include "proto/base/memory.h"

/* A tick is several short loops in a row. Spinning for this long between them saves a sleep and a wake, which
 * cost more. It is timed, since a pause takes ten times as long on some processors as on others. */
#define SPIN_S 25e-6

typedef struct pool pool;

typedef struct worker {
    pool *pool;
    pthread_t thread;
    int index;
} worker;

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t posted, drained;
    atomic_uint round;
    atomic_int inside; /* workers that have entered the open round; changed under the lock */
    bool open, stopping;
    double alone_until_s; /* only the caller uses it */

    parallel_job *job;
    void *context;
    size_t count, batch;
    atomic_size_t next_item;

    worker workers[POOL_MAX_THREADS];
};

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
}

static void take_items(pool *p, int index)
{
    for (;;) {
        const size_t first = atomic_fetch_add(&p->next_item, p->batch);
        if (first >= p->count)
            return;
        for (size_t item = first; item < first + p->batch && item < p->count; item++)
            p->job(p->context, item, index);
    }
}

static void *work(void *argument)
{
    const worker *self = argument;
    pool *p = self->pool;
    for (unsigned seen = 0;;) {
        for (const double end_s = clock_now_s() + SPIN_S;
             atomic_load(&p->round) == seen && clock_now_s() < end_s;)
            relax();
        pthread_mutex_lock(&p->lock);
        while (p->round == seen)
            pthread_cond_wait(&p->posted, &p->lock);
        seen = p->round;
        const bool stopping = p->stopping, entered = p->open;
        p->inside += entered;
        pthread_mutex_unlock(&p->lock);
        if (stopping)
            return NULL;
        if (!entered)
            continue;

        take_items(p, self->index);
        pthread_mutex_lock(&p->lock);
        if (--p->inside == 0)
            pthread_cond_signal(&p->drained);
        pthread_mutex_unlock(&p->lock);
    }
}

/* The caller waits only for workers that entered, so one that the system has not scheduled delays nobody. */
static void run(void *handle, size_t count, parallel_job *job, void *context)
{
    pool *p = handle;
    size_t first = 0;
    while (first < count && (first + 1 == count || clock_now_s() < p->alone_until_s))
        job(context, first++, 0);
    if (first == count)
        return;

    pthread_mutex_lock(&p->lock);
    p->job = job;
    p->context = context;
    p->count = count;
    p->batch = count / 512 + 1;
    p->next_item = first;
    p->open = true;
    p->round++;
    pthread_cond_broadcast(&p->posted);
    pthread_mutex_unlock(&p->lock);

    take_items(p, 0);

    for (const double end_s = clock_now_s() + SPIN_S; atomic_load(&p->inside) > 0 && clock_now_s() < end_s;)
        relax();
    pthread_mutex_lock(&p->lock);
    p->open = false;
    while (p->inside > 0)
        pthread_cond_wait(&p->drained, &p->lock);
    pthread_mutex_unlock(&p->lock);
}

/* Whole CPUs of the control group's quota, rounded up, or 0 if it has none. */
static int quota_cpus(void)
{
    char text[64] = "";
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file)
        return 0;
    const bool read = fgets(text, sizeof text, file) != NULL;
    fclose(file);
    char *rest = text;
    const long quota_us = read ? strtol(text, &rest, 10) : 0, period_us = strtol(rest, NULL, 10);
    return quota_us > 0 && period_us > 0 ? (int)((quota_us + period_us - 1) / period_us) : 0;
}

int pool_default_threads(void)
{
    cpu_set_t allowed;
    int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    const int quota = quota_cpus();
    if (quota > 0 && quota < cpus)
        cpus = quota;
    return cpus < POOL_MAX_THREADS ? cpus : POOL_MAX_THREADS;
}

parallel pool_start(int threads)
{
    if (threads <= 1)
        return (parallel){0};
    pool *p = NEW(pool, 1);
    pthread_mutex_init(&p->lock, NULL);
    pthread_cond_init(&p->posted, NULL);
    pthread_cond_init(&p->drained, NULL);
    int started = 1;
    for (; started < threads && started < POOL_MAX_THREADS; started++) {
        p->workers[started] = (worker){.pool = p, .index = started};
        if (pthread_create(&p->workers[started].thread, NULL, work, &p->workers[started]) != 0)
            break;
    }
    return (parallel){.run = run, .pool = p, .workers = started};
}

void pool_work_alone_until(const parallel *p, double deadline_s)
{
    if (p->run == run)
        ((pool *)p->pool)->alone_until_s = deadline_s;
}

void pool_stop(parallel *p)
{
    pool *self = p->pool;
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    self->round++;
    pthread_cond_broadcast(&self->posted);
    pthread_mutex_unlock(&self->lock);
    for (int i = 1; i < p->workers; i++)
        pthread_join(self->workers[i].thread, NULL);
    pthread_cond_destroy(&self->posted);
    pthread_cond_destroy(&self->drained);
    pthread_mutex_destroy(&self->lock);
    free(self);
    *p = (parallel){0};
}
