/* Puts the tick thread's snapshots away: on NATS, after which the log is trimmed, or in a state file. */
#pragma once

#include "server/cluster/nats/broker.h"
#include "server/cluster/nats/chore.h"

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

typedef struct keeper {
    broker *broker;
    const cluster_def *def;

    chore chore;
    keeping_list asked, done;
} keeper;

void keeper_init(keeper *k, broker *b, const cluster_def *def);
bool keeper_start(keeper *k, error *err);
void keeper_free(keeper *k);

/* For the tick thread. Each job comes back, emptied of all but its ticket and its fate. */
void keeper_ask(keeper *k, keeping job);
bool keeper_take(keeper *k, keeping *out);
