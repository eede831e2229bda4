/* The tiles and models that one viewer has been sent, and those it is still owed, nearest first. */
#pragma once

#include "lod/camera/interest.h"
#include "lod/stream/tile_cache.h"
#include "proto/wire/compress.h"

typedef struct owed_tile {
    tile_key key;
    float distance_m;
} owed_tile;

typedef struct asset_streamer {
    const scene *scene;
    const changes *changes;
    const model_forms *model_messages; /* one for each model */
    uint32_t unknown_kinds;            /* whose models are withheld, and plants never streamed */
    bool *has_model;
    bool *has_cached;             /* likewise, or NULL if the viewer takes nothing compressed */
    tile_cache *compressed_tiles; /* borrowed, and NULL in the same case */
    LIST(tile_key) tiles;         /* that the viewer has, in order of z and then x */
    LIST(owed_tile) owed;         /* furthest first */
    LIST(uint32_t) owed_models;

    bool planned;
    vec3 planned_eye_m;
    float planned_distance_m;

    /* The message on its way out in parts: a model's, or `tile_message`. */
    const buffer *sending;
    size_t sent_bytes;
    uint32_t sending_model;
    tile_key sending_tile;
    buffer tile_message;

    float work; /* adds up until the viewer clears it */
} asset_streamer;

/* Borrows both. */
asset_streamer asset_streamer_open(const changes *c, const model_forms *model_messages);
void asset_streamer_close(asset_streamer *s);

/* From now on compresses what it sends, and only names the models that have one of these hashes. */
void asset_streamer_compress(asset_streamer *s, bytes cached_hashes, tile_cache *tiles);

typedef struct asset_budget {
    size_t bytes;
    uint32_t fresh_tiles; /* that no other viewer has just been sent, and so take time to make */
} asset_budget;

/* Appends about `budget` of what the viewer lacks, and tells it of tiles that it can drop. Returns the
 * distance to the nearest tree that it has gained or lost by that, or INFINITY. */
float asset_streamer_send(asset_streamer *s, const interest *in, asset_budget budget, buffer *out);

static inline bool asset_streamer_is_owed(const asset_streamer *s)
{
    return !s->planned || s->owed.count > 0;
}

/* Tells it to drop every tile, which it is then owed again. */
void asset_streamer_start_again(asset_streamer *s, buffer *out);

static inline bool asset_streamer_withholds(const asset_streamer *s, uint32_t model)
{
    return s->unknown_kinds >> s->model_messages[model].kind & 1;
}

static inline void asset_streamer_owe_model(asset_streamer *s, uint32_t model)
{
    if (!s->has_model[model])
        LIST_PUSH(s->owed_models, model);
}

/* The place in `tiles` of this one, or of the next that the viewer has. */
size_t asset_streamer_tile_place(const asset_streamer *s, tile_key key);

bool asset_streamer_has_tile(const asset_streamer *s, tile_key key);
