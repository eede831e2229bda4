#include "proto/wire/track.h"

#include <stdlib.h>

#include "proto/base/heap.h"
#include "proto/base/vec.h"
#include "proto/base/vector_loop.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Rounding toward the prediction costs a little error and saves bits. */
#define ROUNDING 0.4f

enum {
    EXPONENT_BITS = 7,
    INERTIA_BITS = 2,
    CARRY_ONE = 256,
    MOST_CARRY = 1023, /* so that it times any move fits in 32 bits */
    MOST_SIZE_ORDER = 23,
    MOST_SIZE = 4 * TRACK_LIMIT,
    MOST_SYMBOL_BYTES = 14,
    BLOCK = 64,
    MISS_PARTS = 256,
    SAMPLES = 48 /* enough values to choose a span's inertia by */
};

int track_exponent_under(float quantum)
{
    return (int)floorf(clampf(TRACK_EXPONENTS_AN_OCTAVE * log2f(quantum + 1e-30f) + 1e-3f,
                              TRACK_LOWEST_EXPONENT, TRACK_HIGHEST_EXPONENT));
}

track track_of(uint32_t first, uint32_t second, uint32_t third, uint32_t fourth)
{
    return (track){.count = first + second + third + fourth,
                   .parts = {{.count = first}, {.count = second}, {.count = third}, {.count = fourth}}};
}

/* Runs and sizes change along a part, so each is coded by a running sum of about the last four. */
LOOP unsigned order_of(uint32_t recent)
{
    return floor_log2(recent / 4 | 1);
}

LOOP uint32_t with_latest(uint32_t recent, uint32_t latest)
{
    return recent - recent / 4 + latest;
}

/* A bit for each of up to BLOCK symbols that is not zero. A branch on each would be a coin toss. */
LOOP uint64_t mark_nonzero(const int32_t *symbols, uint32_t count)
{
    uint64_t marks = 0;
    uint32_t i = 0;
#ifdef __SSE2__
    for (; i + 8 <= count; i += 8) {
        const __m128i *at = (const __m128i *)(symbols + i);
        const __m128i shorts = _mm_packs_epi32(_mm_loadu_si128(at), _mm_loadu_si128(at + 1));
        const int zeros =
            _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_packs_epi16(shorts, shorts), _mm_setzero_si128()));
        marks |= (uint64_t)(~zeros & 0xff) << i;
    }
#endif
    for (; i < count; i++)
        marks |= (uint64_t)(symbols[i] != 0) << i;
    return marks;
}

LOOP bit_code size_code(int32_t symbol, uint32_t *recent)
{
    const uint32_t size = (uint32_t)abs(symbol) - 1;
    const bit_code code = bits_number(size, order_of(*recent));
    *recent = with_latest(*recent, size);
    return code;
}

/* Most symbols are zero, so each of the rest is the run of zeros before it, its sign and its size. Values are
 * in order of importance, so past some point all sizes are 1, and are left out. */
LOOP void write_symbols(bit_writer *out, const int32_t *symbols, uint32_t count)
{
    uint32_t nonzero = 0, sized_end = 0, sized = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t end = abs(symbols[i]) > 1 ? i + 1 : 0;
        nonzero += symbols[i] != 0;
        sized_end = end > sized_end ? end : sized_end;
    }
    bits_put_number(out, nonzero, 1);
    if (nonzero == 0)
        return;
    for (uint32_t i = 0; i < sized_end; i++)
        sized += symbols[i] != 0;
    bits_put_number(out, sized, 0);
    uint32_t runs = (count - nonzero) / nonzero, sizes = 0;
    if (sized) {
        const unsigned order = floor_log2((uint32_t)(abs(symbols[0]) + abs(symbols[count > 1])) / 4 | 1);
        bits_put_number(out, order, 0);
        sizes = 4u << order;
    }
    for (uint32_t first = 0, next = 0; first < count; first += BLOCK) {
        uint64_t marks = mark_nonzero(symbols + first, count - first > BLOCK ? BLOCK : count - first);
        bit_cursor c = bits_open(out, (size_t)__builtin_popcountll(marks) * MOST_SYMBOL_BYTES);
        if (!c.at)
            return;
        for (; marks; marks &= marks - 1) {
            const uint32_t place = first + (uint32_t)__builtin_ctzll(marks);
            const bit_code run = bits_number(place - next, order_of(runs));
            cursor_put(&c, run.bits | (uint64_t)(symbols[place] < 0) << run.count, run.count + 1);
            runs = with_latest(runs, place - next);
            next = place + 1;
            if (place < sized_end) {
                const bit_code size = size_code(symbols[place], &sizes);
                cursor_put(&c, size.bits, size.count);
            }
        }
        bits_close(out, c);
    }
}

LOOP int32_t limited(int32_t value)
{
    const int32_t low = value > TRACK_LIMIT ? TRACK_LIMIT : value;
    return low < -TRACK_LIMIT ? -TRACK_LIMIT : low;
}

