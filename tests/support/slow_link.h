/* One viewer of a real-time ticker, behind a simulated link. Bytes leave in order at the link's rate, wait in
 * a queue of any length, and are never lost. The viewer reads and acknowledges once a tick. Time is in ticks.
 */
#pragma once

#include <stdio.h>

#include "clients/c/replica.h"
#include "lod/tick/ticker.h"

enum {
    LINK_MOST_DELAY_TICKS = 16
};

typedef struct slow_link {
    ticker *ticker; /* borrowed */
    viewer *viewer;
    double bytes_a_tick;
    uint32_t delay_ticks; /* each way */
    replica replica;

    buffer queue;
    uint64_t ticks;
    struct {
        buffer bytes;
        uint64_t acknowledged;
    } flying[LINK_MOST_DELAY_TICKS]; /* by the tick on which they arrive */

    size_t bytes, frames; /* that the viewer has read */
    size_t counts[MESSAGE_SHAPES + 1];
} slow_link;

/* `l` is zeroed, but for anything in its replica's cache. */
static inline void slow_link_open(slow_link *l, ticker *t, double kbit_s, uint32_t delay_ticks)
{
    const buffer *hashes = &l->replica.cache.hashes;
    l->ticker = t;
    l->viewer = ticker_join(t, 1,
                            &(hello_request){.encoding = ENCODING_COMPACT,
                                             .compressed = true,
                                             .cached = {hashes->data, hashes->size}});
    l->bytes_a_tick = kbit_s * 125 / t->def.rate_hz;
    l->delay_ticks = delay_ticks;
    l->replica.rate_hz = t->def.rate_hz;
}

static inline void slow_link_close(slow_link *l)
{
    ticker_leave(l->ticker, l->viewer);
    replica_free(&l->replica);
    buffer_free(&l->queue);
    for (int i = 0; i < LINK_MOST_DELAY_TICKS; i++)
        buffer_free(&l->flying[i].bytes);
}

static inline void slow_link_enqueue(void *context, uint64_t viewer_id, buffer messages)
{
    slow_link *l = context;
    if (viewer_id == l->viewer->id)
        buffer_append(&l->queue, messages.data, messages.size);
    buffer_free(&messages);
}

static inline void slow_link_read(slow_link *l, buffer *arrived)
{
    l->bytes += arrived->size;
    buffer_append(replica_input(&l->replica), arrived->data, arrived->size);
    arrived->size = 0;
    fields f;
    for (message_type type; replica_next(&l->replica, &type, &f);) {
        l->frames += type == MESSAGE_FRAME;
        l->counts[type]++;
    }
    if (l->replica.error.text[0]) {
        fprintf(stderr, "%s\n", l->replica.error.text);
        abort();
    }
}

static inline void slow_link_tick(slow_link *l)
{
    const uint64_t now = l->ticks++, later = now + l->delay_ticks;
    flow_acknowledge(&l->viewer->flow, l->flying[now % LINK_MOST_DELAY_TICKS].acknowledged,
                     ticker_now(l->ticker));
    ticker_advance(l->ticker, 0, slow_link_enqueue, l);
    const size_t leaving = (size_t)fmin((double)l->queue.size, l->bytes_a_tick);
    buffer_append(&l->flying[later % LINK_MOST_DELAY_TICKS].bytes, l->queue.data, leaving);
    if (leaving)
        buffer_consume(&l->queue, leaving);
    slow_link_read(l, &l->flying[now % LINK_MOST_DELAY_TICKS].bytes);
    const frame *latest = replica_frame(&l->replica, 0);
    l->flying[(later + 1) % LINK_MOST_DELAY_TICKS].acknowledged = latest ? latest->number : 0;
}

static inline bool slow_link_can_draw(const slow_link *l, const placement *tree)
{
    return replica_tree(&l->replica, tree->id) && replica_skeleton(&l->replica, tree->model);
}

/* Fills `nearest` with that many of the scene's trees, in any direction and the nearest first. */
static inline void find_nearest_trees(const scene *s, vec3 eye_m, const placement **nearest, size_t count)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        nearest[i] = s->trees;
    for (const placement *tree = s->trees; tree < s->trees + s->tree_count; tree++) {
        const float distance_m = vec3_distance(tree->position_m, eye_m);
        size_t place = found;
        for (; place > 0 && vec3_distance(nearest[place - 1]->position_m, eye_m) > distance_m; place--)
            if (place < count)
                nearest[place] = nearest[place - 1];
        if (place < count)
            nearest[place] = tree;
        found += found < count;
    }
    if (found < count)
        abort();
}
