#include "proto/wire/track.h"

#include <stdlib.h>

#include "proto/base/vec.h"

/* Rounding toward the prediction costs a little error and saves many symbols. */
#define ROUNDING 0.38f

enum {
    EXPONENT_BITS = 5,
    INERTIA_BITS = 2,
    CARRY_ONE = 256,
    MOST_SIZE_ORDER = 24
};

static unsigned run_order(uint32_t count, uint32_t nonzero)
{
    return floor_log2((count - nonzero) / nonzero | 1);
}

/* Most symbols are zero, so each of the rest is the run of zeros before it, its sign and its size. */
static void write_symbols(bit_writer *out, const int32_t *symbols, uint32_t count)
{
    uint32_t nonzero = 0;
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        nonzero += symbols[i] != 0;
        total += (uint32_t)abs(symbols[i]);
    }
    bits_put_number(out, nonzero, 1);
    if (nonzero == 0)
        return;
    const bool all_ones = total == nonzero;
    const unsigned runs = run_order(count, nonzero),
                   sizes = floor_log2((uint32_t)(3 * (total - nonzero) / (4 * (uint64_t)nonzero)) | 1);
    bits_put_number(out, all_ones ? 0 : sizes + 1, 0);
    for (uint32_t i = 0, next = 0; i < count; i++) {
        if (symbols[i] == 0)
            continue;
        bits_put_number(out, i - next, runs);
        bits_put(out, symbols[i] < 0, 1);
        if (!all_ones)
            bits_put_number(out, (uint32_t)abs(symbols[i]) - 1, sizes);
        next = i + 1;
    }
}

static int32_t limited(int64_t value)
{
    return (int32_t)(value > TRACK_LIMIT ? TRACK_LIMIT : value < -TRACK_LIMIT ? -TRACK_LIMIT : value);
}

/* Adds the symbols to `values`. */
static void read_symbols(bit_reader *in, int32_t *values, uint32_t count)
{
    const uint32_t nonzero = bits_get_number(in, 1);
    const uint32_t sizes = nonzero ? bits_get_number(in, 0) : 0;
    in->faulty |= nonzero > count || sizes > MOST_SIZE_ORDER;
    if (nonzero == 0 || in->faulty)
        return;
    const unsigned runs = run_order(count, nonzero);
    for (uint32_t i = 0, at = 0; i < nonzero; i++, at++) {
        at += bits_get_number(in, runs);
        const bool negative = bits_get(in, 1);
        const int64_t size = 1 + (sizes ? bits_get_number(in, sizes - 1) : 0);
        in->faulty |= at >= count;
        if (in->faulty)
            return;
        values[at] = limited(values[at] + (negative ? -size : size));
    }
}

/* Moves on to a span in which each value goes on as it was going: not at all, or at 2, 3 or 4 quarters of
 * its speed. */
static void coast(track *t, uint32_t span_ticks, uint32_t inertia)
{
    const uint32_t quarters = inertia ? inertia + 1 : 0;
    const int64_t carry = CARRY_ONE / 4 * quarters * span_ticks / (uint32_t)(t->end_tick - t->start_tick);
    t->start_tick = t->end_tick;
    t->end_tick += span_ticks;
    if (carry == 0) {
        memcpy(t->from, t->to, t->count * sizeof *t->from);
        return;
    }
    for (uint32_t i = 0; i < t->count; i++) {
        const int32_t moved = t->to[i] - t->from[i];
        t->from[i] = t->to[i];
        t->to[i] = limited(t->to[i] + moved * carry / CARRY_ONE);
    }
}

/* By least squares. */
static uint32_t best_inertia(const track *t, const float *targets, uint32_t span_ticks)
{
    float along = 0, moved_squared = 0;
    for (uint32_t i = 0; i < t->count; i++) {
        const float moved = (float)(t->to[i] - t->from[i]);
        along += moved * (targets[i] - (float)t->to[i]);
        moved_squared += moved * moved;
    }
    const float share =
        along * (float)(t->end_tick - t->start_tick) / (moved_squared * (float)span_ticks + 1e-9f);
    return (share > 0.3f) + (share > 0.625f) + (share > 0.85f);
}

void track_advance(track *t, const float *targets, uint32_t span_ticks, int32_t *symbols, bit_writer *out)
{
    const uint32_t inertia = best_inertia(t, targets, span_ticks);
    coast(t, span_ticks, inertia);
    for (uint32_t i = 0; i < t->count; i++) {
        const float miss = clampf(targets[i], -TRACK_LIMIT, TRACK_LIMIT) - (float)t->to[i];
        symbols[i] = (int32_t)(miss + copysignf(ROUNDING, miss));
        t->to[i] += symbols[i];
    }
    bits_put_number(out, span_ticks - 1, 1);
    bits_put(out, inertia, INERTIA_BITS);
    write_symbols(out, symbols, t->count);
}

static uint32_t read_span_ticks(bit_reader *in)
{
    const uint32_t span_ticks = bits_get_number(in, 1) + 1;
    in->faulty |= span_ticks > TRACK_LONGEST_SPAN_TICKS;
    return in->faulty ? 1 : span_ticks;
}

void track_read_advance(track *t, bit_reader *in)
{
    in->faulty |= t->end_tick == t->start_tick;
    const uint32_t span_ticks = read_span_ticks(in), inertia = bits_get(in, INERTIA_BITS);
    if (in->faulty)
        return;
    coast(t, span_ticks, inertia);
    read_symbols(in, t->to, t->count);
}

void track_write_key(const track *t, uint64_t tick, bit_writer *out)
{
    int32_t *moves = malloc(t->count * sizeof *moves + 1);
    out->words.failed |= !moves;
    if (!moves)
        return;
    for (uint32_t i = 0; i < t->count; i++)
        moves[i] = t->to[i] - t->from[i];
    bits_put(out, (uint32_t)(t->exponent - TRACK_LOWEST_EXPONENT), EXPONENT_BITS);
    bits_put_number(out, (uint32_t)(tick - t->start_tick - 1), 0);
    bits_put_number(out, (uint32_t)(t->end_tick - t->start_tick - 1), 1);
    write_symbols(out, t->from, t->count);
    write_symbols(out, moves, t->count);
    free(moves);
}

void track_read_key(track *t, uint64_t tick, bit_reader *in)
{
    t->exponent = (int)bits_get(in, EXPONENT_BITS) + TRACK_LOWEST_EXPONENT;
    const uint32_t age_ticks = bits_get_number(in, 0) + 1, span_ticks = read_span_ticks(in);
    in->faulty |= age_ticks > span_ticks || age_ticks > tick;
    t->start_tick = tick - age_ticks;
    t->end_tick = t->start_tick + span_ticks;
    memset(t->from, 0, t->count * sizeof *t->from);
    read_symbols(in, t->from, t->count);
    memcpy(t->to, t->from, t->count * sizeof *t->to);
    read_symbols(in, t->to, t->count);
}

void track_sample(const track *t, uint64_t tick, float *values)
{
    const float step = ldexpf(1, t->exponent);
    const float share = (float)(tick - t->start_tick) / (float)(t->end_tick - t->start_tick);
    for (uint32_t i = 0; i < t->count; i++)
        values[i] = step * mixf((float)t->from[i], (float)t->to[i], share);
}
