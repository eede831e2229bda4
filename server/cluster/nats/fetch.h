/* Reads many of a stream's messages in one round trip, by sending every request before waiting for any
 * answer. */
#pragma once

#include "server/cluster/nats/broker.h"

enum {
    FETCH_MOST_MESSAGES = 256
};

/* How many messages to ask for at once. Their sizes are not known beforehand, and NATS drops a client that it
 * cannot write to in time, so this grows while messages are small and shrinks when a batch fails. */
typedef struct fetch_window {
    size_t count; /* begin with 1 */
    size_t most;  /* up to FETCH_MOST_MESSAGES */
} fetch_window;

#define FETCH_SINGLY ((fetch_window){1, 1})

typedef struct fetched {
    size_t count;
    buffer messages[FETCH_MOST_MESSAGES]; /* the caller frees the first `count` */
} fetched;

/* Fetches the first of those positions of the stream `what`, as many as the window allows, and adjusts the
 * window. `out` has all that come before the first failure, which is the result. */
broker_result fetch_batch(broker *b, const char *what, const uint64_t *positions, size_t count,
                          fetch_window *window, fetched *out, error *err);
