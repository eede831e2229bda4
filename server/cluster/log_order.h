/* Turns the stream's messages, each a batch of one daemon's edits, into the log. Their ticks, and what counts
 * as a batch sent twice, follow from the messages alone, so every daemon finds the same. */
#pragma once

#include "lod/session/edit_log.h"
#include "lod/session/receipts.h"
#include "proto/base/memory.h"
#include "server/cluster/record.h"

typedef LIST(log_entry) entry_list;

/* Zero it and set `world`. */
typedef struct order {
    uint64_t world; /* batches of any other are skipped */
    uint64_t complete_tick;
    receipts batches;
    unpacker unpacker;
} order;

typedef struct batch {
    uint64_t world, id;
    uint64_t tick;      /* none of its entries, nor any after it, applies sooner */
    entry_list entries; /* one with no data only moves the log on to that tick */
} batch;

void batch_write(const batch *b, buffer *out);

/* Gives each entry its tick. They borrow from `message`, and there are none if the
 * batch has come before. Changes nothing unless it was read. */
record_status order_take(order *o, bytes message, batch *out, error *err);

/* A snapshot as the cluster keeps it: the order, and the forest's own. */
void order_write_snapshot(const order *o, bytes forest, buffer *out);

/* Takes the order from an expanded snapshot, and adds the entries that stand for the forest, which borrow
 * from it. Changes nothing if it fails. */
bool order_take_snapshot(order *o, bytes snapshot, entry_list *out, error *err);

void order_free(order *o);
