#include "clients/core/forest.h"

typedef struct job_batch {
    memory_heap *heap;
    parallel_job *job;
    void *context;
    atomic_bool has_failed;
} job_batch;

typedef struct job_item {
    const job_batch *batch;
    size_t item;
    int worker;
} job_item;

static void do_item(void *context)
{
    const job_item *one = context;
    one->batch->job(one->batch->context, one->item, one->worker);
}

/* A job that runs out of memory returns to the game's job system like any other. */
static void run_item(void *work, size_t item, int worker)
{
    job_batch *batch = work;
    if (!atomic_load(&batch->has_failed) && !heap_run(batch->heap, do_item, &(job_item){batch, item, worker}))
        atomic_store(&batch->has_failed, true);
}

static void run_batch(void *forest, size_t count, parallel_job *job, void *context)
{
    sough_forest *f = forest;
    job_batch batch = {&f->heap, job, context, false};
    /* While it waits, the game may use this thread for other work, or move this call to another thread. */
    const heap_scope ours = heap_enter(NULL);
    f->jobs.run(f->jobs.context, count, run_item, &batch);
    heap_leave(&ours);
    if (atomic_load(&batch.has_failed))
        memory_fail();
}

parallel forest_parallel(sough_forest *f)
{
    return f->jobs.run ? (parallel){run_batch, f, f->jobs.workers} : (parallel){0};
}
