/* The answer to a `geometry` request: one tree's segments or leaves, in the world. Each travels as its words.
 */
#pragma once

#include "proto/wire/touch.h"

typedef struct wire_segment {
    int32_t parent;
    uint32_t level;
    uint32_t piece_state; /* or 0 while it stands */
    transform pose;       /* of its base */
    vec3 tip_m;
    float base_radius_m, tip_radius_m;
} wire_segment;

typedef struct wire_blade {
    uint32_t leaf, joint;
    transform pose;
    float length_m, width_m;
} wire_blade;

_Static_assert(sizeof(wire_segment) == 60 && sizeof(wire_blade) == 44, "protocol 1 fixes these");

typedef struct tree_geometry {
    uint64_t tick;
    float accuracy_m;
    buffer items; /* segments or blades */
} tree_geometry;

static inline void wire_write_geometry(buffer *out, uint64_t id, bool of_leaves, const tree_geometry *g)
{
    packer p = pack_begin(out, "reply");
    put_unsigned(&p, "id", id);
    put_unsigned(&p, "tick", g->tick);
    put_float(&p, "accuracy_m", g->accuracy_m);
    put_bin(&p, of_leaves ? "blades" : "segments", g->items.data, g->items.size);
    pack_end(&p);
    out->failed |= g->items.failed;
}
