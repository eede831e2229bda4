/* A command's connection to a daemon, with its failures put into words. */
#pragma once

#include <sough.h>

#include "proto/args/args.h"

/* The row of an `arg` table for the daemon's address. */
#define ARG_DAEMON(destination)                                                                              \
    {                                                                                                        \
        .name = "HOST:PORT", .help = "where the daemon listens", .address = (destination)                    \
    }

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
