/* Puts the tick thread's snapshots away: on NATS, after which the log is trimmed, or in a state file. */
#pragma once

#include "server/cluster/nats/broker.h"
#include "server/cluster/nats/worker_thread.h"

/* It owns its snapshot and its path. */
typedef struct keeping {
    buffer snapshot; /* for NATS the cluster's, and for a file the forest's alone */
    uint64_t world, position;
    uint64_t known_position; /* of the latest snapshot that the tick thread had made or heard of */

    char *path; /* NULL for NATS */
    uint64_t tick;
    uint64_t ticket;
    bool failed;
    error problem;
} keeping;

typedef LIST(keeping) keeping_list;

typedef struct snapshot_writer {
    broker *broker;
    const cluster_def *def;

    worker_thread worker;
    keeping_list asked, done;
} snapshot_writer;

void snapshot_writer_init(snapshot_writer *k, broker *b, const cluster_def *def);
void snapshot_writer_free(snapshot_writer *k);

/* For the tick thread. Each job comes back, emptied of all but its ticket and its fate. */
void snapshot_writer_ask(snapshot_writer *k, keeping job);
bool snapshot_writer_take(snapshot_writer *k, keeping *out);
