#include "clients/c/model_cache.h"

#include <stdlib.h>
#include <string.h>

#include "proto/wire/compress.h"
#include "proto/wire/request.h"

typedef struct saved_model {
    size_t size;
    uint8_t data[];
} saved_model;

static wire_model *read_saved(bytes saved, uint64_t *hash)
{
    unpacker u = {0};
    buffer storage = {0};
    fields f;
    error err;
    wire_model *model = NULL;
    if (unpack_message(&u, saved, &f, &err)) {
        *hash = field_unsigned(&f, "hash", UINT64_MAX);
        model = wire_expand(&f, &storage, &u) ? wire_read_model(&f) : NULL;
    }
    unpacker_free(&u);
    buffer_free(&storage);
    return model;
}

void model_cache_keep(model_cache *s, uint64_t hash, bytes saved)
{
    const bool wanted = s->saved.count < WIRE_MAX_CACHED_MODELS && !id_map_get(&s->saved, hash);
    saved_model *copy = wanted ? malloc(sizeof *copy + saved.size) : NULL;
    if (!copy)
        return;
    copy->size = saved.size;
    memcpy(copy->data, saved.data, saved.size);
    if (id_map_put(&s->saved, hash, copy))
        buffer_append(&s->hashes, &hash, sizeof hash);
    else
        free(copy);
}

void model_cache_add(model_cache *s, bytes saved)
{
    uint64_t hash = 0;
    wire_model *model = read_saved(saved, &hash);
    if (model)
        model_cache_keep(s, hash, saved);
    free(model);
}

wire_model *model_cache_take(const model_cache *s, const fields *f)
{
    const uint32_t id = (uint32_t)field_unsigned(f, "model", UINT32_MAX);
    uint64_t hash = field_unsigned(f, "hash", UINT64_MAX);
    const saved_model *saved = fields_ok(f) ? id_map_get(&s->saved, hash) : NULL;
    wire_model *model = saved ? read_saved((bytes){saved->data, saved->size}, &hash) : NULL;
    if (model)
        model->id = id;
    else
        fields_fail(f, "%s",
                    saved ? "out of memory for a model" : "a model is said to be cached, and is not");
    return model;
}

void model_cache_free(model_cache *s)
{
    id_map_free_with_values(&s->saved);
    buffer_free(&s->hashes);
}
