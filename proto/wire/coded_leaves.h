/* A tree's leaves, rounded and predicted from their twigs as docs/assets.md describes. */
#pragma once

#include "proto/pose/skeleton.h"
#include "proto/wire/coded_geometry.h"

/* No point of a leaf is further out than this share of the way from its stalk to its far corner. */
#define CODED_LEAF_ERROR_SHARE 0.07f

/* Fills the leaves of `out`, which has its joints and room for its `leaf_count`. `from` is NULL while
 * reading. */
void code_leaves(range_coder *c, const skeleton *from, skeleton *out, const coded_segment *segments);
