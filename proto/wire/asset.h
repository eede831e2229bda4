/* Assets: whole messages about one model that a client may keep from one connection to the next, and the file
 * in which a game ships them. See docs/assets.md. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/wire/msgpack_read.h"

/* An `asset` message around `content`, which holds one message with its length prefix and no model's number.
 */
void wire_write_asset(buffer *out, uint32_t model, uint64_t hash, const buffer *content);

/* Stands for an asset, or an exact model, that the client has. */
void wire_write_cached(buffer *out, uint32_t model, uint64_t hash);

/* Checks an `asset` message, and returns the message inside it. */
bytes wire_asset_content(const fields *f);

/* Begins a file of models. `count` messages of type `asset` follow, each with its length prefix. */
void model_file_begin(buffer *out, uint32_t count);

bool model_file_is_one(bytes file);

/* Calls `take`, unless it is NULL, with each asset that is whole and unchanged. Returns false, and says why,
 * unless all are. */
typedef void model_file_take(void *context, uint64_t hash, bytes asset);
bool model_file_read(bytes file, model_file_take *take, void *context, error *err);
