/* What a daemon says of itself to the others. Its size does not go with its viewers. */
#pragma once

#include "server/cluster/record.h"
#include "server/cluster/region.h"

#define NODE_READY "ready"
#define NODE_STARTING "starting"
#define NODE_CUT_OFF "cut_off"
#define NODE_SHUTDOWN "shutdown"

enum {
    NODE_ADDRESS_CHARS = 272
};

typedef struct node {
    uint64_t id;
    char address[NODE_ADDRESS_CHARS]; /* HOST:PORT, for clients */
    char state[16];                   /* ready, starting, or why /readyz fails */
    char version[16];
    float load; /* the share of a tick that its viewers would take, if none were loosened */
    uint64_t viewers, clients, tick, edits, events;
    float clock_error_ms;
    uint64_t nats_messages, nats_bytes; /* both ways, since it started */
    region_set regions;                 /* that its cameras are in */
} node;

void node_write(const node *n, buffer *out);
bool node_read(bytes data, node *out, error *err);

/* As one item of an array, in the answer to a client. */
void node_pack_for_client(const packer *p, const node *n);
