/* A track is a vector of whole numbers that moves in straight lines, one span of ticks after another. It is
 * all that `packed` poses are made of. Both ends hold the same numbers, so prediction is exact. */
#pragma once

#include "proto/wire/bits.h"

enum {
    TRACK_LIMIT = 1 << 20, /* no value is larger */
    TRACK_LOWEST_EXPONENT = -24,
    TRACK_HIGHEST_EXPONENT = 7,
    TRACK_LONGEST_SPAN_TICKS = 255,
};

typedef struct track {
    uint32_t count;
    int exponent; /* a value of 1 stands for 2 to this power */
    uint64_t start_tick, end_tick;
    int32_t *from, *to; /* the values at those ticks; `count` of each, in memory that the owner provides */
} track;

/* As ldexpf(1, exponent), which is a call. */
static inline float track_step(int exponent)
{
    const uint32_t bits = (uint32_t)(127 + exponent) << 23;
    float step;
    memcpy(&step, &bits, sizeof step);
    return step;
}

/* Holds still at `values` through the tick before `tick`. */
void track_stand(track *t, uint64_t tick, const float *values);

/* Mean squares, in steps, of how far the targets were from the values. */
typedef struct track_misses {
    float before, after; /* the values were corrected */
} track_misses;

/* Begins the next span, from the end of this one, and writes how to do the same to `out`. Moves each value to
 * within about 0.7 of a step of its target. `symbols` is room for `count` numbers. */
track_misses track_advance(track *t, const float *targets, uint32_t span_ticks, int32_t *symbols,
                           bit_writer *out);

/* Writes the whole of the present span, for a reader that does not hold the one before. */
void track_write_key(const track *t, uint64_t tick, bit_writer *out);

/* Each leaves any fault in the reader. `t` has its count and its memory. */
void track_read_advance(track *t, bit_reader *in);
void track_read_key(track *t, uint64_t tick, bit_reader *in);

/* What the values stand for at a tick within the span. */
void track_sample(const track *t, uint64_t tick, float *values);