/* Adds the symbols to `values`. */
static void read_symbols(bit_reader *in, int32_t *values, uint32_t count)
{
    const uint32_t nonzero = bits_get_number(in, 1), sized = nonzero ? bits_get_number(in, 0) : 0,
                   order = sized ? bits_get_number(in, 0) : 0;
    in->faulty |= nonzero > count || sized > nonzero || order > MOST_SIZE_ORDER;
    if (nonzero == 0 || in->faulty)
        return;
    uint32_t runs = (count - nonzero) / nonzero, sizes = 4u << order;
    for (uint32_t i = 0, at = 0; i < nonzero; i++, at++) {
        const uint32_t run = bits_get_number(in, order_of(runs));
        const bool negative = bits_get(in, 1);
        const uint32_t size = i < sized ? bits_get_number(in, order_of(sizes)) : 0;
        in->faulty |= run >= count - at || size > MOST_SIZE;
        if (in->faulty)
            return;
        at += run;
        runs = with_latest(runs, run);
        sizes = with_latest(sizes, size);
        values[at] = limited(values[at] + (negative ? -1 - (int32_t)size : 1 + (int32_t)size));
    }
}

/* The lengths of the span that has ended and of the next. */
typedef struct span_pair {
    uint32_t last_ticks, ticks;
} span_pair;

static span_pair begin_span(track *t, uint32_t ticks)
{
    const span_pair spans = {(uint32_t)(t->end_tick - t->start_tick), ticks};
    t->start_tick = t->end_tick;
    t->end_tick += ticks;
    return spans;
}

/* The next span goes on as this one was going: not at all, or at 2, 3 or 4 quarters of its speed. */
LOOP int32_t carry_of(span_pair spans, uint32_t inertia)
{
    const uint32_t quarters = inertia ? inertia + 1 : 0;
    return (int32_t)(CARRY_ONE / 4 * quarters * spans.ticks / spans.last_ticks);
}

LOOP int32_t coasted(int32_t from, int32_t to, int32_t carry)
{
    return limited(to + (to - from) * carry / CARRY_ONE);
}

/* One part's values, and where they are to go. */
typedef struct part_view {
    int32_t *restrict from, *restrict to;
    const float *restrict targets;
    uint32_t count;
    float per_quantum;
} part_view;

/* By least squares. */
LOOP uint32_t best_inertia(part_view p, span_pair spans)
{
    float along = 0, moved_squared = 0;
    for (uint32_t i = 0, skip = p.count / SAMPLES / 3 * 3 + 1; i < p.count; i += skip) {
        const float moved = (float)(p.to[i] - p.from[i]);
        along += moved * (p.targets[i] * p.per_quantum - (float)p.to[i]);
        moved_squared += moved * moved;
    }
    const float share = along * (float)spans.last_ticks / (moved_squared * (float)spans.ticks + 1e-9f);
    const uint32_t inertia = (share > 0.3f) + (share > 0.625f) + (share > 0.85f);
    return carry_of(spans, inertia) > MOST_CARRY ? 0 : inertia;
}

LOOP float in_quanta(float value, float per_quantum)
{
    return clampf(value * per_quantum, -TRACK_LIMIT, TRACK_LIMIT);
}

void track_stand(track *t, uint64_t tick, const float *values)
{
    t->start_tick = tick - 1;
    t->end_tick = tick;
    for (uint32_t part = 0, i = 0; part < TRACK_PARTS; part++) {
        const float per_quantum = 1 / track_quantum(t->parts[part].exponent);
        for (const uint32_t end = i + t->parts[part].count; i < end; i++) {
            const float value = in_quanta(values[i], per_quantum);
            t->from[i] = t->to[i] = (int32_t)(value + copysignf(0.25f, value));
        }
    }
}

/* Returns the sum of squared misses. */
LOOP float advance_part(part_view p, span_pair spans, float dead_zone, int32_t *restrict symbols,
                        bit_writer *out)
{
    const uint32_t inertia = best_inertia(p, spans);
    const int32_t carry = carry_of(spans, inertia);
    uint32_t misses = 0; /* in whole numbers, so that the sum can be vectorised */
    for (uint32_t i = 0; i < p.count; i++) {
        const int32_t foretold = coasted(p.from[i], p.to[i], carry);
        const float miss = in_quanta(p.targets[i], p.per_quantum) - (float)foretold;
        symbols[i] = (int32_t)(fabsf(miss) > dead_zone ? miss + copysignf(ROUNDING, miss) : 0.0f);
        p.from[i] = p.to[i];
        p.to[i] = foretold + symbols[i];
        const float left = miss - (float)symbols[i];
        misses += (uint32_t)(int32_t)(left * left * MISS_PARTS + 0.5f);
    }
    bits_put(out, inertia, INERTIA_BITS);
    write_symbols(out, symbols, p.count);
    return (float)misses / MISS_PARTS;
}

