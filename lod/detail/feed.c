#include "lod/detail/feed.h"

/* Mean squares, in steps, of how far a span's end missed. Rounding alone gives about 0.11. Past the first
 * the next span is shorter, and under the second it is longer. */
#define SHORTEN_MISS 0.42f
#define LENGTHEN_MISS 0.26f

/* Of the speed over the last span, the share that is expected to last through the next. */
#define PERSISTENCE 0.8f

void feed_scratch_free(feed_scratch *s)
{
    free(s->values.items);
    free(s->symbols.items);
}

feed feed_open(uint32_t count, int exponent, uint64_t tick, uint64_t serial)
{
    int32_t *values = NEW(int32_t, 2 * (size_t)count);
    return (feed){
        .broadcast = {{count, exponent, tick - 2, tick - 1, values, values + count}, .serial = serial}};
}

void feed_close(feed *f)
{
    free(f->broadcast.track.from);
    free(f->last_values);
    buffer_free(&f->broadcast.advance.words);
}

static void advance(feed *f, uint32_t span_ticks, feed_scratch *scratch)
{
    broadcast *b = &f->broadcast;
    bits_clear(&b->advance);
    track_advance(&b->track, scratch->values.items, span_ticks,
                  LIST_RESERVE(scratch->symbols, b->track.count), &b->advance);
}

void feed_lead_to(feed *f, uint32_t span_ticks, feed_scratch *scratch)
{
    const float per_step = ldexpf(1, -f->broadcast.track.exponent);
    for (uint32_t i = 0; i < f->broadcast.track.count; i++)
        scratch->values.items[i] *= per_step;
    advance(f, span_ticks, scratch);
}

static uint32_t next_span_ticks(const feed *f, const float *values, uint32_t longest_ticks)
{
    const track *t = &f->broadcast.track;
    const uint32_t last_ticks = (uint32_t)(t->end_tick - t->start_tick);
    const float per_step = ldexpf(1, -t->exponent), back = 1 / (float)last_ticks;
    float misses = 0;
    for (uint32_t i = 0; i < t->count; i++) {
        /* The span ended a tick ago. */
        const float miss = mixf(values[i], f->last_values[i], back) * per_step - (float)t->to[i];
        misses += miss * miss;
    }
    if (misses > SHORTEN_MISS * (float)t->count)
        return misses > 3 * SHORTEN_MISS * (float)t->count ? (last_ticks + 1) / 2
                                                           : last_ticks - (last_ticks > 1);
    return last_ticks + (misses < LENGTHEN_MISS * (float)t->count && last_ticks < longest_ticks);
}

void feed_follow(feed *f, uint32_t longest_span_ticks, feed_scratch *scratch)
{
    track *t = &f->broadcast.track;
    float *values = scratch->values.items;
    if (!f->last_values) {
        f->last_values = memory_copy(values, t->count, sizeof *values);
        feed_lead_to(f, 1, scratch);
        /* Nobody holds the span before, so it is free to be still. */
        memcpy(t->from, t->to, t->count * sizeof *t->from);
        return;
    }
    const uint32_t span_ticks = next_span_ticks(f, values, longest_span_ticks);
    const float ahead = PERSISTENCE * (float)(span_ticks - 1) / (float)(t->end_tick - t->start_tick);
    const float per_step = ldexpf(1, -t->exponent);
    for (uint32_t i = 0; i < t->count; i++) {
        const float now = values[i];
        values[i] = (now + ahead * (now - f->last_values[i])) * per_step;
        f->last_values[i] = now;
    }
    advance(f, span_ticks, scratch);
}
