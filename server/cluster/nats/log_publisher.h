/* Takes one batch at a time to the log's stream, and tells the tick thread what became of it. */
#pragma once

#include "server/cluster/nats/broker.h"
#include "server/cluster/nats/worker_thread.h"

typedef struct log_publisher_report {
    uint64_t batch; /* 0 if it has not been out */
    broker_result result;
    error problem;
} log_publisher_report;

typedef struct log_publisher {
    broker *broker;
    void (*wake)(void *context);
    void *context;

    worker_thread worker;
    bool is_out;
    buffer message;
    log_publisher_report report;
} log_publisher;

void log_publisher_init(log_publisher *c, broker *b, void (*wake)(void *context), void *context);
void log_publisher_free(log_publisher *c);

/* Returns false while it is out. Each report is given once. */
bool log_publisher_has_result(log_publisher *c, log_publisher_report *out);

/* Only when it is back. Takes ownership of `message`. */
void log_publisher_send(log_publisher *c, uint64_t batch_id, buffer message);
