/* The file that `sough bake-scene` writes: the assets that a streamed client would be sent, and then the
 * parts of the scene, which a solver needs. See docs/baked.md. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/wire/msgpack_read.h"

#define BAKED_FILE_CURE "write it again with \"sough bake-scene SCENE --out FILE\", and copy it as binary"

enum {
    BAKED_MAX_FILE_MIB = 4095,
    BAKED_MAX_PARTS = 65536,
};

/* One message about a scene, with no length before it. */
typedef struct baked_part {
    uint64_t hash; /* wire_hash() of the content, which names it and guards it */
    bytes content;
} baked_part;

/* `assets` holds messages of type `asset`, and `parts` those that baked_part_write() added. */
void baked_file_write(buffer *out, bytes assets, bytes parts);

/* Adds a `part` message around `content`, which holds one message with its length prefix, and empties that.
 */
void baked_part_write(buffer *out, buffer *content);

bool baked_file_is_one(bytes file);

/* Calls `take`, unless it is NULL, with each asset that is whole and unchanged. Returns false, and says why,
 * unless all are, and the file is whole. */
typedef void baked_asset_take(void *context, uint64_t hash, bytes asset);
bool baked_file_read_assets(bytes file, baked_asset_take *take, void *context, error *err);

/* Each adds a baked_part to `list` for each part that is whole and unchanged. They borrow from the input.
 * Each returns false, and says why, unless all are. */
bool baked_file_list_parts(bytes file, buffer *list, error *err);
bool baked_parts_list(bytes parts, buffer *list, error *err);
