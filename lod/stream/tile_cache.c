#include "lod/stream/tile_cache.h"

#include <stdatomic.h>

/* The map wraps onto a square of slots, which is wider than a default camera sees. */
enum {
    SIDE = 32
};

typedef struct slot {
    atomic_bool busy;
    tile_key key;
    buffer message;
} slot;

struct tile_cache {
    slot slots[SIDE * SIDE];
};

tile_cache *tile_cache_new(void)
{
    return NEW(tile_cache, 1);
}

void tile_cache_free(tile_cache *cache)
{
    for (size_t i = 0; i < COUNT_OF(cache->slots); i++)
        buffer_free(&cache->slots[i].message);
    memory_free(cache);
}

/* NULL if another thread has it. */
static slot *lock_slot(tile_cache *cache, tile_key key)
{
    slot *s = &cache->slots[(uint32_t)key.z % SIDE * SIDE + (uint32_t)key.x % SIDE];
    return atomic_exchange(&s->busy, true) ? NULL : s;
}

bool tile_cache_get(tile_cache *cache, tile_key key, buffer *out)
{
    slot *s = lock_slot(cache, key);
    if (!s)
        return false;
    const bool found = s->message.size > 0 && s->key.x == key.x && s->key.z == key.z;
    if (found)
        buffer_append(out, s->message.data, s->message.size);
    atomic_store(&s->busy, false);
    return found;
}

void tile_cache_put(tile_cache *cache, tile_key key, const buffer *message)
{
    slot *s = message->failed ? NULL : lock_slot(cache, key);
    if (!s)
        return;
    s->key = key;
    s->message.size = 0;
    buffer_append(&s->message, message->data, message->size);
    atomic_store(&s->busy, false);
}
