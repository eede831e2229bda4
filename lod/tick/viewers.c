/* The ticker's viewers, in order of id, and what each has asked for. */
#include <inttypes.h>
#include <string.h>

#include "lod/tick/state.h"

static size_t viewer_place(const ticker *t, uint64_t id)
{
    size_t low = 0;
    for (size_t high = t->viewers.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (t->viewers.items[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

viewer *ticker_find_viewer(const ticker *t, uint64_t id)
{
    const size_t place = viewer_place(t, id);
    return place < t->viewers.count && t->viewers.items[place]->id == id ? t->viewers.items[place] : NULL;
}

void ticker_join(ticker *t, uint64_t viewer_id, pose_encoding encoding)
{
    if (ticker_find_viewer(t, viewer_id))
        return;
    const size_t place = viewer_place(t, viewer_id);
    viewer **viewers = LIST_RESERVE(t->viewers, t->viewers.count + 1);
    memmove(viewers + place + 1, viewers + place, (t->viewers.count++ - place) * sizeof(viewer *));
    viewers[place] =
        viewer_new(viewer_id, encoding, t->def.stepped, &t->forecast, &t->news, t->model_messages);
}

void ticker_compress(ticker *t, uint64_t viewer_id, bytes cached_hashes)
{
    viewer *v = ticker_find_viewer(t, viewer_id);
    if (v)
        asset_streamer_compress(&v->assets, cached_hashes, t->compressed_tiles);
}

void ticker_spare_models(ticker *t, uint64_t viewer_id, bytes cached_hashes)
{
    viewer *v = ticker_find_viewer(t, viewer_id);
    if (v)
        asset_streamer_compress(&v->assets, cached_hashes, NULL);
}

void ticker_limit_kinds(ticker *t, uint64_t viewer_id, uint32_t kinds)
{
    viewer *v = ticker_find_viewer(t, viewer_id);
    if (v)
        v->assets.unknown_kinds = ~(kinds | 1u << MODEL_TREE);
}

void ticker_leave(ticker *t, uint64_t viewer_id)
{
    viewer *v = ticker_find_viewer(t, viewer_id);
    if (!v)
        return;
    const size_t place = viewer_place(t, viewer_id);
    memmove(t->viewers.items + place, t->viewers.items + place + 1,
            (--t->viewers.count - place) * sizeof(viewer *));
    t->frames_skipped += v->frames_skipped;
    touches_forget_client(t, viewer_id);
    viewer_free(v, &t->lods);
}

void ticker_set_camera(ticker *t, uint64_t viewer_id, const camera *c)
{
    viewer *v = ticker_find_viewer(t, viewer_id);
    if (!v)
        return;
    v->assets.planned &= v->interest.has_camera;
    v->interest.has_camera = true;
    v->latest_camera = *c;
}

void ticker_set_options(ticker *t, uint64_t viewer_id, const view_options *options)
{
    viewer *v = ticker_find_viewer(t, viewer_id);
    if (!v)
        return;
    v->interest.options = *options;
    v->must_scan = true;
}

void ticker_acknowledge(ticker *t, uint64_t viewer_id, uint64_t frame_number)
{
    viewer *v = ticker_find_viewer(t, viewer_id);
    if (v)
        pacing_acknowledge(&v->pacing, frame_number, ticker_now(t));
}

bool ticker_set_pins(ticker *t, uint64_t viewer_id, const pin *pins, size_t count, error *err)
{
    viewer *v = ticker_find_viewer(t, viewer_id);
    if (!v)
        return true;
    v->interest.most_pinned = t->def.most_pinned_trees;
    if (!interest_pin(&v->interest, &t->rules.world.changes, pins, count, &t->work, err))
        return false;
    v->assets.planned = false;
    v->must_scan = true;
    return true;
}

bool ticker_set_colliders(ticker *t, uint64_t viewer_id, bytes colliders, error *err)
{
    return colliders_set(&t->rules.colliders, viewer_id, colliders, err);
}

bool ticker_set_grabs(ticker *t, uint64_t viewer_id, bytes grabs, error *err)
{
    return colliders_set_grabs(&t->rules.colliders, &t->rules.world, viewer_id, grabs, err);
}

bool ticker_follow_events(ticker *t, uint64_t viewer_id, uint64_t after, buffer *out, error *err)
{
    const tick_events *b = &t->news;
    viewer *v = ticker_find_viewer(t, viewer_id);
    after = after == UINT64_MAX ? b->events->last : after;
    /* The client may come from a daemon that was ahead of this one. */
    if (after > b->events->last + (t->rules.log.is_shared ? EVENTS_KEPT : 0) ||
        after + 1 < event_log_oldest(b->events))
        return error_set(err,
                         "events after %" PRIu64 " cannot be sent; this world has those after %" PRIu64
                         ", up to %" PRIu64,
                         after, event_log_oldest(b->events) - 1, b->events->last);
    if (v) {
        v->reader.follows_all = true;
        v->reader.last_event = after;
        reader_write_events(&v->reader, b, &v->assets, out);
        t->work += 3 * WORK_A_BYTE * (double)out->size;
    }
    return true;
}
