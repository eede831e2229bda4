/* A track is a vector of whole numbers that moves in straight lines, one span of ticks after another. It is
 * all that `compact` poses are made of. Both ends hold the same numbers, so prediction is exact. */
#pragma once

#include "proto/wire/bits.h"

enum {
    TRACK_LIMIT = 1 << 20, /* no value is larger */
    TRACK_PARTS = 4,
    TRACK_EXPONENTS_AN_OCTAVE = 4,
    TRACK_LOWEST_EXPONENT = -96,
    TRACK_HIGHEST_EXPONENT = 31,
    TRACK_LONGEST_SPAN_TICKS = 255,
};

/* A run of a track's values that move alike, and so are rounded and predicted alike. It may be empty. */
typedef struct track_part {
    uint32_t count;
    int exponent;
} track_part;

typedef struct track {
    uint64_t start_tick, end_tick;
    int32_t *from, *to; /* the values at those ticks; `count` of each, in memory that the owner provides */
    uint32_t count;
    track_part parts[TRACK_PARTS];
} track;

/* What a value of 1 stands for. */
static inline float track_quantum(int exponent)
{
    static const float roots[TRACK_EXPONENTS_AN_OCTAVE] = {1, 1.18920712f, 1.41421356f, 1.68179283f};
    const uint32_t biased = (uint32_t)(exponent + 127 * TRACK_EXPONENTS_AN_OCTAVE);
    const uint32_t bits = biased / TRACK_EXPONENTS_AN_OCTAVE << 23;
    float power;
    memcpy(&power, &bits, sizeof power);
    return power * roots[biased % TRACK_EXPONENTS_AN_OCTAVE];
}

/* The exponent of the largest quantum that is no more than this, within the limits. */
int track_exponent_under(float quantum);

/* With no memory yet, and every exponent 0. */
track track_of(uint32_t first, uint32_t second, uint32_t third, uint32_t fourth);

/* Holds still at `values` through the tick before `tick`. */
void track_stand(track *t, uint64_t tick, const float *values);

/* Where the next span is to lead. */
typedef struct track_goal {
    const float *values;
    uint32_t span_ticks;
    float dead_zone; /* in quanta, and at least 0.6: a prediction that is no further out than this stands */
} track_goal;

/* Begins the next span, from the end of this one, and writes how to do the same to `out`. `symbols` is room
 * for `count` numbers. Gives each part's sum of squared misses, in quanta. */
void track_advance(track *t, const track_goal *goal, int32_t *symbols, bit_writer *out,
                   float misses[TRACK_PARTS]);

/* Writes the whole of the present span, for a reader that does not hold the one before. */
void track_write_key(const track *t, uint64_t tick, bit_writer *out);

/* Each leaves any fault in the reader. `t` has its counts and its memory. */
void track_read_advance(track *t, bit_reader *in);
void track_read_key(track *t, uint64_t tick, bit_reader *in);

/* How far through the span a tick is. */
static inline float track_share(const track *t, uint64_t tick)
{
    return (float)(tick - t->start_tick) / (float)(t->end_tick - t->start_tick);
}

/* What the values stand for at a tick within the span. */
void track_sample(const track *t, uint64_t tick, float *values);
