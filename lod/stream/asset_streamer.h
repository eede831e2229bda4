/* The tiles and models that one viewer has been sent, and those it is still owed. What shows goes first. */
#pragma once

#include "lod/occlusion/visibility.h"
#include "lod/stream/tile_cache.h"
#include "proto/wire/compress.h"
#include "proto/wire/request.h"

typedef struct owed_tile {
    tile_key key;
    float rank_m; /* its distance, and more if it does not show */
} owed_tile;

typedef struct asset_streamer {
    const scene *scene;
    const changes *changes;
    const model_forms *model_messages; /* one for each model */
    uint32_t unknown_kinds;            /* whose models are withheld, and plants never streamed */
    bool *has_model;
    bool *has_cached;             /* from an earlier connection, so that it need only be named */
    tile_cache *compressed_tiles; /* borrowed, or NULL if the viewer takes nothing compressed */
    LIST(tile_key) tiles;         /* that the viewer has, in order of z and then x */
    LIST(owed_tile) owed;         /* the least urgent first */
    LIST(uint32_t) owed_models;

    uint32_t planned_revision; /* of the interest's area; 0 if there is no plan */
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

/* Borrows the first three. */
asset_streamer asset_streamer_open(const changes *c, const model_forms *model_messages,
                                   tile_cache *compressed_tiles, const hello_request *asked);
void asset_streamer_close(asset_streamer *s);

typedef struct asset_budget {
    size_t bytes;
    uint32_t fresh_tiles; /* that no other viewer has just been sent, and so take time to make */
} asset_budget;

/* What decides the order in which things are sent. */
typedef struct asset_priorities {
    const visibility *visibility;
    const float *model_pixels; /* for each model, how much of the picture waits for it */
    bool has_changed;          /* since the last call */
} asset_priorities;

/* Appends about `budget` of what the viewer lacks, and tells it of tiles that it can drop. Returns the
 * distance to the nearest tree that it has gained or lost by that, or INFINITY. */
float asset_streamer_send(asset_streamer *s, const interest *in, asset_priorities first, asset_budget budget,
                          buffer *out);

static inline bool asset_streamer_is_owed(const asset_streamer *s, const interest *in)
{
    return s->planned_revision != in->area_revision || s->owed.count > 0;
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
