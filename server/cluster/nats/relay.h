/* Carries colliders and grabs over plain subjects, one for each region. */
#pragma once

#include "server/cluster/nats/broker.h"
#include "server/cluster/nats/chore.h"

typedef struct relay {
    broker *broker;
    hands *hands;
    id_map listenings; /* by region */
    chore chore;
} relay;

void relay_init(relay *r, broker *b, hands *h);
bool relay_start(relay *r, error *err);
void relay_free(relay *r);
