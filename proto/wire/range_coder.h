/* An adaptive range coder, as docs/assets.md describes it. Each function writes its value or reads one, and
 * returns it either way, so that one routine states a format for both ends. A reader's value is ignored. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/wire/framing.h"

/* What a flag has been so far. A zeroed one knows nothing. */
typedef struct flag_odds {
    int16_t bias; /* the chance of false in 65,536ths, less a half */
    uint16_t seen;
} flag_odds;

/* Likewise for one kind of number. */
typedef struct number_odds {
    flag_odds nonzero, negative;
    flag_odds width[2][32], leading[2][32][4]; /* for each sign */
} number_odds;

typedef struct range_coder {
    buffer *out; /* NULL while reading */
    bytes in;
    size_t at; /* in `in`, or where it began in `out` */
    uint64_t low;
    uint32_t range, code;
    bool faulty; /* it has read past the end, or its caller has found a value out of range */
} range_coder;

/* Appends to `out`. */
range_coder coder_for_writing(buffer *out);
range_coder coder_for_reading(bytes in);

/* Returns whether all was written, or whether exactly all was read. */
bool coder_finish(range_coder *c);

bool code_flag(range_coder *c, flag_odds *odds, bool value);
int32_t code_integer(range_coder *c, number_odds *odds, int32_t value);

/* The multiple of `step` that is nearest to `value`. */
double code_steps(range_coder *c, number_odds *odds, double value, double step);

/* These take as many bits as they have. `count` is at most 32. */
uint32_t code_bits(range_coder *c, uint32_t value, unsigned count);
float code_float(range_coder *c, float value);
