/* Colliders and grabs on their way between daemons. Each says what its clients have in each region, and hears
 * of the regions that concern it. Nothing is stored or sent again: the latest counts. */
#pragma once

#include <uv.h>

#include "proto/base/buffer.h"
#include "proto/base/id_map.h"
#include "proto/base/memory.h"
#include "proto/wire/msgpack_read.h"
#include "server/cluster/region.h"

struct ticker;

typedef struct shared_inputs_message {
    tile_key region;
    buffer data;
} shared_inputs_message;

/* What the tick thread has for the network. */
typedef struct shared_inputs_post {
    LIST(shared_inputs_message) messages;
    LIST(tile_key) concerns;
    bool has_concerns; /* which replace the last */
} shared_inputs_post;

typedef struct shared_inputs {
    uint64_t node;
    void (*wake)(void *context); /* called when there is post to take */
    void *context;

    /* The tick thread's. */
    id_map told;           /* what was last said of each region */
    id_map heard;          /* from each other daemon, of each region */
    LIST(uint64_t) remote; /* other daemons' clients whose inputs the forest has */
    LIST(buffer) early;    /* messages for ticks that are yet to come here */
    double concerns_due_s;
    unpacker unpacker;

    uv_mutex_t lock;
    shared_inputs_post outbox;
    LIST(buffer) inbox;
    size_t inbox_bytes;
} shared_inputs;

void shared_inputs_init(shared_inputs *inputs, uint64_t node);
void shared_inputs_free(shared_inputs *inputs);

/* The tick thread's side. */
void shared_inputs_tell(shared_inputs *inputs, const struct ticker *t, double now_s);
void shared_inputs_deliver(shared_inputs *inputs, struct ticker *t, double now_s);

/* The network's side. */
shared_inputs_post shared_inputs_take_post(shared_inputs *inputs);
void shared_inputs_post_free(shared_inputs_post *post);
void shared_inputs_receive(shared_inputs *inputs, bytes message);
