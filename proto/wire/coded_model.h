/* The `coded` key of a model, which stands for all its tables. See docs/assets.md. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/wire/messages.h"
#include "proto/wire/msgpack_read.h"

/* How far rounding a tile may have moved any part of a tree. */
#define CODED_TILE_ERROR_M 0.002f

typedef enum model_table {
    TABLE_JOINTS,
    TABLE_LEAVES,
    TABLE_PACKING,
    TABLE_LIMBS,
    TABLE_BINDS,
    TABLE_NODES,
    TABLE_VERTICES,
    TABLE_TRIANGLES,
    TABLE_EDGES,
    MODEL_TABLES,
} model_table;

typedef struct table_layout {
    const char *key;
    uint32_t row_bytes, most_rows;
} table_layout;

table_layout model_table_layout(model_table table);

/* Appends the key's bytes. */
void coded_model_write(buffer *out, const skeleton *s);

/* Fills the tables, which start empty, as a plain model has them. Their values are yet to be checked. The
 * caller frees them, even after a fault. */
bool coded_model_read(const fields *f, buffer tables[MODEL_TABLES]);

/* How far rounding may have moved a tree's wood as it is drawn, in this wind at its crown. It includes the
 * rounding of its tile. */
float coded_wood_error_m(const skeleton *s, float scale, float wind_m_s);

/* How much further it may have moved a point of this leaf, at a scale of 1. */
float coded_leaf_error_m(const skeleton *s, uint32_t leaf);
