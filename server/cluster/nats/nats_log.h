/* The log of edits on a JetStream stream. An edit's outcome is what comes back from there, in the one order
 * that every daemon reads. All of this runs on the tick thread. */
#pragma once

#include "server/cluster/nats/follower.h"
#include "server/cluster/nats/log_publisher.h"
#include "server/cluster/nats/snapshot_writer.h"

/* All borrowed. */
typedef struct nats_log_def {
    cluster *cluster;
    const cluster_def *settings;
    follower *follower; /* which has caught up */
    log_publisher *publisher;
    snapshot_writer *writer;
    uint64_t world;
} nats_log_def;

edit_log *nats_log_open(const nats_log_def *def);
