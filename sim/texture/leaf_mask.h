/* Which parts of a leaf card are drawn, for whatever casts rays at one. */
#pragma once

#include "sim/texture/foliage.h"

enum {
    LEAF_MASK_PX = 256 /* the thinnest needle is wider than one of these pixels */
};

typedef struct leaf_mask {
    uint64_t rows[LEAF_MASK_PX][LEAF_MASK_PX / 64]; /* a bit a pixel, from the stalk up */
    float opacity;                                  /* the share of them that is set */
} leaf_mask;

/* Cuts a zeroed mask as foliage_paint() does the texture. Only the kind of foliage and the aspect matter. */
void leaf_mask_paint(leaf_mask *mask, const tree_look *look, float aspect);

/* Each pixel may be set once. */
static inline void leaf_mask_set(leaf_mask *mask, int column, int row)
{
    mask->rows[row][column / 64] |= (uint64_t)1 << column % 64;
    mask->opacity += 1.0f / (LEAF_MASK_PX * LEAF_MASK_PX);
}

/* `across` runs along the leaf's +X and `along` from its stalk, each from 0 to 1. */
static inline bool leaf_mask_covers(const leaf_mask *mask, float across, float along)
{
    const int column = (int)clampf(across * LEAF_MASK_PX, 0, LEAF_MASK_PX - 1),
              row = (int)clampf(along * LEAF_MASK_PX, 0, LEAF_MASK_PX - 1);
    return mask->rows[row][column / 64] >> column % 64 & 1;
}
