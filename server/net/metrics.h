/* The daemon's figures in Prometheus's text format. Every label is a word of our own, never a client's. */
#pragma once

#include "proto/base/buffer.h"
#include "server/cluster/node.h"
#include "server/driver/vitals.h"

enum {
    METRICS_MOST_REASONS = 24
};

/* The loop's share of the figures. */
typedef struct traffic {
    uint64_t sockets, bytes_received, descriptor_shortages;
    uint64_t requests_refused; /* for want of a role */
    uint64_t reloads_failed;
    uint64_t disconnects[METRICS_MOST_REASONS];
} traffic;

/* `reason` is a goodbye's code, "left" or "reset". */
void traffic_count_disconnect(traffic *t, const char *reason);

void metrics_write(buffer *out, const vitals *v, const traffic *t, uint64_t clients, uint64_t bytes_sent);

/* Adds those of a daemon in a cluster. */
void metrics_write_cluster(buffer *out, const vitals *v, const node *own, size_t nodes);
