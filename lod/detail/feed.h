/* A track that follows some moving numbers, for every viewer that wants them at its precision. It is encoded
 * once, and as seldom as their motion allows. */
#pragma once

#include "proto/base/memory.h"
#include "proto/wire/packed.h"

/* Working memory for one thread. A zeroed one is ready. */
typedef struct feed_scratch {
    LIST(float) values;
    LIST(int32_t) symbols;
} feed_scratch;

void feed_scratch_free(feed_scratch *s);

typedef struct feed {
    broadcast broadcast;
    float *last_values; /* as they really were when the span began */
} feed;

/* The first span is a single tick. `serial` is not 0. */
feed feed_open(uint32_t count, int exponent, uint64_t tick, uint64_t serial);
void feed_close(feed *f);

static inline bool feed_is_due(const feed *f, uint64_t tick)
{
    return f->broadcast.track.end_tick < tick;
}

/* Begins a span toward where `scratch->values`, which are this tick's, are heading. */
void feed_follow(feed *f, uint32_t longest_span_ticks, feed_scratch *scratch);

/* Begins a span of a given length that ends at `scratch->values`. */
void feed_lead_to(feed *f, uint32_t span_ticks, feed_scratch *scratch);
