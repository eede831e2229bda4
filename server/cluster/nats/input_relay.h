/* Carries colliders and grabs over plain subjects, one for each region. */
#pragma once

#include "server/cluster/nats/broker.h"
#include "server/cluster/nats/worker_thread.h"

typedef struct relay {
    broker *broker;
    shared_inputs *inputs;
    id_map listenings; /* by region */
    worker_thread worker;
} relay;

void relay_init(relay *r, broker *b, shared_inputs *inputs);
void relay_free(relay *r);
