/* The connection to NATS, the names of what is kept there, and its failures put into words. Any call may wait
 * for a second or two, on any thread but the tick's and the loop's. */
#pragma once

#include <nats/nats.h>
#include <stdatomic.h>

#include "server/cluster/cluster.h"
#include "server/cluster/nats_urls.h"

enum {
    BROKER_WAIT_MS = 1000,
    BROKER_RECONNECT_EVERY_MS = 250,
    BROKER_MOST_MESSAGE_BYTES = 500 << 10,
};

typedef struct broker {
    natsConnection *connection;
    jsCtx *js;
    journal *journal;
    const char *name; /* of the cluster */
    server_list servers;
    char place[320]; /* for messages */
    int replicas;
    atomic_uint_fast64_t subscribings; /* which the library's own counts leave out */
    atomic_int last_complaint;
} broker;

typedef enum broker_result {
    BROKER_DONE,
    BROKER_ABSENT,    /* there is no such message */
    BROKER_NO_STREAM, /* nor such a stream */
    BROKER_AWAY,      /* nothing was done, and it is worth trying again */
    BROKER_SILENT,    /* likewise, but it may have been done */
    BROKER_REFUSED,   /* it will only be refused again */
} broker_result;

bool broker_open(broker *b, const cluster_def *def, error *err);

/* Fails every call that is waiting, and all later ones. */
void broker_hang_up(broker *b);

/* Once no thread or subscription is left. No callback runs after it. */
void broker_free(broker *b);

bool broker_is_connected(const broker *b);

typedef struct broker_name {
    char text[128];
} broker_name;

/* sough.CLUSTER.WHAT, and sough_CLUSTER_WHAT for a stream or a bucket. */
broker_name broker_subject(const broker *b, const char *what);
broker_name broker_store(const broker *b, const char *what);

/* Call it at once after the library, on the same thread. It fills `err` unless that succeeded. */
broker_result broker_judge(const broker *b, natsStatus status, jsErrCode code, error *err);

/* Gives the last position of the stream `what`. */
broker_result broker_find_stream(broker *b, const char *what, uint64_t *last_position, error *err);

/* Makes the stream `what` if there is none, with as many replicas as it can, and gives its last position.
 * Each message that it stores is also published on `echo`, unless that is NULL. */
broker_result broker_ensure_stream(broker *b, const char *what, const char *subjects, const char *echo,
                                   uint64_t *last_position, error *err);

/* `options` and `position` may be NULL. */
broker_result broker_store_message(broker *b, const char *subject, bytes data, jsPubOptions *options,
                                   uint64_t *position, error *err);

typedef struct broker_counts {
    uint64_t messages, bytes; /* both ways */
    uint64_t reconnections;
} broker_counts;

broker_counts broker_count(broker *b);

static inline bytes broker_data(const natsMsg *message)
{
    return (bytes){(const uint8_t *)natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message)};
}
