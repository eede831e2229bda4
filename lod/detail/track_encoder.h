/* A track that follows some moving numbers, for every viewer that wants them at its precision. It is encoded
 * once, and as seldom as their motion allows. */
#pragma once

#include "proto/base/memory.h"
#include "proto/wire/packed.h"

/* How long an encoder can say what it was, for queries about what a viewer saw. */
#define TRACK_HISTORY_S 1.0

/* Half as long again, since a viewer finishes the span of an encoder that it has let go. */
static inline uint32_t track_history_ticks(double rate_hz)
{
    return (uint32_t)ceil(1.5 * TRACK_HISTORY_S * rate_hz) + 2;
}

/* Working memory for one thread. A zeroed one is ready. */
typedef struct encoder_scratch {
    LIST(float) values, earlier_values;
    LIST(vec3) bends;
    LIST(int32_t) symbols;
    bit_writer key;
} encoder_scratch;

void encoder_scratch_free(encoder_scratch *s);

/* A key to the track as it once was, and the advances since, each from a whole byte. */
typedef struct track_log {
    uint64_t key_end_tick;
    bit_writer bits; /* empty before the first advance */
} track_log;

typedef struct track_encoder {
    broadcast broadcast; /* first, so that encoder_of() can find the rest */
    uint32_t slot, holders;
    uint32_t spare_ticks; /* how far past what is known its spans can guess */
    uint32_t memory_ticks;
    float miss2; /* lately, summed over its values, in their units squared */
    track_log log, last_log;
} track_encoder;

/* It has no values until track_encoder_begin(). `serial` is not 0. */
track_encoder track_encoder_open(uint32_t count, int exponent, uint64_t serial, double rate_hz);
void track_encoder_close(track_encoder *enc);

/* For one that will only be recalled from now on. Its values take far more room than their log. */
void track_encoder_keep_only_log(track_encoder *enc);

static inline const track_encoder *encoder_of(const broadcast *b)
{
    return (const track_encoder *)b;
}

static inline bool track_encoder_has_begun(const track_encoder *enc)
{
    return enc->broadcast.track.from;
}

static inline bool track_encoder_is_due(const track_encoder *enc, uint64_t tick)
{
    return !track_encoder_has_begun(enc) || enc->broadcast.track.end_tick < tick;
}

/* Starts to bring the beginning of what an advance touches into the cache. */
static inline void track_encoder_fetch(const track_encoder *enc)
{
    const size_t size = 2 * sizeof(int32_t) * enc->broadcast.track.count;
    if (!track_encoder_has_begun(enc) || !enc->log.bits.words.data)
        return;
    memory_fetch(enc->broadcast.track.from, size < 512 ? size : 512);
    __builtin_prefetch(enc->log.bits.words.data + enc->log.bits.words.size, 1);
}

/* Stands at `values` at `tick`, ready for its first span. */
void track_encoder_begin(track_encoder *enc, uint64_t tick, const float *values);

/* In place of that, takes up the span of an encoder of the same values, so that a change of step shows no
 * seam.
 */
void track_encoder_take_over(track_encoder *enc, const track_encoder *from);

/* Begins a span that ends at `values` at `end_tick`. Returns the mean square, in steps, by which they were
 * not what the last span foretold. */
float track_encoder_lead_to(track_encoder *enc, uint64_t end_tick, const float *values,
                            encoder_scratch *scratch);

/* What the values stood for at a tick of the last TRACK_HISTORY_S. */
void track_encoder_recall(const track_encoder *enc, uint64_t tick, float *values);
