#include "lod/viewer/local_viewer.h"

/* A push is streamed if it moves a tree by this share of the tolerance. A smaller one adds to the error of
 * the client's own sway, but as the root of the sum of their squares. */
#define SHOWN_SHARE 0.25f

/* Of changed trees, for a viewer that has just come to a place. */
#define OLD_NEWS_BYTES_S 2e6f

static int compare_to_pinned(const void *tree, const void *item)
{
    const uint32_t a = *(const uint32_t *)tree, b = ((const pinned_tree *)item)->tree;
    return (a > b) - (a < b);
}

static const pinned_tree *find_pin(const interest *in, uint32_t tree)
{
    return in->pinned.count
               ? bsearch(&tree, in->pinned.items, in->pinned.count, sizeof(pinned_tree), compare_to_pinned)
               : NULL;
}

static float tolerance_m_per_m(const viewer *v)
{
    return v->latest_camera.tolerance_px / camera_focal_px(&v->latest_camera);
}

/* In any direction, since a sleeping viewer does not tell of each turn. */
static void list_shown_pushes(viewer *v)
{
    const tick_events *events = v->events;
    relevancy *rel = &v->relevancy;
    const camera *c = &v->latest_camera;
    const bool has_camera = v->interest.has_camera && events->pushed.count > 0;
    const float least_m_per_m = has_camera ? SHOWN_SHARE * tolerance_m_per_m(v) : 0.0f;
    size_t count = 0;
    for (size_t i = 0; i < events->pushed.count; i++) {
        const uint32_t tree = events->pushed.items[i];
        const alarm_zone *push = &events->pushes.items[i];
        const float distance_m = vec3_distance(push->bounds.centre_m, c->eye_m) - push->bounds.radius_m;
        if (!(has_camera && distance_m < c->view_distance_m && push->motion_m > least_m_per_m * distance_m) &&
            !find_pin(&v->interest, tree))
            continue;
        v->is_alarmed |= count >= rel->shown_pushes.count || rel->shown_pushes.items[count] != tree;
        LIST_RESERVE(rel->shown_pushes, count + 1)[count] = tree;
        count++;
    }
    v->is_alarmed |= count < rel->shown_pushes.count;
    rel->shown_pushes.count = count;
}

static bool has_falling_wood(const viewer *v)
{
    LIST_EACH(const placed_fall, fall, v->events->falls)
        if (asset_streamer_has_tile(&v->assets, fall->tile))
            return true;
    return false;
}

static void follow_area(viewer *v)
{
    const world *w = v->forecast->world;
    if (v->events->removed.count)
        interest_unpin_planted(&v->interest, &w->changes, false);
    if (v->interest.predicted.focal_px == 0)
        v->interest.predicted.camera = v->latest_camera;
    const size_t most_bytes = v->stepped ? SIZE_MAX : (size_t)(OLD_NEWS_BYTES_S / w->weather.rate_hz) + 1;
    v->feed.has_old_news |= asset_streamer_send_changes(&v->assets, &v->interest, most_bytes, &v->out);
}

bool local_viewer_wake(viewer *v)
{
    sway_feed *feed = &v->feed;
    if (!feed->has_begun && !viewer_is_watching(v))
        return false;
    feed->is_fresh |= !feed->has_begun;
    feed->has_begun = true;
    follow_area(v);
    if (feed->is_awake || v->events->pushed.count > 0)
        list_shown_pushes(v);
    const bool has_news =
        (v->events->pushed.count > 0 && v->relevancy.shown_pushes.count > 0) || has_falling_wood(v);
    feed->has_content |= has_news;
    /* It sleeps only after an empty frame, which hands its trees back to the client. */
    if (feed->is_awake && !feed->has_content) {
        v->interest.predicted = (predicted_camera){0};
        v->scan.is_current = false;
    }
    return feed->is_awake = feed->has_content;
}

void local_viewer_finish(viewer *v)
{
    const tick_events *events = v->events;
    if (!v->feed.is_awake && (events->trees.count > 0 || events->log->last > events->last_event_before))
        reader_write_news(&v->reader, events, &v->assets, &v->out);
    sway_feed_wrap(&v->feed, v->id, v->forecast->world, events, &v->out);
}

float local_viewer_tolerance_m(const viewer *v, uint32_t tree)
{
    const world *w = v->forecast->world;
    const placement *place = world_tree(w, tree);
    const pinned_tree *pinned = find_pin(&v->interest, tree);
    const float distance_m = tree_tip_distance_m(world_model(w, place), place, v->latest_camera.eye_m);
    return minf(pinned ? pinned->tolerance_m
                       : forecast_sway_share(v->forecast) * v->forecast->largest_reach_m,
                v->interest.has_camera ? distance_m * tolerance_m_per_m(v) : INFINITY);
}
