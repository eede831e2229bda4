#include "lod/detail/feed.h"

#include <float.h>

#define MISS_SMOOTHING 0.15f /* for each span */

void feed_scratch_free(feed_scratch *s)
{
    free(s->values.items);
    free(s->earlier_values.items);
    free(s->bends.items);
    free(s->symbols.items);
}

feed feed_open(uint32_t count, int exponent, uint64_t serial, double rate_hz)
{
    return (feed){.broadcast = {{count, exponent}, .serial = serial},
                  .memory_ticks = feed_kept_ticks(rate_hz)};
}

static void free_log(feed_log *log)
{
    free(log->start.from);
    buffer_free(&log->advances.words);
}

void feed_close(feed *f)
{
    free(f->broadcast.track.from);
    free_log(&f->log);
    free_log(&f->last_log);
}

/* Keeps `copy`'s memory if it has any. */
static void copy_track(const track *t, track *copy)
{
    const size_t size = 2 * (size_t)t->count * sizeof *t->from;
    int32_t *values = copy->from ? memcpy(copy->from, t->from, size) : memory_copy(t->from, 1, size);
    *copy = *t;
    copy->from = values;
    copy->to = values + t->count;
}

void feed_begin(feed *f, uint64_t tick, const float *values)
{
    track *t = &f->broadcast.track;
    t->from = NEW(int32_t, 2 * (size_t)t->count);
    t->to = t->from + t->count;
    track_stand(t, tick, values);
    copy_track(t, &f->log.start);
}

void feed_take_over(feed *f, const feed *from)
{
    track *t = &f->broadcast.track;
    const int exponent = t->exponent;
    const float factor = ldexpf(1, from->broadcast.track.exponent - exponent);
    copy_track(&from->broadcast.track, t);
    t->exponent = exponent;
    for (uint32_t i = 0; i < 2 * t->count; i++)
        t->from[i] = (int32_t)clampf((float)t->from[i] * factor, -TRACK_LIMIT, TRACK_LIMIT);
    copy_track(t, &f->log.start);
}

float feed_lead_to(feed *f, uint64_t end_tick, const float *values, feed_scratch *scratch)
{
    broadcast *b = &f->broadcast;
    if (b->track.end_tick - f->log.start.end_tick >= f->memory_ticks) {
        const feed_log spent = f->last_log;
        f->last_log = f->log;
        f->log = spent;
        copy_track(&b->track, &f->log.start);
        bits_clear(&f->log.advances);
    }
    bit_writer *advances = &f->log.advances;
    const size_t first_byte = advances->words.size;
    const track_misses misses = track_advance(&b->track, values, (uint32_t)(end_tick - b->track.end_tick),
                                              LIST_RESERVE(scratch->symbols, b->track.count), advances);
    b->advance_bits = (uint32_t)(8 * (advances->words.size - first_byte)) + advances->pending_count;
    b->advance = bits_finish(advances).data + first_byte;
    if (advances->words.failed)
        abort();
    /* A span that guesses is about as wrong as its guesses turn out. */
    const float miss2 = ldexpf((f->spare_ticks ? mixf(misses.after, misses.before, 0.5f) : misses.after) *
                                   (float)b->track.count,
                               2 * b->track.exponent);
    f->miss2 = f->miss2 > 0 ? mixf(f->miss2, miss2, MISS_SMOOTHING) : miss2 + FLT_MIN;
    return misses.before;
}

void feed_recall(const feed *f, uint64_t tick, float *values)
{
    const feed_log *log = tick > f->log.start.end_tick || !f->last_log.start.from ? &f->log : &f->last_log;
    track t = {0};
    copy_track(&log->start, &t);
    bit_reader in = {.from = {log->advances.words.data, log->advances.words.size}};
    while (t.end_tick < tick && in.position < 8 * in.from.size) {
        track_read_advance(&t, &in);
        in.position = (in.position + 7) / 8 * 8;
    }
    track_sample(&t, tick > t.end_tick || t.end_tick - tick > t.end_tick - t.start_tick ? t.end_tick : tick,
                 values);
    free(t.from);
}
