#include "server/log/log.h"

#include "proto/base/id_map.h"
#include "proto/base/memory.h"

typedef struct memory_log {
    edit_log calls;
    uint64_t last_sequence;
    log_entry *accepted; /* a ring, by sequence number */
    id_map by_id;
    LIST(log_entry) settled;
    size_t taken;
} memory_log;

static void remember(memory_log *log, const log_entry *entry)
{
    log_entry *slot = &log->accepted[entry->sequence % MEMORY_LOG_IDS];
    if (entry->sequence > MEMORY_LOG_IDS)
        id_map_remove(&log->by_id, slot->edit.id);
    *slot = *entry;
    if (!id_map_put(&log->by_id, entry->edit.id, slot))
        abort();
}

static void append(edit_log *calls, const edit *e, uint64_t next_tick, log_sender sender)
{
    memory_log *log = (memory_log *)calls;
    const log_entry *earlier = id_map_get(&log->by_id, e->id);
    log_entry entry = {.edit = *e};
    if (earlier) {
        entry = *earlier;
        entry.outcome = LOG_REPEATED;
    } else if (e->tick != 0 && e->tick < next_tick) {
        entry.outcome = LOG_TOO_LATE;
    } else {
        entry.sequence = ++log->last_sequence;
        entry.edit.tick = e->tick ? e->tick : next_tick;
        remember(log, &entry);
    }
    entry.sender = sender;
    LIST_PUSH(log->settled, entry);
}

static bool take(edit_log *calls, log_entry *out)
{
    memory_log *log = (memory_log *)calls;
    if (log->taken == log->settled.count) {
        log->taken = log->settled.count = 0;
        return false;
    }
    *out = log->settled.items[log->taken++];
    return true;
}

static void clear(edit_log *calls)
{
    memory_log *log = (memory_log *)calls;
    log->last_sequence = 0;
    id_map_clear(&log->by_id);
}

static void close_log(edit_log *calls)
{
    memory_log *log = (memory_log *)calls;
    id_map_free(&log->by_id);
    free(log->accepted);
    free(log->settled.items);
    free(log);
}

edit_log *memory_log_open(void)
{
    memory_log *log = NEW(memory_log, 1);
    log->calls = (edit_log){append, take, clear, close_log};
    log->accepted = NEW(log_entry, MEMORY_LOG_IDS);
    return &log->calls;
}
