/* What a daemon sends only to a client that sways locally. See docs/protocol.md. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/wire/msgpack_read.h"

enum {
    WIRE_SCENE_SLICE_BYTES = 128 << 10
};

/* A row of the welcome's `scene`. */
typedef struct listed_part {
    uint64_t hash, size;
} listed_part;

/* The answer to `scene_part`. */
typedef struct scene_slice {
    uint32_t part;
    uint64_t offset;
    bytes content;
} scene_slice;

void wire_write_scene_slice(buffer *out, const scene_slice *slice);
bool wire_read_scene_slice(const fields *f, scene_slice *out);

/* One tick's news. Each of the tables may be empty, and none is aligned. */
typedef struct sway_news {
    uint64_t tick;
    bool is_fresh;     /* all that was told before is void, and the weather is whole */
    bool has_old_news; /* of trees in tiles that the client has just come near */
    bytes wind, autumn, fields;
    bytes messages; /* each with its length prefix */
    bytes wind_ramps, stopped_fields;
} sway_news;

void wire_write_sway(buffer *out, const sway_news *news);
bool wire_read_sway(const fields *f, sway_news *out);
