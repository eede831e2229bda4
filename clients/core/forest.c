/* A forest's life, and what becomes of it when memory runs out. */
#include "clients/core/forest.h"

static bool check_def(const sough_forest_def *def, error *err)
{
    if (!def->allocator.allocate != !def->allocator.release)
        return error_set(err, "the allocator has only one of its two functions; give both, or neither");
    if (def->jobs.run && (def->jobs.workers < 1 || def->jobs.workers > SOUGH_MAX_WORKERS))
        return error_set(err, "the job system has %d workers; give from 1 to %d", def->jobs.workers,
                         SOUGH_MAX_WORKERS);
    return true;
}

sough_forest *forest_new(const sough_forest_def *def, sough_result *result, error *err)
{
    *result = SOUGH_INVALID;
    if (!check_def(def, err))
        return NULL;
    const allocator source = {def->allocator.allocate, def->allocator.release, def->allocator.context};
    sough_forest *f = allocator_take(&source, sizeof *f);
    *result = f ? SOUGH_OK : SOUGH_NO_MEMORY;
    if (!f) {
        error_set(err, "out of memory for a forest");
        return NULL;
    }
    *f = (sough_forest){.port.allocator = def->allocator,
                        .heap.source = source,
                        .jobs = def->jobs,
                        .now_s = def->now_s,
                        .clock_context = def->clock_context,
                        .holders = 1};
    forest_open_port(f);
    return f;
}

bool forest_start(sough_forest *f, ticker_def ticks)
{
    ticks.parallel = forest_parallel(f);
    ticks.stepped = ticks.viewers_are_in_process = true;
    f->host = host_new(&(host_def){ticks, .send = forest_keep_for_client, .context = f}, &f->error);
    if (f->host)
        forest_note_time(f);
    return f->host != NULL;
}

/* The heap lists every block, so the host need not be in a state to free itself. */
static void stop(sough_forest *f, const char *code, const char *reason)
{
    heap_clear(&f->heap);
    f->host = NULL;
    f->unread = (id_map){0};
    f->port.end_code = code;
    error_set(&f->port.end_reason, "%s", reason);
}

typedef struct forest_call {
    sough_forest *forest;
    forest_work *work;
    void *context;
    sough_result result;
} forest_call;

static void make_call(void *context)
{
    forest_call *call = context;
    call->result = call->work(call->forest, call->context);
}

sough_result forest_run(sough_forest *f, forest_work *work, void *context)
{
    forest_call call = {f, work, context, SOUGH_NO_MEMORY};
    if (!f->port.end_code && !heap_run(&f->heap, make_call, &call))
        stop(f, "no_memory",
             "the forest ran out of memory, and has stopped; close it, and open it again with more memory or "
             "a shorter view distance");
    if (f->port.end_code)
        f->error = f->port.end_reason;
    return call.result;
}

void forest_release(sough_forest *f)
{
    const allocator source = f->heap.source;
    if (--f->holders == 0)
        allocator_return(&source, f, sizeof *f);
}

void sough_forest_close(sough_forest *forest)
{
    if (!forest)
        return;
    if (!forest->port.end_code)
        stop(forest, "shutdown", "the forest was closed");
    forest_release(forest);
}

const char *sough_forest_error(const sough_forest *forest)
{
    return forest->error.text;
}
