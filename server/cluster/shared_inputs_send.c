/* What this daemon's clients hold, and the regions that it wants to hear of. */
#include <string.h>

#include "server/cluster/shared_inputs_items.h"

/* What has not moved is told again this often, for daemons that have only now come to care. */
#define TELL_AGAIN_S 0.25
#define CONCERNS_EVERY_S 0.25

/* A collider is told of in the region of its centre, and may reach this far from it. */
#define COLLIDER_REACH_M (1.75f * WIRE_MAX_COLLIDER_M)

void shared_inputs_note_colliders(shared_inputs *h, uint64_t viewer, bytes colliders)
{
    items_replace(&items_at(&h->own, viewer)->colliders, colliders);
}

void shared_inputs_note_grabs(shared_inputs *h, uint64_t viewer, bytes grabs)
{
    items_replace(&items_at(&h->own, viewer)->grabs, grabs);
}

void shared_inputs_forget(shared_inputs *h, uint64_t viewer)
{
    items_remove(&h->own, viewer);
}

static held_items *items_in(id_map *by_region, vec3 position_m)
{
    held_items *found = items_at(by_region, tile_id(region_at(position_m)));
    found->region = region_at(position_m);
    return found;
}

static void sort_into_regions(const held_items *hand, const ticker *t, id_map *by_region)
{
    for (size_t at = 0; at < hand->colliders.size; at += sizeof(wire_collider)) {
        owned_collider item = {.viewer = hand->key};
        memcpy(&item.collider, hand->colliders.data + at, sizeof item.collider);
        buffer_append(&items_in(by_region, item.collider.pose.position_m)->colliders, &item, sizeof item);
    }
    for (size_t at = 0; at < hand->grabs.size; at += sizeof(wire_grab)) {
        owned_grab item = {.viewer = hand->key};
        memcpy(&item.grab, hand->grabs.data + at, sizeof item.grab);
        vec3 foot_m;
        if (ticker_find_foot(t, item.grab.tree, &foot_m))
            buffer_append(&items_in(by_region, foot_m)->grabs, &item, sizeof item);
    }
}

static bool are_alike(const buffer *a, const buffer *b)
{
    return a->size == b->size && (a->size == 0 || memcmp(a->data, b->data, a->size) == 0);
}

/* It replaces any for that region that the network has yet to take. */
static void post(shared_inputs *h, const held_items *items, uint64_t tick)
{
    shared_inputs_message message = {.region = items->region};
    packer p = record_begin(&message.data, "hands");
    put_unsigned(&p, "node", h->node);
    put_unsigned(&p, "tick", tick);
    put_unsigned(&p, "region", items->key);
    put_bin(&p, "colliders", items->colliders.data, items->colliders.size);
    put_bin(&p, "grabs", items->grabs.data, items->grabs.size);
    record_end(&p);
    uv_mutex_lock(&h->lock);
    size_t place = 0;
    while (place < h->outbox.messages.count && tile_id(h->outbox.messages.items[place].region) != items->key)
        place++;
    if (place == h->outbox.messages.count)
        LIST_PUSH(h->outbox.messages, (shared_inputs_message){0});
    buffer_free(&h->outbox.messages.items[place].data);
    h->outbox.messages.items[place] = message;
    uv_mutex_unlock(&h->lock);
}

/* Regions that have been left come last, so that a collider is never missing from both. */
static bool post_changes(shared_inputs *h, id_map *now, uint64_t tick, double now_s)
{
    bool posted = false;
    size_t cursor = 0;
    for (held_items *items; (items = id_map_next(now, &cursor));) {
        const held_items *before = id_map_get(&h->told, items->key);
        const bool is_known = before && now_s - before->time_s < TELL_AGAIN_S &&
                              are_alike(&before->colliders, &items->colliders) &&
                              are_alike(&before->grabs, &items->grabs);
        items->time_s = is_known ? before->time_s : now_s;
        if (!is_known)
            post(h, items, tick);
        posted |= !is_known;
    }
    cursor = 0;
    for (const held_items *before; (before = id_map_next(&h->told, &cursor));)
        if (!id_map_get(now, before->key)) {
            post(h, &(held_items){before->key, .region = before->region}, tick);
            posted = true;
        }
    return posted;
}

static void add_concern(void *context, sphere place)
{
    const vec3 corner_m = {place.radius_m + COLLIDER_REACH_M, 0, place.radius_m + COLLIDER_REACH_M};
    const tile_key low = region_at(vec3_sub(place.centre_m, corner_m)),
                   high = region_at(vec3_add(place.centre_m, corner_m));
    for (tile_key region = low; region.z <= high.z; region.z++)
        for (region.x = low.x; region.x <= high.x; region.x++)
            items_at(context, tile_id(region))->region = region;
}

static void post_concerns(shared_inputs *h, const ticker *t)
{
    id_map regions = {0};
    ticker_visit_concerns(t, add_concern, &regions);
    /* What our own clients push, others may be pushing too. */
    size_t cursor = 0;
    for (const held_items *items; (items = id_map_next(&h->told, &cursor));) {
        const vec3 middle = {(float)items->region.x + 0.5f, 0, (float)items->region.z + 0.5f};
        add_concern(&regions, (sphere){vec3_scale(middle, REGION_M), REGION_M / 2});
    }
    uv_mutex_lock(&h->lock);
    h->outbox.has_concerns = true;
    h->outbox.concerns.count = cursor = 0;
    for (const held_items *items; (items = id_map_next(&regions, &cursor));)
        LIST_PUSH(h->outbox.concerns, items->region);
    uv_mutex_unlock(&h->lock);
    items_free_all(&regions);
}

void shared_inputs_tell(shared_inputs *h, const ticker *t, double now_s)
{
    id_map now = {0};
    size_t cursor = 0;
    for (const held_items *hand; (hand = id_map_next(&h->own, &cursor));)
        sort_into_regions(hand, t, &now);
    bool posted = post_changes(h, &now, ticker_now(t) + 1, now_s);
    items_free_all(&h->told);
    h->told = now;
    if (now_s >= h->concerns_due_s) {
        h->concerns_due_s = now_s + CONCERNS_EVERY_S;
        post_concerns(h, t);
        posted = true;
    }
    if (posted && h->wake)
        h->wake(h->context);
}
