/* The pieces that have come to rest, and may lie with limbs inside other wood. A zeroed queue is empty. */
#pragma once

#include "sim/debris/debris.h"

typedef struct landing {
    uint64_t body_id, tick;
} landing;

typedef struct crush_queue {
    LIST(landing) landings; /* that are yet to be tried */
    debris_crushes crushes; /* that the last step found */
} crush_queue;

void crush_queue_free(crush_queue *q);

static inline void crush_queue_add(crush_queue *q, uint64_t body_id, uint64_t tick)
{
    LIST_PUSH(q->landings, (landing){body_id, tick});
}

/* Drops the landings from before a tick. */
void crush_queue_forget(crush_queue *q, uint64_t tick);

/* The latest first. `unsettled` has the bodies that the log does not have at rest. Returns its work. */
float crush_queue_step(crush_queue *q, debris_field *debris, const id_map *unsettled, float most_work);
