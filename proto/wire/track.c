#include "proto/wire/track.h"

#include <stdlib.h>

#include "proto/base/vec.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* The encoder's loops are compiled twice on x86, whose baseline lacks a vector multiply and clamp for whole
 * numbers. Both give the same bits. */
#define LOOP static inline __attribute__((always_inline))
#ifdef __x86_64__
#define WIDE __attribute__((target("avx2,bmi,bmi2")))
#define HAS_WIDE() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
#else
#define WIDE
#define HAS_WIDE() false
#endif

/* Rounding toward the prediction costs a little error and saves many symbols. */
#define ROUNDING 0.27f

enum {
    EXPONENT_BITS = 5,
    INERTIA_BITS = 2,
    CARRY_ONE = 256,
    MOST_CARRY = 1023, /* so that it times any move fits in 32 bits */
    MOST_SIZE_ORDER = 24,
    MOST_SYMBOL_BYTES = 14,
    BLOCK = 64,
    MISS_PARTS = 1024,
    SAMPLES = 64 /* enough values to choose a span's inertia by */
};

static unsigned run_order(uint32_t count, uint32_t nonzero)
{
    return floor_log2((count - nonzero) / nonzero | 1);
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

/* Most symbols are zero, so each of the rest is the run of zeros before it, its sign and its size. */
LOOP void write_symbols(bit_writer *out, const int32_t *symbols, uint32_t count)
{
    uint32_t nonzero = 0;
    uint64_t total = 0;
    for (size_t first = 0; first < count; first += 8 * (size_t)BLOCK) {
        uint32_t part = 0;
        for (size_t i = first, end = count - first > 8 * (size_t)BLOCK ? first + 8 * (size_t)BLOCK : count;
             i < end; i++) {
            nonzero += symbols[i] != 0;
            part += (uint32_t)abs(symbols[i]);
        }
        total += part;
    }
    bits_put_number(out, nonzero, 1);
    if (nonzero == 0)
        return;
    const bool all_ones = total == nonzero;
    const unsigned runs = run_order(count, nonzero),
                   sizes = floor_log2((uint32_t)(3 * (total - nonzero) / (4 * (uint64_t)nonzero)) | 1);
    bits_put_number(out, all_ones ? 0 : sizes + 1, 0);
    for (uint32_t first = 0, next = 0; first < count; first += BLOCK) {
        uint64_t marks = mark_nonzero(symbols + first, count - first > BLOCK ? BLOCK : count - first);
        bit_cursor c = bits_open(out, (size_t)__builtin_popcountll(marks) * MOST_SYMBOL_BYTES);
        if (!c.at)
            return;
        for (; marks; marks &= marks - 1) {
            const uint32_t place = first + (uint32_t)__builtin_ctzll(marks);
            const int32_t symbol = symbols[place];
            bit_code run = bits_number(place - next, runs);
            run.bits |= (uint64_t)(symbol < 0) << run.count++;
            next = place + 1;
            const bit_code size = all_ones ? (bit_code){0} : bits_number((uint32_t)abs(symbol) - 1, sizes);
            if (run.count + size.count > 56) {
                cursor_put(&c, run.bits, run.count);
                run = (bit_code){0};
            }
            cursor_put(&c, run.bits | size.bits << run.count, run.count + size.count);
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

LOOP int32_t coasted(int32_t from, int32_t to, int32_t carry)
{
    return limited(to + (to - from) * carry / CARRY_ONE);
}

LOOP void coast(track *t, uint32_t span_ticks, int32_t carry)
{
    int32_t *restrict from = t->from, *restrict to = t->to;
    t->start_tick = t->end_tick;
    t->end_tick += span_ticks;
    if (carry == 0) {
        memcpy(from, to, t->count * sizeof *from);
        return;
    }
    for (uint32_t i = 0, count = t->count; i < count; i++) {
        const int32_t foretold = coasted(from[i], to[i], carry);
        from[i] = to[i];
        to[i] = foretold;
    }
}

/* By least squares. */
LOOP uint32_t best_inertia(const track *t, const float *targets, float per_step, uint32_t span_ticks)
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

LOOP float in_steps(float value, float per_step)
{
    return clampf(value * per_step, -TRACK_LIMIT, TRACK_LIMIT);
}

void track_stand(track *t, uint64_t tick, const float *values)
{
    const float per_step = track_step(-t->exponent);
    t->start_tick = tick - 1;
    t->end_tick = tick;
    for (uint32_t i = 0, count = t->count; i < count; i++) {
        const float value = in_steps(values[i], per_step);
        t->from[i] = t->to[i] = (int32_t)(value + copysignf(ROUNDING, value));
    }
}

LOOP track_misses advance(track *t, const float *restrict targets, uint32_t span_ticks,
                          int32_t *restrict symbols, bit_writer *out)
{
    const float per_step = track_step(-t->exponent), rounding = ROUNDING;
    const uint32_t inertia = best_inertia(t, targets, per_step, span_ticks), count = t->count;
    const int32_t carry = carry_of(t, span_ticks, inertia);
    int32_t *restrict from = t->from, *restrict to = t->to;
    t->start_tick = t->end_tick;
    t->end_tick += span_ticks;
    uint32_t before = 0, after = 0; /* in whole numbers, so that the sum can be vectorised */
    for (uint32_t i = 0; i < count; i++) {
        const int32_t foretold = coasted(from[i], to[i], carry);
        const float miss = in_steps(targets[i], per_step) - (float)foretold;
        symbols[i] = (int32_t)(miss + copysignf(rounding, miss));
        from[i] = to[i];
        to[i] = foretold + symbols[i];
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

WIDE static track_misses advance_wide(track *t, const float *targets, uint32_t span_ticks, int32_t *symbols,
                                      bit_writer *out)
{
    return advance(t, targets, span_ticks, symbols, out);
}

track_misses track_advance(track *t, const float *targets, uint32_t span_ticks, int32_t *symbols,
                           bit_writer *out)
{
    return HAS_WIDE() ? advance_wide(t, targets, span_ticks, symbols, out)
                      : advance(t, targets, span_ticks, symbols, out);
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

LOOP void write_key(const track *t, uint64_t tick, bit_writer *out)
{
    int32_t few[2 * BLOCK], *moves = t->count <= 2 * BLOCK ? few : malloc(t->count * sizeof *moves);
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
    if (moves != few)
        free(moves);
}

WIDE static void write_key_wide(const track *t, uint64_t tick, bit_writer *out)
{
    write_key(t, tick, out);
}

void track_write_key(const track *t, uint64_t tick, bit_writer *out)
{
    if (HAS_WIDE())
        write_key_wide(t, tick, out);
    else
        write_key(t, tick, out);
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
    const float step = track_step(t->exponent);
    const float share = (float)(tick - t->start_tick) / (float)(t->end_tick - t->start_tick);
    for (uint32_t i = 0, count = t->count; i < count; i++)
        values[i] = step * mixf((float)t->from[i], (float)t->to[i], share);
}