LOOP void advance(track *t, const track_goal *goal, int32_t *symbols, bit_writer *out, float *misses)
{
    const span_pair spans = begin_span(t, goal->span_ticks);
    bits_put(out, spans.ticks != spans.last_ticks, 1);
    if (spans.ticks != spans.last_ticks)
        bits_put_number(out, spans.ticks - 1, 2);
    for (uint32_t part = 0, first = 0; part < TRACK_PARTS; first += t->parts[part++].count) {
        const part_view p = {t->from + first, t->to + first, goal->values + first, t->parts[part].count,
                             1 / track_quantum(t->parts[part].exponent)};
        misses[part] = p.count ? advance_part(p, spans, goal->dead_zone, symbols, out) : 0.0f;
    }
}

WITH_AVX2 static void advance_avx2(track *t, const track_goal *goal, int32_t *symbols, bit_writer *out,
                                   float *misses)
{
    advance(t, goal, symbols, out, misses);
}

void track_advance(track *t, const track_goal *goal, int32_t *symbols, bit_writer *out,
                   float misses[TRACK_PARTS])
{
    if (HAS_AVX2())
        advance_avx2(t, goal, symbols, out, misses);
    else
        advance(t, goal, symbols, out, misses);
}

static uint32_t read_span_ticks(bit_reader *in)
{
    const uint32_t span_ticks = bits_get_number(in, 2) + 1;
    in->faulty |= span_ticks > TRACK_LONGEST_SPAN_TICKS;
    return in->faulty ? 1 : span_ticks;
}

static void coast(int32_t *restrict from, int32_t *restrict to, uint32_t count, int32_t carry)
{
    if (carry == 0) {
        memcpy(from, to, count * sizeof *from);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        const int32_t foretold = coasted(from[i], to[i], carry);
        from[i] = to[i];
        to[i] = foretold;
    }
}

void track_read_advance(track *t, bit_reader *in)
{
    in->faulty |= t->end_tick == t->start_tick;
    if (in->faulty)
        return;
    const span_pair spans =
        begin_span(t, bits_get(in, 1) ? read_span_ticks(in) : (uint32_t)(t->end_tick - t->start_tick));
    for (uint32_t part = 0, first = 0; part < TRACK_PARTS; first += t->parts[part++].count) {
        if (t->parts[part].count == 0)
            continue;
        const int32_t carry = carry_of(spans, bits_get(in, INERTIA_BITS));
        in->faulty |= carry > MOST_CARRY;
        if (in->faulty)
            return;
        coast(t->from + first, t->to + first, t->parts[part].count, carry);
        read_symbols(in, t->to + first, t->parts[part].count);
    }
}

LOOP void write_key(const track *t, uint64_t tick, bit_writer *out)
{
    int32_t few[16 * BLOCK], *moves = t->count <= 16 * BLOCK ? few : memory_try(t->count * sizeof *moves);
    out->words.failed |= !moves;
    if (!moves)
        return;
    bits_put_number(out, (uint32_t)(tick - t->start_tick - 1), 0);
    bits_put_number(out, (uint32_t)(t->end_tick - t->start_tick - 1), 2);
    for (uint32_t part = 0, first = 0; part < TRACK_PARTS; first += t->parts[part++].count) {
        const uint32_t count = t->parts[part].count;
        if (count == 0)
            continue;
        for (uint32_t i = 0; i < count; i++)
            moves[i] = t->to[first + i] - t->from[first + i];
        bits_put(out, (uint32_t)(t->parts[part].exponent - TRACK_LOWEST_EXPONENT), EXPONENT_BITS);
        write_symbols(out, t->from + first, count);
        write_symbols(out, moves, count);
    }
    if (moves != few)
        memory_free(moves);
}

WITH_AVX2 static void write_key_avx2(const track *t, uint64_t tick, bit_writer *out)
{
    write_key(t, tick, out);
}

void track_write_key(const track *t, uint64_t tick, bit_writer *out)
{
    if (HAS_AVX2())
        write_key_avx2(t, tick, out);
    else
        write_key(t, tick, out);
}

void track_read_key(track *t, uint64_t tick, bit_reader *in)
{
    const uint32_t age_ticks = bits_get_number(in, 0) + 1, span_ticks = read_span_ticks(in);
    in->faulty |= age_ticks > span_ticks || age_ticks > tick;
    t->start_tick = tick - age_ticks;
    t->end_tick = t->start_tick + span_ticks;
    memset(t->from, 0, t->count * sizeof *t->from);
    for (uint32_t part = 0, first = 0; part < TRACK_PARTS; first += t->parts[part++].count) {
        const uint32_t count = t->parts[part].count;
        if (count == 0)
            continue;
        t->parts[part].exponent = (int)bits_get(in, EXPONENT_BITS) + TRACK_LOWEST_EXPONENT;
        read_symbols(in, t->from + first, count);
        memcpy(t->to + first, t->from + first, count * sizeof *t->to);
        read_symbols(in, t->to + first, count);
    }
}

void track_sample(const track *t, uint64_t tick, float *values)
{
    const float share = track_share(t, tick);
    for (uint32_t part = 0, first = 0; part < TRACK_PARTS; first += t->parts[part++].count) {
        const float quantum = track_quantum(t->parts[part].exponent);
        for (size_t i = first, end = (size_t)first + t->parts[part].count; i < end; i++)
            values[i] = quantum * mixf((float)t->from[i], (float)t->to[i], share);
    }
}
