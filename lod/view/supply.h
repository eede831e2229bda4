/* The tiles and models that one viewer has been sent, and those it is still owed, nearest first. */
#pragma once

#include "lod/view/interest.h"
#include "proto/base/buffer.h"

typedef struct owed_tile {
    tile_key key;
    float distance_m;
} owed_tile;

typedef struct supply {
    const scene *scene;
    const buffer *model_messages; /* one for each model */
    bool *has_model;
    LIST(tile_key) tiles; /* that the viewer has, in order of z and then x */
    LIST(owed_tile) owed; /* furthest first */
    LIST(uint32_t) owed_models;

    bool planned;
    vec3 planned_eye_m;
    float planned_distance_m;

    /* The message on its way out in parts: a model's, or `tile_message`. */
    const buffer *sending;
    size_t sent_bytes;
    tile_key sending_tile;
    buffer tile_message;
} supply;

/* Borrows both. */
supply supply_open(const scene *s, const buffer *model_messages);
void supply_close(supply *s);

/* Appends about `budget_bytes` of what the viewer lacks, and tells it of tiles that it can drop. Returns
 * whether it now has trees that it lacked. */
bool supply_send(supply *s, const interest *in, size_t budget_bytes, buffer *out);

bool supply_has_tile(const supply *s, tile_key key);
