#include "server/cluster/nats/snapshot_writer.h"

#include <inttypes.h>
#include <string.h>

#include "server/cluster/nats/archive.h"
#include "server/log/compression.h"
#include "server/log/state_file.h"

static bool replace_manifest(snapshot_writer *k, const manifest *old, uint64_t revision, keeping *job)
{
    manifest fresh = {old->world, old->imported, old->tick_zero_us, old->scene, .position = job->position};
    const bool kept =
        snapshot_compress(&job->snapshot, &job->problem) &&
        archive_write(k->broker, &fresh, revision, bytes_of(&job->snapshot), &job->problem) == BROKER_DONE;
    free(fresh.parts.items);
    if (kept)
        journal_write(k->def->journal, (journal_entry){JOURNAL_DEBUG, .event = "snapshot"},
                      "%zu bytes stand for the log up to message %" PRIu64, job->snapshot.size,
                      job->position);
    return kept && archive_trim(k->broker, old, &job->problem) == BROKER_DONE;
}

static bool keep_on_nats(snapshot_writer *k, keeping *job)
{
    manifest old = {0};
    uint64_t revision;
    /* Another daemon may have been quicker. */
    const bool kept = archive_read_manifest(k->broker, &old, &revision, &job->problem) == BROKER_DONE &&
                      (old.world != job->world || old.position > job->known_position ||
                       replace_manifest(k, &old, revision, job));
    free(old.parts.items);
    if (!kept)
        journal_write(k->def->journal, (journal_entry){JOURNAL_WARN, .event = "snapshot"},
                      "%s; the log grows until the next snapshot", job->problem.text);
    return kept;
}

static bool keep_in_file(snapshot_writer *k, keeping *job)
{
    file_log_def def = k->def->file;
    def.path = job->path;
    return state_file_create(&def, &job->snapshot, job->tick, &job->problem);
}

static void empty(keeping *job)
{
    buffer_free(&job->snapshot);
    free(job->path);
    job->path = NULL;
}

static bool take_first(snapshot_writer *k, keeping_list *list, keeping *out)
{
    uv_mutex_lock(&k->worker.lock);
    const bool found = list->count > 0;
    if (found) {
        *out = list->items[0];
        memmove(list->items, list->items + 1, --list->count * sizeof *out);
    }
    uv_mutex_unlock(&k->worker.lock);
    return found;
}

static void run(void *context)
{
    snapshot_writer *k = context;
    while (worker_thread_wait(&k->worker, 3600))
        for (keeping job; take_first(k, &k->asked, &job);) {
            job.failed = !(job.path ? keep_in_file : keep_on_nats)(k, &job);
            empty(&job);
            uv_mutex_lock(&k->worker.lock);
            LIST_PUSH(k->done, job);
            uv_mutex_unlock(&k->worker.lock);
            k->def->file.wake(k->def->file.context);
        }
}

void snapshot_writer_init(snapshot_writer *k, broker *b, const cluster_def *def)
{
    *k = (snapshot_writer){.broker = b, .def = def};
    worker_thread_init(&k->worker, run, k);
}

void snapshot_writer_free(snapshot_writer *k)
{
    worker_thread_finish(&k->worker);
    LIST_EACH(keeping, job, k->asked)
        empty(job);
    FREE_ALL(k->asked.items, k->done.items);
}

void snapshot_writer_ask(snapshot_writer *k, keeping job)
{
    uv_mutex_lock(&k->worker.lock);
    LIST_PUSH(k->asked, job);
    uv_mutex_unlock(&k->worker.lock);
    worker_thread_wake(&k->worker);
}

bool snapshot_writer_take(snapshot_writer *k, keeping *out)
{
    return take_first(k, &k->done, out);
}
