/* Assets: whole messages about one model that a client may keep from one connection to the next.
 * See docs/assets.md. */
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
