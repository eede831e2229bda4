/* A scene as parts: what a baked file holds, and what a client that sways locally is sent. They hold what
 * models and trees are made from, so all that is derived from them is sound. See docs/baked.md. */
#pragma once

#include "proto/wire/baked_file.h"
#include "sim/scene/scene.h"

typedef enum baked_extent {
    BAKED_WHOLE,
    BAKED_FOR_SWAY, /* which any viewer may know: without the world's name, its static meshes or looks */
} baked_extent;

/* Adds `part` messages to `out`. `measurements` has one buffer for each model. */
void baked_scene_write(const scene *s, const buffer *measurements, baked_extent extent, buffer *out);

/* The scene in a file's bytes, which it does not keep. Nobody need vouch for them. Returns NULL, and says
 * why, if they are not sound. The caller frees the result with scene_free(). */
scene *baked_scene_open(bytes file, const parallel *workers, error *err);

/* The same for a list of parts, whose hashes it does not read. */
typedef struct baked_source {
    const baked_part *parts;
    size_t part_count;
    baked_extent extent;
    uint32_t most_trees;
} baked_source;

scene *baked_scene_read(const baked_source *from, const parallel *workers, error *err);
