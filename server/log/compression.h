/* Snapshots are stored compressed, with a checksum. Each of these replaces the buffer's contents, or fails.
 */
#pragma once

#include "proto/base/buffer.h"
#include "proto/base/error.h"

enum {
    MOST_SNAPSHOT_BYTES = 1 << 30
};

bool snapshot_compress(buffer *snapshot, error *err);
bool snapshot_expand(buffer *snapshot, error *err);
