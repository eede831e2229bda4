/* Takes one batch at a time to the log's stream, and tells the tick thread what became of it. */
#pragma once

#include "server/cluster/nats/broker.h"
#include "server/cluster/nats/chore.h"

typedef struct courier_report {
    uint64_t batch; /* 0 if it has not been out */
    broker_result result;
    error problem;
} courier_report;

typedef struct courier {
    broker *broker;
    void (*wake)(void *context);
    void *context;

    chore chore;
    bool is_out;
    buffer message;
    courier_report report;
} courier;

void courier_init(courier *c, broker *b, void (*wake)(void *context), void *context);
bool courier_start(courier *c, error *err);
void courier_free(courier *c);

/* Returns false while it is out. Each report is given once. */
bool courier_is_back(courier *c, courier_report *out);

/* Only when it is back. Takes ownership of `message`. */
void courier_send(courier *c, uint64_t batch_id, buffer message);
