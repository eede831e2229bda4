/* A tree that a file gives whole, as a scan or a mesh, where an L-system would grow one. */
#pragma once

#include "sim/asset/asset.h"
#include "sim/model/look.h"
#include "sim/model/measured_wood.h"

typedef enum found_kind {
    FOUND_SCAN,   /* to be given leaves, and reduced */
    FOUND_MESH,   /* to be reduced */
    FOUND_RIG,    /* segment i is the asset's bone i */
    FOUND_EXPORT, /* our own: nothing is left to estimate */
} found_kind;

typedef struct found_tree {
    found_kind kind;
    tree_shape shape;
    uint32_t source_segments;
    asset asset;                 /* of a mesh or a rig */
    uint32_t *segment_of_vertex; /* likewise */
    tree_traits traits;          /* of an export */
    tree_look look;              /* likewise */
} found_tree;

static inline void found_tree_free(found_tree *tree)
{
    shape_free(&tree->shape);
    asset_free(&tree->asset);
    free(tree->segment_of_vertex);
}
