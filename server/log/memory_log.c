#include "server/log/log.h"

#include "proto/base/memory.h"
#include "server/log/receipts.h"

typedef struct memory_log {
    edit_log calls;
    uint64_t last_sequence;
    receipts receipts;
    LIST(log_entry) settled; /* each owns its data */
    size_t taken;
} memory_log;

static bool load(edit_log *calls, log_visit *visit, void *context, error *err)
{
    (void)calls, (void)visit, (void)context, (void)err;
    return true;
}

static bool knows(edit_log *calls, uint64_t id)
{
    return receipts_find(&((memory_log *)calls)->receipts, id);
}

static void append(edit_log *calls, const log_entry *asked)
{
    memory_log *log = (memory_log *)calls;
    const receipt *earlier = receipts_find(&log->receipts, asked->id);
    log_entry entry = *asked;
    entry.data.data = memory_copy(asked->data.data, asked->data.size, 1);
    entry.outcome = earlier ? LOG_REPEATED : LOG_ACCEPTED;
    entry.sequence = earlier ? earlier->sequence : ++log->last_sequence;
    entry.tick = earlier ? earlier->tick : asked->tick;
    receipts_add(&log->receipts, (receipt){entry.id, entry.sequence, entry.tick});
    LIST_PUSH(log->settled, entry);
}

static void clear(edit_log *calls)
{
    memory_log *log = (memory_log *)calls;
    log->last_sequence = 0;
    receipts_free(&log->receipts);
    LIST_PUSH(log->settled, (log_entry){.outcome = LOG_DONE});
}

static void back_up(edit_log *calls, const char *path, log_sender sender)
{
    (void)path;
    LIST_PUSH(((memory_log *)calls)->settled,
              (log_entry){.sender = sender,
                          LOG_FAILED,
                          .problem = "this daemon keeps no state file; start it with --state FILE"});
}

static void drop_settled(memory_log *log)
{
    for (size_t i = 0; i < log->settled.count; i++)
        free((void *)log->settled.items[i].data.data);
    log->taken = log->settled.count = 0;
}

static bool take(edit_log *calls, log_entry *out)
{
    memory_log *log = (memory_log *)calls;
    if (log->taken == log->settled.count) {
        drop_settled(log);
        return false;
    }
    *out = log->settled.items[log->taken++];
    return true;
}

static void reach_tick(edit_log *calls, uint64_t tick)
{
    (void)calls, (void)tick;
}

static void close_log(edit_log *calls)
{
    memory_log *log = (memory_log *)calls;
    drop_settled(log);
    receipts_free(&log->receipts);
    free(log->settled.items);
    free(log);
}

edit_log *memory_log_open(void)
{
    memory_log *log = NEW(memory_log, 1);
    log->calls = (edit_log){load, knows, append, clear, back_up, take, reach_tick, .close = close_log};
    return &log->calls;
}
