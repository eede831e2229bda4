#include "sim/texture/leaf_mask.h"

#include "proto/base/memory.h"

void leaf_mask_paint(leaf_mask *mask, const tree_look *look, float aspect)
{
    const image painted = foliage_paint(look, aspect, LEAF_MASK_PX);
    for (int y = 0; y < LEAF_MASK_PX; y++)
        for (int x = 0; x < LEAF_MASK_PX; x++)
            if (painted.pixels[4 * (y * LEAF_MASK_PX + x) + 3] > FOLIAGE_ALPHA_CUTOFF * UINT8_MAX)
                leaf_mask_set(mask, x, LEAF_MASK_PX - 1 - y);
    memory_free(painted.pixels);
}
