#include "lod/detail/track_encoder.h"

#include <float.h>

#define MISS_SMOOTHING 0.15f /* for each span */

void encoder_scratch_free(encoder_scratch *s)
{
    FREE_ALL(s->values.items, s->earlier_values.items, s->bends.items, s->symbols.items);
    buffer_free(&s->key.words);
}

track_encoder track_encoder_open(uint32_t count, int exponent, uint64_t serial, double rate_hz)
{
    return (track_encoder){.broadcast = {{.count = count, .exponent = exponent}, .serial = serial},
                           .memory_ticks = track_history_ticks(rate_hz)};
}

void track_encoder_close(track_encoder *enc)
{
    free(enc->broadcast.track.from);
    buffer_free(&enc->log.bits.words);
    buffer_free(&enc->last_log.bits.words);
}

void track_encoder_keep_only_log(track_encoder *enc)
{
    track *t = &enc->broadcast.track;
    if (enc->log.bits.words.size == 0)
        return;
    free(t->from);
    t->from = t->to = NULL;
}

static track copy_of(const track *t)
{
    track copy = *t;
    copy.from = t->from ? memory_copy(t->from, 2 * (size_t)t->count, sizeof *t->from)
                        : NEW(int32_t, 2 * (size_t)t->count);
    copy.to = copy.from + t->count;
    return copy;
}

void track_encoder_begin(track_encoder *enc, uint64_t tick, const float *values)
{
    track *t = &enc->broadcast.track;
    t->from = NEW(int32_t, 2 * (size_t)t->count);
    t->to = t->from + t->count;
    track_stand(t, tick, values);
}

void track_encoder_take_over(track_encoder *enc, const track_encoder *from)
{
    track *t = &enc->broadcast.track;
    const int exponent = t->exponent;
    const float factor = ldexpf(1, from->broadcast.track.exponent - exponent);
    free(t->from);
    *t = copy_of(&from->broadcast.track);
    t->exponent = exponent;
    for (uint32_t i = 0; i < 2 * t->count; i++)
        t->from[i] = (int32_t)clampf((float)t->from[i] * factor, -TRACK_LIMIT, TRACK_LIMIT);
}

/* The key is made elsewhere, since a writer keeps room for the worst. */
static void begin_log(track_encoder *enc, bit_writer *key)
{
    const track *t = &enc->broadcast.track;
    const track_log spent = enc->last_log;
    enc->last_log = enc->log;
    enc->log = (track_log){t->end_tick, spent.bits};
    bits_clear(&enc->log.bits);
    bits_clear(key);
    track_write_key(t, t->start_tick + 1, key);
    const bytes written = bits_finish(key);
    buffer_append(&enc->log.bits.words, written.data, written.size);
    enc->log.bits.words.failed |= key->words.failed;
}

float track_encoder_lead_to(track_encoder *enc, uint64_t end_tick, const float *values,
                            encoder_scratch *scratch)
{
    broadcast *b = &enc->broadcast;
    if (enc->log.bits.words.size == 0 || b->track.end_tick - enc->log.key_end_tick >= enc->memory_ticks)
        begin_log(enc, &scratch->key);
    bit_writer *advances = &enc->log.bits;
    const size_t first_byte = advances->words.size;
    const track_misses misses = track_advance(&b->track, values, (uint32_t)(end_tick - b->track.end_tick),
                                              LIST_RESERVE(scratch->symbols, b->track.count), advances);
    b->advance_bits = (uint32_t)(8 * (advances->words.size - first_byte)) + advances->pending_count;
    b->advance = bits_finish(advances).data + first_byte;
    if (advances->words.failed)
        abort();
    /* A span that guesses is about as wrong as its guesses turn out. */
    const float miss2 = (enc->spare_ticks ? mixf(misses.after, misses.before, 0.5f) : misses.after) *
                        (float)b->track.count * track_step(2 * b->track.exponent);
    enc->miss2 = enc->miss2 > 0 ? mixf(enc->miss2, miss2, MISS_SMOOTHING) : miss2 + FLT_MIN;
    return misses.before;
}

static void replay(const track_log *log, uint64_t tick, track *t)
{
    bit_reader in = {.from = {log->bits.words.data, log->bits.words.size}};
    track_read_key(t, 1, &in);
    t->start_tick = log->key_end_tick - t->end_tick;
    t->end_tick = log->key_end_tick;
    for (;;) {
        in.position = (in.position + 7) / 8 * 8;
        if (t->end_tick >= tick || in.position >= 8 * in.from.size)
            return;
        track_read_advance(t, &in);
    }
}

void track_encoder_recall(const track_encoder *enc, uint64_t tick, float *values)
{
    track t = copy_of(&enc->broadcast.track);
    const bool is_earlier = tick <= enc->log.key_end_tick && enc->last_log.bits.words.size > 0;
    if (enc->log.bits.words.size > 0 && (tick <= t.start_tick || !enc->broadcast.track.from))
        replay(is_earlier ? &enc->last_log : &enc->log, tick, &t);
    track_sample(&t, tick > t.end_tick || t.end_tick - tick > t.end_tick - t.start_tick ? t.end_tick : tick,
                 values);
    free(t.from);
}
