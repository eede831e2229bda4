/* A track that follows some moving numbers, for every viewer that wants them at its precision. It is encoded
 * once, and as seldom as their motion allows. */
#pragma once

#include "proto/base/memory.h"
#include "proto/wire/packed.h"

/* How long a feed can say what it was, for queries about what a viewer saw. */
#define FEED_MEMORY_S 1.0

/* Half as long again, since a viewer finishes the span of a feed that it has let go. */
static inline uint32_t feed_kept_ticks(double rate_hz)
{
    return (uint32_t)ceil(1.5 * FEED_MEMORY_S * rate_hz) + 2;
}

/* Working memory for one thread. A zeroed one is ready. */
typedef struct feed_scratch {
    LIST(float) values, earlier_values;
    LIST(vec3) bends;
    LIST(int32_t) symbols;
    bit_writer key;
} feed_scratch;

void feed_scratch_free(feed_scratch *s);

/* A key to the track as it once was, and the advances since, each from a whole byte. */
typedef struct feed_log {
    uint64_t key_end_tick;
    bit_writer bits; /* empty before the first advance */
} feed_log;

typedef struct feed {
    broadcast broadcast; /* first, so that feed_of() can find the rest */
    uint32_t slot, holders;
    uint32_t spare_ticks; /* how far past what is known its spans can guess */
    uint32_t memory_ticks;
    float miss2; /* lately, summed over its values, in their units squared */
    feed_log log, last_log;
} feed;

/* It has no values until feed_begin(). `serial` is not 0. */
feed feed_open(uint32_t count, int exponent, uint64_t serial, double rate_hz);
void feed_close(feed *f);

/* For one that will only be recalled from now on. Its values take far more room than their log. */
void feed_keep_only_log(feed *f);

static inline const feed *feed_of(const broadcast *b)
{
    return (const feed *)b;
}

static inline bool feed_has_begun(const feed *f)
{
    return f->broadcast.track.from;
}

static inline bool feed_is_due(const feed *f, uint64_t tick)
{
    return !feed_has_begun(f) || f->broadcast.track.end_tick < tick;
}

/* Starts to bring the beginning of what an advance touches into the cache. */
static inline void feed_fetch(const feed *f)
{
    const size_t size = 2 * sizeof(int32_t) * f->broadcast.track.count;
    if (!feed_has_begun(f) || !f->log.bits.words.data)
        return;
    memory_fetch(f->broadcast.track.from, size < 512 ? size : 512);
    __builtin_prefetch(f->log.bits.words.data + f->log.bits.words.size, 1);
}

/* Stands at `values` at `tick`, ready for its first span. */
void feed_begin(feed *f, uint64_t tick, const float *values);

/* In place of that, takes up the span of a feed of the same values, so that a change of step shows no seam.
 */
void feed_take_over(feed *f, const feed *from);

/* Begins a span that ends at `values` at `end_tick`. Returns the mean square, in steps, by which they were
 * not what the last span foretold. */
float feed_lead_to(feed *f, uint64_t end_tick, const float *values, feed_scratch *scratch);

/* What the values stood for at a tick of the last FEED_MEMORY_S. */
void feed_recall(const feed *f, uint64_t tick, float *values);
