/* The `coded` key of a tile, which stands for its trees and its ground. See docs/assets.md. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/wire/messages.h"
#include "proto/wire/msgpack_read.h"

/* What a tile's rounding is scaled to. A plant's reach is from its foot to its furthest part. */
typedef struct tile_sizes {
    float tile_m, least_reach_m, most_reach_m;
} tile_sizes;

/* Appends the key's bytes. Returns false, and appends nothing, if a value is too large to be coded. */
bool coded_tile_write(buffer *out, const tile *t, tile_sizes sizes);

/* One block to be freed with memory_free(), or NULL. Its values are yet to be checked. */
tile *coded_tile_read(const fields *f);
