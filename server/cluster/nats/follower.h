/* Brings every message of the log's stream, once and in order. The stream publishes each as it is committed,
 * and any that is missed is fetched by its number, so there is no consumer to lose when a server dies. */
#pragma once

#include "server/cluster/nats/archive.h"
#include "server/cluster/nats/worker_thread.h"

typedef struct delivery {
    uint64_t position;
    bool is_snapshot; /* which stands for every message up to there */
    buffer data;
} delivery;

typedef struct follower_news {
    uint64_t saved_position; /* of the latest snapshot */
    bool cut_off;
    error trouble; /* if so */
} follower_news;

typedef struct follower {
    broker *broker;
    void (*wake)(void *context);
    void *context;

    /* The thread's. */
    natsSubscription *live;
    uint64_t world, next_position;
    buffer last; /* the start of the last message, which has its batch's id; empty after a snapshot */
    uint64_t reconnections; /* when that was last found on the stream */
    bool has_begun, is_orphaned;
    bool is_forest_missing;                  /* from NATS, where a backup may yet restore it */
    size_t most_fetched;                     /* messages at once, which is less after a batch has failed */
    double polled_s, current_s, connected_s; /* when it last asked, had all, and had a connection */
    double manifest_s;                       /* when it last read the manifest */
    uint64_t manifest_position;              /* and was to take next */
    error trouble;

    worker_thread worker;
    LIST(delivery) deliveries;
    size_t taken;
    follower_news news;
} follower;

void follower_init(follower *f, broker *b, void (*wake)(void *context), void *context);
broker_result follower_ensure_stream(follower *f, uint64_t *last_position, error *err);

/* Fetches all that there is of that world. It can be called until it succeeds, and then the thread started.
 */
broker_result follower_catch_up(follower *f, uint64_t world, error *err);
void follower_free(follower *f);

/* For the tick thread, which frees the data. */
bool follower_take(follower *f, delivery *out);
follower_news follower_read_news(follower *f);
