/* Announces this daemon in the key-value bucket every second, and hears the others. The time that the server
 * stamps on an announcement is also the measure of the cluster's clock. */
#pragma once

#include "server/cluster/nats/broker.h"
#include "server/cluster/nats/chore.h"

typedef struct herald {
    broker *broker;
    cluster *cluster;
    kvStore *bucket;
    natsSubscription *hearing;
    chore chore;
} herald;

void herald_init(herald *h, broker *b, cluster *c);

/* Opens the bucket, measures the clock and reads who is there. It can be called until it succeeds. */
broker_result herald_arrive(herald *h, error *err);
bool herald_start(herald *h, error *err);

/* Withdraws the announcement, if NATS can be reached. */
void herald_free(herald *h);
