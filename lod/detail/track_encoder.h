/* A track that follows some moving numbers. It is encoded once for all the viewers that hold it, and can say
 * what it lately was. */
#pragma once

#include "proto/base/memory.h"
#include "proto/wire/compact.h"

/* How long an encoder can say what it was, for queries about what a viewer saw. */
#define TRACK_HISTORY_S 1.0

/* Longer than that, since what is drawn eases from what was drawn before. */
static inline uint32_t track_history_ticks(double rate_hz)
{
    return (uint32_t)ceil(TRACK_HISTORY_S * rate_hz) + 3 * WOOD_EASE_TICKS;
}

/* Working memory for one thread. A zeroed one is ready. */
typedef struct track_scratch {
    LIST(float) values;
    LIST(int32_t) symbols;
    bit_writer bits;
} track_scratch;

void track_scratch_free(track_scratch *s);

/* A track's spans, each from a whole byte. The first is a key. */
typedef struct track_log {
    uint64_t start_tick;   /* after which the first was drawn */
    uint64_t restart_tick; /* the encoder's, as of the first */
    buffer spans;          /* empty before that */
} track_log;

typedef struct track_encoder {
    broadcast broadcast; /* first, so that encoder_of() can find the rest */
    uint32_t holders, memory_ticks;
    bool has_restarted;    /* since its last span began */
    uint64_t span_tick;    /* the first at which its latest span is drawn */
    uint64_t restart_tick; /* the first of the latest span that did not follow from the one before, or 0 */
    track_log log, last_log;
    leaf_hinge *plain_hinges; /* of a limb that plain viewers are sent: those of its last `memory_ticks` */
} track_encoder;

/* `layout` has the counts. It has no values until track_encoder_restart(). `serial` is not 0. */
track_encoder track_encoder_open(track layout, uint64_t serial, double rate_hz);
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

/* Stands at `values` at `start_tick`, ready for a span that viewers will be sent as a key at the later
 * `tick`. Exponents may change just before this, and only then. */
void track_encoder_restart(track_encoder *enc, uint64_t start_tick, const float *values, uint64_t tick);

/* As track_advance(). */
void track_encoder_advance(track_encoder *enc, const track_goal *goal, track_scratch *scratch,
                           float misses[TRACK_PARTS]);

/* What the values stood for at `tick`, on the span that held `span_tick`, or the nearest that it remembers.
 * Returns what `restart_tick` then was. */
uint64_t track_encoder_recall(const track_encoder *enc, uint64_t span_tick, uint64_t tick, float *values);
