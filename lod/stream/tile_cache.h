/* The compressed or coded tiles sent lately, so that a crowd pays for each once. Any thread may call it, and
 * none waits. */
#pragma once

#include "lod/camera/interest.h"
#include "proto/base/buffer.h"

typedef struct tile_cache tile_cache;

tile_cache *tile_cache_new(void);
void tile_cache_free(tile_cache *cache);

/* Appends the tile's message and returns true, if it is at hand. */
bool tile_cache_get(tile_cache *cache, tile_key key, buffer *out);
void tile_cache_put(tile_cache *cache, tile_key key, const buffer *message);
