/* Turns the stream's messages, each a batch of one daemon's edits, into the log. Sequence numbers, ticks and
 * what counts as a retry follow from the messages alone, so every daemon finds the same. */
#pragma once

#include "proto/base/memory.h"
#include "server/cluster/record.h"
#include "server/log/log.h"
#include "server/log/receipts.h"

typedef LIST(log_entry) entry_list;

/* Zero it and set `world`. */
typedef struct order {
    uint64_t world;    /* batches of any other are skipped */
    uint64_t sequence; /* of the last edit */
    uint64_t settled_tick;
    receipts edits, batches;
    unpacker unpacker;
} order;

typedef struct batch {
    uint64_t world, id;
    uint64_t tick;      /* none of its entries, nor any after it, applies sooner */
    entry_list entries; /* one with no data only moves the log on to that tick */
} batch;

void batch_write(const batch *b, buffer *out);

/* Gives each entry its outcome, sequence and tick. They borrow from `message`, and there are none if the
 * batch has come before. Changes nothing unless it was read. */
record_status order_take(order *o, bytes message, batch *out, error *err);

/* A snapshot as the cluster keeps it: the order, and the forest's own, compressed together. */
void order_write_snapshot(const order *o, bytes forest, buffer *out);
bool order_compress(buffer *snapshot, error *err);
bool order_expand(buffer *snapshot, error *err);

/* Takes the order from an expanded snapshot, and lends the forest. Changes nothing if it fails. */
bool order_take_snapshot(order *o, bytes snapshot, bytes *forest, error *err);

void order_free(order *o);
