/* A command's connection to a daemon, with its failures put into words. */
#pragma once

#include <sough.h>

#include "util/args/args.h"

/* The row of an `arg` table for the daemon's address. */
#define ARG_DAEMON(destination)                                                                              \
    {                                                                                                        \
        .name = "HOST:PORT", .help = "where the daemon listens; tls://HOST:PORT for TLS",                    \
        .address = (destination)                                                                             \
    }

/* All that is needed to reach a daemon, from its address and from the environment. */
typedef struct link_target {
    host_port daemon; /* without tls:// */
    char address[SOUGH_ADDRESS_CHARS];
    bool tls;
    char *ca_pem; /* or NULL; the caller frees it */
} link_target;

/* Looks up the host and reads SOUGH_CA. Returns false once it has printed why not. */
bool link_find(const host_port *daemon, link_target *out);

sough_client *link_connect(const link_target *target, sough_client_def def);

/* Waits for the daemon's welcome. Returns NULL once it has printed why not. */
sough_client *link_open(const host_port *daemon);
sough_client *link_open_with(const host_port *daemon, sough_client_def def);

typedef enum link_outcome {
    LINK_EVENT,
    LINK_TIMEOUT,
    LINK_FAILED, /* closed or refused, and printed */
} link_outcome;

/* Waits for the next event until `deadline_s` on clock_now_s(). */
link_outcome link_next(sough_client *client, double deadline_s, sough_event *event);
