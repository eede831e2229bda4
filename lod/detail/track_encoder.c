#include "lod/detail/track_encoder.h"

/* The byte before each span of a log. */
enum {
    SPAN_ADVANCE,
    SPAN_KEY
};

void track_scratch_free(track_scratch *s)
{
    FREE_ALL(s->values.items, s->symbols.items);
    buffer_free(&s->bits.words);
}

track_encoder track_encoder_open(track layout, uint64_t serial, double rate_hz)
{
    return (track_encoder){{serial, .track = layout}, .memory_ticks = track_history_ticks(rate_hz)};
}

void track_encoder_close(track_encoder *enc)
{
    FREE_ALL(enc->broadcast.track.from, enc->plain_hinges);
    buffer_free(&enc->log.spans);
    buffer_free(&enc->last_log.spans);
}

void track_encoder_keep_only_log(track_encoder *enc)
{
    track *t = &enc->broadcast.track;
    memory_free(t->from);
    t->from = t->to = NULL;
}

static void give_memory(track *t)
{
    t->from = NEW(int32_t, 2 * (size_t)t->count);
    t->to = t->from + t->count;
}

void track_encoder_restart(track_encoder *enc, uint64_t start_tick, const float *values, uint64_t tick)
{
    if (track_encoder_has_begun(enc))
        enc->restart_tick = tick;
    else
        give_memory(&enc->broadcast.track);
    track_stand(&enc->broadcast.track, start_tick, values);
    enc->span_tick = tick;
    enc->has_restarted = true;
}

/* Returns where the bits now are. Eight bytes can be read from any of them. */
static const uint8_t *log_span(track_log *log, uint8_t kind, bit_writer *bits)
{
    const bytes written = bits_finish(bits);
    uint8_t *room = buffer_extend(&log->spans, 1 + written.size + sizeof(uint64_t));
    if (!room || bits->words.failed)
        memory_fail();
    log->spans.size -= sizeof(uint64_t);
    *room = kind;
    return written.data ? memcpy(room + 1, written.data, written.size) : room + 1;
}

void track_encoder_advance(track_encoder *enc, const track_goal *goal, track_scratch *scratch,
                           float misses[TRACK_PARTS])
{
    broadcast *b = &enc->broadcast;
    bit_writer *bits = &scratch->bits;
    bits_clear(bits);
    track_advance(&b->track, goal, LIST_RESERVE(scratch->symbols, b->track.count), bits, misses);
    b->advance_bits = enc->has_restarted ? 0 : (uint32_t)(8 * bits->words.size) + bits->pending_count;
    if (!enc->has_restarted) {
        b->advance = log_span(&enc->log, SPAN_ADVANCE, bits);
        enc->span_tick = b->track.start_tick + 1;
    }

    const bool begins_log =
        enc->log.spans.size == 0 || enc->span_tick - enc->log.start_tick > enc->memory_ticks;
    if (begins_log) {
        const track_log spent = enc->last_log;
        enc->last_log = enc->log;
        enc->log = (track_log){enc->span_tick - 1, enc->restart_tick, spent.spans};
        enc->log.spans.size = 0;
    }
    if (begins_log || enc->has_restarted) {
        bits_clear(bits);
        track_write_key(&b->track, enc->span_tick, bits);
        log_span(&enc->log, SPAN_KEY, bits);
    }
    enc->has_restarted = false;
}

static bool is_after(uint64_t tick, uint64_t other)
{
    return (int64_t)(tick - other) > 0;
}

/* Returns the latest restart. */
static uint64_t replay(const track_log *log, uint64_t tick, track *t)
{
    bit_reader in = {.from = {log->spans.data, log->spans.size}};
    uint64_t restart_tick = log->restart_tick;
    t->end_tick = log->start_tick;
    do {
        const bool is_first = in.position == 0;
        if (bits_get(&in, 8) == SPAN_ADVANCE) {
            track_read_advance(t, &in);
        } else {
            restart_tick = is_first ? restart_tick : t->end_tick + 1;
            track_read_key(t, t->end_tick + 1, &in);
        }
        in.position = (in.position + 7) / 8 * 8;
    } while (is_after(tick, t->end_tick) && in.position < 8 * in.from.size);
    return restart_tick;
}

uint64_t track_encoder_recall(const track_encoder *enc, uint64_t span_tick, uint64_t tick, float *values)
{
    track t = enc->broadcast.track;
    uint64_t restart_tick = enc->restart_tick;
    const bool is_past = !t.from || is_after(enc->span_tick, span_tick);
    if (is_past)
        give_memory(&t);
    if (is_past && enc->log.spans.size > 0) {
        const bool is_earlier = !is_after(span_tick, enc->log.start_tick) && enc->last_log.spans.size > 0;
        restart_tick = replay(is_earlier ? &enc->last_log : &enc->log, span_tick, &t);
    }
    t.end_tick += t.end_tick == t.start_tick; /* it was let go before its first span */
    track_sample(&t,
                 is_after(tick, t.end_tick)     ? t.end_tick
                 : is_after(tick, t.start_tick) ? tick
                                                : t.start_tick,
                 values);
    if (is_past)
        memory_free(t.from);
    return restart_tick;
}
