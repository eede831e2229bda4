#include "proto/wire/track.h"

#include <stdlib.h>

#include "proto/base/vec.h"

/* Rounding toward the prediction costs a little error and saves many symbols. */
#define ROUNDING 0.27f

enum {
    EXPONENT_BITS = 5,
    INERTIA_BITS = 2,
    CARRY_ONE = 256,
    MOST_CARRY = 1023, /* so that it times any move fits in 32 bits */
    MOST_SIZE_ORDER = 24,
    MOST_SYMBOL_BYTES = 14,
    BLOCK = 256,
    MISS_PARTS = 1024,
    SAMPLES = 64 /* enough values to choose a span's inertia by */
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
    for (uint32_t first = 0; first < count; first += BLOCK) {
        uint32_t block_total = 0;
        for (uint32_t i = first; i < (count - first > BLOCK ? first + BLOCK : count); i++) {
            nonzero += symbols[i] != 0;
            block_total += (uint32_t)abs(symbols[i]);
        }
        total += block_total;
    }
    bits_put_number(out, nonzero, 1);
    if (nonzero == 0)
        return;
    const bool all_ones = total == nonzero;
    const unsigned runs = run_order(count, nonzero),
                   sizes = floor_log2((uint32_t)(3 * (total - nonzero) / (4 * (uint64_t)nonzero)) | 1);
    bits_put_number(out, all_ones ? 0 : sizes + 1, 0);
    for (uint32_t first = 0, next = 0; first < count; first += BLOCK) {
        /* Listed first, since a branch on each symbol would be a coin toss. */
        uint32_t places[BLOCK], found = 0;
#pragma GCC unroll 4
        for (uint32_t i = first, end = count - first > BLOCK ? first + BLOCK : count; i < end; i++) {
            places[found] = i;
            found += symbols[i] != 0;
        }
        bit_cursor c = bits_open(out, (size_t)found * MOST_SYMBOL_BYTES);
        if (!c.at)
            return;
        for (uint32_t k = 0; k < found; next = places[k++] + 1) {
            const int32_t symbol = symbols[places[k]];
            const bit_code run = bits_number(places[k] - next, runs);
            cursor_put(&c, run.bits | (uint64_t)(symbol < 0) << run.count, run.count + 1);
            if (all_ones)
                continue;
            const bit_code size = bits_number((uint32_t)abs(symbol) - 1, sizes);
            cursor_put(&c, size.bits, size.count);
        }
        bits_close(out, c);
    }
}

static int32_t limited(int32_t value)
{
    return value > TRACK_LIMIT ? TRACK_LIMIT : value < -TRACK_LIMIT ? -TRACK_LIMIT : value;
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
        const int32_t size = 1 + (sizes ? (int32_t)(bits_get_number(in, sizes - 1) % (1u << 30)) : 0);
        in->faulty |= at >= count;
        if (in->faulty)
            return;
        values[at] = limited(values[at] + (negative ? -size : size));
    }
}

/* The next span goes on as this one was going: not at all, or at 2, 3 or 4 quarters of its speed. */
static int32_t carry_of(const track *t, uint32_t span_ticks, uint32_t inertia)
{
    const uint32_t quarters = inertia ? inertia + 1 : 0;
    return (int32_t)(CARRY_ONE / 4 * quarters * span_ticks / (uint32_t)(t->end_tick - t->start_tick));
}

static void coast(track *t, uint32_t span_ticks, int32_t carry)
{
    int32_t *restrict from = t->from, *restrict to = t->to;
    t->start_tick = t->end_tick;
    t->end_tick += span_ticks;
    if (carry == 0) {
        memcpy(from, to, t->count * sizeof *from);
        return;
    }
    for (uint32_t i = 0, count = t->count; i < count; i++) {
        const int32_t moved = to[i] - from[i];
        from[i] = to[i];
        to[i] = limited(to[i] + moved * carry / CARRY_ONE);
    }
}

/* By least squares. */
static uint32_t best_inertia(const track *t, const float *targets, float per_step, uint32_t span_ticks)
{
    float along = 0, moved_squared = 0;
    for (uint32_t i = 0, skip = t->count / SAMPLES / 3 * 3 + 1; i < t->count; i += skip) {
        const float moved = (float)(t->to[i] - t->from[i]);
        along += moved * (targets[i] * per_step - (float)t->to[i]);
        moved_squared += moved * moved;
    }
    const float share =
        along * (float)(t->end_tick - t->start_tick) / (moved_squared * (float)span_ticks + 1e-9f);
    const uint32_t inertia = (share > 0.3f) + (share > 0.625f) + (share > 0.85f);
    return carry_of(t, span_ticks, inertia) > MOST_CARRY ? 0 : inertia;
}

static float in_steps(float value, float per_step)
{
    return clampf(value * per_step, -TRACK_LIMIT, TRACK_LIMIT);
}

void track_stand(track *t, uint64_t tick, const float *values)
{
    const float per_step = ldexpf(1, -t->exponent);
    t->start_tick = tick - 1;
    t->end_tick = tick;
    for (uint32_t i = 0, count = t->count; i < count; i++) {
        const float value = in_steps(values[i], per_step);
        t->from[i] = t->to[i] = (int32_t)(value + copysignf(ROUNDING, value));
    }
}

track_misses track_advance(track *t, const float *targets, uint32_t span_ticks, int32_t *symbols,
                           bit_writer *out)
{
    const float per_step = ldexpf(1, -t->exponent), rounding = ROUNDING;
    const uint32_t inertia = best_inertia(t, targets, per_step, span_ticks), count = t->count;
    coast(t, span_ticks, carry_of(t, span_ticks, inertia));
    int32_t *restrict to = t->to;
    uint32_t before = 0, after = 0; /* in whole numbers, so that the sum can be vectorised */
    for (uint32_t i = 0; i < count; i++) {
        const float miss = in_steps(targets[i], per_step) - (float)to[i];
        symbols[i] = (int32_t)(miss + copysignf(rounding, miss));
        to[i] += symbols[i];
        const float left = miss - (float)symbols[i];
        before += (uint32_t)(int32_t)minf(miss * miss * MISS_PARTS, 4 * MISS_PARTS);
        after += (uint32_t)(int32_t)(left * left * MISS_PARTS + 0.5f);
    }
    bits_put_number(out, span_ticks - 1, 1);
    bits_put(out, inertia, INERTIA_BITS);
    write_symbols(out, symbols, count);
    const float per_part = 1 / (MISS_PARTS * (float)count + 1);
    return (track_misses){(float)before * per_part, (float)after * per_part};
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
    in->faulty = in->faulty || carry_of(t, span_ticks, inertia) > MOST_CARRY;
    if (in->faulty)
        return;
    coast(t, span_ticks, carry_of(t, span_ticks, inertia));
    read_symbols(in, t->to, t->count);
}

void track_write_key(const track *t, uint64_t tick, bit_writer *out)
{
    int32_t *moves = malloc(t->count * sizeof *moves + 1);
    out->words.failed |= !moves;
    if (!moves)
        return;
    for (uint32_t i = 0, count = t->count; i < count; i++)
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
    for (uint32_t i = 0, count = t->count; i < count; i++)
        values[i] = step * mixf((float)t->from[i], (float)t->to[i], share);
}
