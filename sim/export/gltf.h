/* A glTF document being built: its JSON and its one binary buffer. Nothing here knows of trees. */
#pragma once

#include <jansson.h>

#include "proto/base/error.h"
#include "sim/export/texture.h"

typedef struct gltf {
    json_t *root;
    buffer binary;
    bool failed;
} gltf;

enum {
    GLTF_SIGNED_BYTES = 5120,
    GLTF_BYTES = 5121, /* these are unsigned; bytes stand for 0 to 1 */
    GLTF_SHORTS = 5123,
    GLTF_INTS = 5125,
    GLTF_FLOATS = 5126,
    GLTF_VERTICES = 34962,
    GLTF_INDICES = 34963,
};

/* Items in memory, `stride` bytes apart, of `width` components each: 1 to 4, or 16. */
typedef struct gltf_items {
    const void *first;
    size_t count, stride;
    int component, width;
    int target;   /* GLTF_VERTICES, GLTF_INDICES or 0 */
    bool bounded; /* record the least and greatest, of floats */
} gltf_items;

/* One member of a struct for each vertex. */
typedef struct gltf_attribute {
    const char *name;
    const void *first; /* NULL to leave it out */
    int component, width;
} gltf_attribute;

typedef struct gltf_primitive {
    const gltf_attribute *attributes; /* POSITION is first */
    size_t attribute_count, vertex_count, vertex_size;
    const uint32_t *indices;
    size_t index_count;
    int material;
} gltf_primitive;

gltf gltf_begin(void);

/* Each returns the index of what it added. gltf_add() takes `item` over, into the top-level array `list`. */
int gltf_add(gltf *g, const char *list, json_t *item);
int gltf_add_accessor(gltf *g, const gltf_items *items);
int gltf_add_texture(gltf *g, const image *picture, bool repeats);
int gltf_add_image_file(gltf *g, const buffer *png_or_jpeg, bool repeats); /* as a texture */

/* Adds its accessors, and returns it for a mesh to take over. */
json_t *gltf_add_primitive(gltf *g, const gltf_primitive *p);

/* How many items the top-level array `list` holds. */
int gltf_count(const gltf *g, const char *list);

/* Appends the document to `out` as a GLB, and frees it. */
bool gltf_finish(gltf *g, buffer *out, error *err);
