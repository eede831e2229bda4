/* Colliders and grabs on their way between daemons. Each says what its clients have in each region, and hears
 * of the regions that concern it. Nothing is stored or sent again: the latest counts. */
#pragma once

#include <uv.h>

#include "lod/tick/sharing.h"
#include "proto/base/id_map.h"
#include "proto/base/memory.h"
#include "server/cluster/region.h"

typedef struct hands_message {
    tile_key region;
    buffer data;
} hands_message;

/* What the tick thread has for the network. */
typedef struct hands_post {
    LIST(hands_message) messages;
    LIST(tile_key) concerns;
    bool has_concerns; /* which replace the last */
} hands_post;

typedef struct hands {
    uint64_t node;
    void (*wake)(void *context); /* called when there is post to take */
    void *context;

    /* The tick thread's. */
    id_map own;             /* of each client, by viewer */
    id_map told;            /* what was last said of each region */
    id_map heard;           /* from each other daemon, of each region */
    LIST(uint64_t) distant; /* the viewers whose hands the ticker has been given */
    LIST(buffer) early;     /* messages for ticks that are yet to come here */
    double concerns_due_s;
    unpacker unpacker;

    uv_mutex_t lock;
    hands_post outbox;
    LIST(buffer) inbox;
    size_t inbox_bytes;
} hands;

void hands_init(hands *h, uint64_t node);
void hands_free(hands *h);

/* The tick thread's side. What is noted has been accepted by the ticker. */
void hands_note_colliders(hands *h, uint64_t viewer, bytes colliders);
void hands_note_grabs(hands *h, uint64_t viewer, bytes grabs);
void hands_forget(hands *h, uint64_t viewer);
void hands_tell(hands *h, const ticker *t, double now_s);
void hands_deliver(hands *h, ticker *t, double now_s);

/* The network's side. */
hands_post hands_take_post(hands *h);
void hands_post_free(hands_post *post);
void hands_receive(hands *h, bytes message);
