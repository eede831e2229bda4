/* Announces this daemon in the key-value bucket every second, and hears the others. The time that the server
 * stamps on an announcement is also the measure of the cluster's clock. */
#pragma once

#include "server/cluster/nats/broker.h"
#include "server/cluster/nats/worker_thread.h"

typedef struct heartbeat {
    broker *broker;
    cluster *cluster;
    kvStore *bucket;
    natsSubscription *hearing;
    worker_thread worker;
} heartbeat;

void heartbeat_init(heartbeat *h, broker *b, cluster *c);

/* Opens the bucket, measures the clock and reads who is there. It can be called until it succeeds. */
broker_result heartbeat_first(heartbeat *h, error *err);

/* Withdraws the announcement, if NATS can be reached. */
void heartbeat_free(heartbeat *h);
