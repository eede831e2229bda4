#include "clients/c/model_cache.h"

#include <string.h>

#include "proto/base/heap.h"
#include "proto/wire/asset.h"
#include "proto/wire/baked_file.h"
#include "proto/wire/compress.h"
#include "proto/wire/request.h"

typedef struct saved_model {
    size_t size;
    uint8_t data[];
} saved_model;

/* Or 0 if it is damaged. */
static uint64_t hash_of_saved(bytes saved)
{
    unpacker u = {0};
    buffer storage = {0};
    fields f;
    error err;
    uint64_t hash = 0;
    if (unpack_message(&u, saved, &f, &err)) {
        hash = field_unsigned(&f, "hash", UINT64_MAX);
        const message_type type = wire_message_type(&f);
        if (type == MESSAGE_ASSET)
            wire_asset_content(&f);
        else if (type != MESSAGE_COMPRESSED)
            hash = 0;
        else if (wire_expand(&f, &storage, &u))
            memory_free(wire_read_model(&f, 0));
        hash = err.text[0] ? 0 : hash;
    }
    unpacker_free(&u);
    buffer_free(&storage);
    return hash;
}

void model_cache_keep(model_cache *s, uint64_t hash, bytes saved)
{
    const bool wanted = s->saved.count < WIRE_MAX_CACHED_MODELS && !id_map_get(&s->saved, hash);
    saved.size = s->hashes_only ? 0 : saved.size;
    saved_model *copy = wanted ? memory_try(sizeof *copy + saved.size) : NULL;
    if (!copy)
        return;
    copy->size = saved.size;
    memcpy(copy->data, saved.data, saved.size);
    if (id_map_put(&s->saved, hash, copy))
        buffer_append(&s->hashes, &hash, sizeof hash);
    else
        memory_free(copy);
}

static void keep_shipped(void *cache, uint64_t hash, bytes asset)
{
    model_cache_keep(cache, hash, asset);
}

void model_cache_add(model_cache *s, bytes saved)
{
    if (baked_file_is_one(saved)) {
        baked_file_read_assets(saved, keep_shipped, s, &(error){0});
        return;
    }
    const uint64_t hash = hash_of_saved(saved);
    if (hash)
        model_cache_keep(s, hash, saved);
}

bytes model_cache_find(const model_cache *s, const fields *f)
{
    const saved_model *saved = id_map_get(&s->saved, field_unsigned(f, "hash", UINT64_MAX));
    if (saved)
        return (bytes){saved->data, saved->size};
    fields_fail(f, "a model is said to be cached, and is not");
    return (bytes){0};
}

void model_cache_free(model_cache *s)
{
    id_map_free_with_values(&s->saved);
    buffer_free(&s->hashes);
}
