#include "server/log/log.h"

#ifdef SOUGH_HAS_SQLITE

#include "proto/base/memory.h"
#include "server/log/state_file.h"

/* With no edits, the clock is saved this often. */
#define SAVE_TICK_EVERY_S 5.0f

typedef struct file_log {
    edit_log calls;
    store *store;
} file_log;

static store *store_of(const edit_log *calls)
{
    return ((const file_log *)calls)->store;
}

static log_entry entry_of(const store_row *row)
{
    return (log_entry){row->id, row->tick, {row->data, row->size}, .sequence = row->sequence};
}

typedef struct loading {
    log_visit *visit;
    void *context;
} loading;

static void visit_row(void *context, const store_row *row)
{
    const loading *l = context;
    const log_entry entry = entry_of(row);
    l->visit(l->context, &entry);
}

static bool load(edit_log *calls, log_visit *visit, void *context, error *err)
{
    return store_load(store_of(calls), visit_row, &(loading){visit, context}, err);
}

static bool knows(edit_log *calls, uint64_t id)
{
    return store_find(store_of(calls), id, &(store_row){0});
}

static void append(edit_log *calls, const log_entry *entry)
{
    store_append(store_of(calls), &(store_row){0, entry->id, entry->tick, entry->data.data, entry->data.size},
                 (store_ticket){entry->sender.connection, entry->sender.request});
}

static void clear(edit_log *calls)
{
    store_clear(store_of(calls), (store_ticket){0});
}

static void back_up(edit_log *calls, const char *path, log_sender sender)
{
    store_backup(store_of(calls), path, (store_ticket){sender.connection, sender.request});
}

static bool take(edit_log *calls, log_entry *out)
{
    store_result result;
    if (!store_take(store_of(calls), &result))
        return false;
    *out = entry_of(&result.row);
    out->sender = (log_sender){result.ticket.connection, result.ticket.request};
    out->problem = result.problem;
    out->outcome = result.outcome == STORE_FAILED     ? LOG_FAILED
                   : result.outcome == STORE_REPEATED ? LOG_REPEATED
                   : result.task == STORE_APPEND      ? LOG_ACCEPTED
                                                      : LOG_DONE;
    return true;
}

static void reach_tick(edit_log *calls, uint64_t tick)
{
    store_reach_tick(store_of(calls), tick);
}

static void close_log(edit_log *calls)
{
    store_close(store_of(calls));
    free(calls);
}

edit_log *file_log_open(const file_log_def *def, error *err)
{
    store *opened =
        store_open(&(store_def){def->path, def->world_id, def->world_name,
                                (uint64_t)(SAVE_TICK_EVERY_S * def->rate_hz), def->wake, def->context},
                   err);
    if (!opened)
        return NULL;
    file_log *log = NEW(file_log, 1);
    *log = (file_log){{load, knows, append, clear, back_up, take, reach_tick, close_log,
                       .first_tick = store_opening_tick(opened)},
                      opened};
    return &log->calls;
}

bool file_log_create(const file_log_def *def, const log_entry *entries, size_t count, uint64_t tick,
                     error *err)
{
    store_row *rows = NEW(store_row, count);
    for (size_t i = 0; i < count; i++)
        rows[i] =
            (store_row){i + 1, entries[i].id, entries[i].tick, entries[i].data.data, entries[i].data.size};
    const bool created = state_file_create(
        &(store_def){def->path, def->world_id, .world_name = def->world_name}, rows, count, tick, err);
    free(rows);
    return created;
}

#else

edit_log *file_log_open(const file_log_def *def, error *err)
{
    error_at(err, def->path, 0,
             "this soughd was built without SQLite; install it and build again, or leave out --state");
    return NULL;
}

bool file_log_create(const file_log_def *def, const log_entry *entries, size_t count, uint64_t tick,
                     error *err)
{
    (void)entries, (void)count, (void)tick;
    return error_at(err, def->path, 0, "this soughd was built without SQLite; install it and build again");
}

#endif
