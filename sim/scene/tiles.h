/* The map tiles that hold trees, hashed, so that empty country costs nothing. */
#pragma once

#include "sim/scene/scene.h"

typedef struct tile {
    int32_t x, z;
    tree_span trees;
    uint32_t planned; /* how many it will hold once planting ends; 0 marks a free slot */
    uint32_t settled; /* how many it held before the stand now being planted */
} tile;

struct tile_index {
    tile *slots;
    size_t count, capacity;
};

/* NULL if no tree is planned there. */
tile *tiles_find(const tile_index *index, int32_t x, int32_t z);

/* Plans for one more tree. The result is good until the next call. */
tile *tiles_plan_tree(tile_index *index, int32_t x, int32_t z);

/* Gives each tile its first tree, north to south and then west to east. Returns the number planned. */
uint32_t tiles_lay_out(tile_index *index);
