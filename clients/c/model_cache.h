/* Assets and exact models that were shipped, or saved from earlier connections, by hash. A zeroed cache is
 * empty. */
#pragma once

#include "proto/base/id_map.h"
#include "proto/wire/read_stream.h"

typedef struct model_cache {
    id_map saved;
    buffer hashes;    /* as a hello lists them */
    bool hashes_only; /* for a client that never reads a model */
} model_cache;

/* Copies a saved message, or all those in a baked file. One that is damaged, or that there is no room
 * for, is left out, and so is sent again. */
void model_cache_add(model_cache *s, bytes saved);

/* The same for one that has just been read, and so needs no check. */
void model_cache_keep(model_cache *s, uint64_t hash, bytes saved);

/* The `asset` or `compressed` message that a `cached` one stands for, or else a fault in `f`. */
bytes model_cache_find(const model_cache *s, const fields *f);

void model_cache_free(model_cache *s);
