/* What the log's entries add up to. Which are accepted, their numbers, and what counts as a retry all follow
 * from the entries alone, so every daemon finds the same, and so does a restart. A zeroed history is empty.
 */
#pragma once

#include "lod/session/edit_log.h"
#include "lod/session/receipts.h"
#include "lod/tick/ticker.h"

typedef struct history {
    uint64_t sequence;  /* of the last entry that was accepted */
    uint64_t edits;     /* of clients */
    uint64_t made_tick; /* the last that had been simulated when the latest was made */
    receipts receipts;
    unpacker unpacker;
} history;

typedef enum entry_verdict {
    ENTRY_ACCEPTED, /* now, or before under the same id */
    ENTRY_REFUSED,
    ENTRY_UNREADABLE,
} entry_verdict;

typedef struct entry_result {
    entry_verdict verdict;
    receipt receipt; /* if it was accepted */
    error cause;     /* if not */
} entry_result;

/* Takes an entry that the log has stored. `sender` is the connection that sent it, or 0. */
void history_take(history *h, ticker *t, const log_entry *entry, uint64_t sender, entry_result *out);

/* An entry that stands for all so far. */
void history_write_snapshot(const history *h, ticker *t, uint64_t most_events, buffer *out);

/* Leaves it empty. */
void history_forget(history *h);
