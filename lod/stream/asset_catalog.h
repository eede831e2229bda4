/* A scene's models and tiles, in each form that a viewer may ask for. A form is made when it is first wanted,
 * and any thread may want one. */
#pragma once

#include "lod/stream/tile_cache.h"

typedef enum asset_form {
    FORM_EXACT,
    FORM_COMPRESSED, /* and exact */
    FORM_CODED,
    ASSET_FORMS,
} asset_form;

/* An asset that adds to a model. Only viewers of coded models are sent it. */
typedef struct extra_asset {
    uint64_t hash;
    buffer message; /* of type `asset` */
} extra_asset;

typedef struct catalog_model {
    uint64_t exact_hash, coded_hash;
    _Atomic(buffer *) messages[ASSET_FORMS];
    LIST(extra_asset) extras; /* in the order in which they are sent */
} catalog_model;

typedef struct asset_catalog {
    const scene *scene;
    catalog_model *models;
    tile_cache *tiles[ASSET_FORMS];
} asset_catalog;

/* Borrows the scene. */
asset_catalog asset_catalog_open(const scene *s, const parallel *workers);
void asset_catalog_close(asset_catalog *c);

/* Before any viewer joins. `content` is one message with its length prefix, without the model's number.
 * Threads may add to different models together. */
void asset_catalog_add_extra(asset_catalog *c, uint32_t model, const buffer *content);

/* These two add to `work` if they had to make the message. A model's lasts as long as the catalog, and a
 * tile's replaces what `out` holds. */
const buffer *asset_catalog_model(const asset_catalog *c, uint32_t model, asset_form form, float *work);
void asset_catalog_write_tile(const asset_catalog *c, tile_key key, asset_form form, buffer *out,
                              float *work);

/* Every coded model and its extras, for a game to ship. */
void asset_catalog_write_all(const asset_catalog *c, buffer *out);
