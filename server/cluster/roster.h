/* The daemons of a cluster as this one last heard of them, and which of them a viewer should go to. It is
 * only advice: the forest is the same whatever it holds. Any thread may call these. */
#pragma once

#include <uv.h>

#include "proto/base/memory.h"
#include "server/cluster/node.h"

/* A daemon is forgotten when it has been silent for this long while our own words came back. */
#define ROSTER_SILENCE_S 4.0

typedef LIST(node) node_list;

typedef struct roster_entry {
    node node;
    double heard_s;
} roster_entry;

typedef struct roster {
    uint64_t own_id;
    void (*wake)(void *context); /* called when this daemon's state has changed; may be NULL */
    void *context;

    uv_mutex_t lock;
    node own;
    float expected_load; /* of viewers too new to have been measured */
    double described_s, echoed_s;
    LIST(roster_entry) others;
    uint64_t revision;
} roster;

void roster_init(roster *r, uint64_t own_id);
void roster_free(roster *r);

/* Replaces what is said of this daemon, but for its id, its clock and its traffic, which the second does. */
void roster_describe(roster *r, const node *own, double now_s);
void roster_describe_link(roster *r, float clock_error_ms, uint64_t nats_messages, uint64_t nats_bytes);
node roster_own(roster *r);

/* An announcement, which may be our own. */
void roster_hear(roster *r, const node *n, double now_s);
void roster_forget(roster *r, uint64_t id);

/* Every daemon, in order of address. The caller frees the items. */
node_list roster_list(roster *r);
size_t roster_count(roster *r);

/* Rises whenever a daemon comes, goes or changes its state. */
uint64_t roster_revision(roster *r);

/* How many working daemons come before this one, for duties that need only one of them. */
uint32_t roster_rank(roster *r);

typedef enum roster_choice {
    ROSTER_HERE,
    ROSTER_ANYWHERE,
    ROSTER_ELSEWHERE,
} roster_choice;

/* Chooses a daemon for a viewer, whose region may be NULL, and counts it there. Returns true, with the
 * address, if that is another. */
bool roster_place(roster *r, const tile_key *region, roster_choice choice, char address[NODE_ADDRESS_CHARS]);
