#include "server/cluster/shared_inputs_items.h"

/* A tick thread that has stalled loses what came last, and hears it again soon. */
enum {
    MOST_INBOX_BYTES = 16 << 20
};

held_items *items_at(id_map *map, uint64_t key)
{
    held_items *found = id_map_get(map, key);
    if (!found && !id_map_put(map, key, found = NEW(held_items, 1)))
        abort();
    found->key = key;
    return found;
}

static void items_free(held_items *items)
{
    if (!items)
        return;
    buffer_free(&items->colliders);
    buffer_free(&items->grabs);
    free(items);
}

void items_remove(id_map *map, uint64_t key)
{
    items_free(id_map_remove(map, key));
}

void items_free_all(id_map *map)
{
    size_t cursor = 0;
    for (held_items *items; (items = id_map_next(map, &cursor));)
        items_free(items);
    id_map_free(map);
}

void items_replace(buffer *items, bytes fresh)
{
    items->size = 0;
    buffer_append(items, fresh.data, fresh.size);
}

void shared_inputs_init(shared_inputs *h, uint64_t node)
{
    *h = (shared_inputs){.node = node};
    if (uv_mutex_init(&h->lock) != 0)
        abort();
}

void shared_inputs_free(shared_inputs *h)
{
    items_free_all(&h->told);
    items_free_all(&h->heard);
    free(h->remote.items);
    for (size_t i = 0; i < h->early.count; i++)
        buffer_free(&h->early.items[i]);
    free(h->early.items);
    unpacker_free(&h->unpacker);
    shared_inputs_post_free(&h->outbox);
    for (size_t i = 0; i < h->inbox.count; i++)
        buffer_free(&h->inbox.items[i]);
    free(h->inbox.items);
    uv_mutex_destroy(&h->lock);
}

shared_inputs_post shared_inputs_take_post(shared_inputs *h)
{
    uv_mutex_lock(&h->lock);
    const shared_inputs_post post = h->outbox;
    h->outbox = (shared_inputs_post){0};
    uv_mutex_unlock(&h->lock);
    return post;
}

void shared_inputs_post_free(shared_inputs_post *post)
{
    for (size_t i = 0; i < post->messages.count; i++)
        buffer_free(&post->messages.items[i].data);
    free(post->messages.items);
    free(post->concerns.items);
}

void shared_inputs_receive(shared_inputs *h, bytes message)
{
    uv_mutex_lock(&h->lock);
    if (h->inbox_bytes < MOST_INBOX_BYTES) {
        LIST_PUSH(h->inbox, (buffer){0});
        buffer_append(&h->inbox.items[h->inbox.count - 1], message.data, message.size);
        h->inbox_bytes += message.size;
    }
    uv_mutex_unlock(&h->lock);
}
