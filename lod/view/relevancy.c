#include "lod/view/relevancy.h"

#include <string.h>

void relevancy_close(relevancy *rel)
{
    FREE_ALL(rel->all.items, rel->entries.items, rel->fresh.items, rel->converging.items, rel->dropped.items,
             rel->unsteady.items, rel->changed.items, rel->requesting.items);
    sent_history_close(&rel->history);
    FREE_ALL(rel->spare.items, rel->released.items, rel->spans.items, rel->disturbed_tiles.items,
             rel->named.items, rel->shown_pushes.items);
}

float relevancy_forced_reach_m(const relevancy *rel, const relevancy_context *c)
{
    return (c->interest->predicted.camera.view_distance_m + 2 * c->forecast->largest_reach_m) /
           rel->looseness;
}

float relevancy_tolerance_m_per_m(const relevancy *rel, const relevancy_context *c, float focal_px)
{
    return c->interest->predicted.camera.tolerance_px * rel->looseness / focal_px;
}

void relevancy_empty_lists(relevancy *rel)
{
    rel->entries.count = rel->unsteady.count = rel->converging.count = 0;
    memset(rel->steady_over, 0, sizeof rel->steady_over);
}

float relevancy_safety_factor(const relevancy *rel, int band, int steps)
{
    /* What is foretold of one tree may be a third out, which only several trees average away. One gust
     * moves neighbours alike, so further off, where they look close together, it takes more of them. */
    const float few_trees = band == 0 ? 3 : 10;
    const float most = TUNING.most_safety_factor *
                       (1 + TUNING.lone_tree_doubt / maxf(rel->band_weights[band].pairs / few_trees, 1));
    /* Among the branches, a few near tips can make most of a tree's error, which no one distance foretells.
     */
    return band == 0 ? most
                     : mixf(1, most, minf((float)(rel->band_safety_steps[band] + steps) / SAFETY_STEPS, 1));
}

float relevancy_all_pixels(const relevancy *rel)
{
    float sum = 0;
    for (int band = 0; band < BANDS; band++)
        sum += rel->band_weights[band].pixels;
    return sum;
}

static int compare_to_tree(const void *tree, const void *item)
{
    const uint32_t a = *(const uint32_t *)tree, b = ((const relevant_tree *)item)->tree;
    return (a > b) - (a < b);
}

const relevant_tree *relevancy_find(const relevancy *rel, uint32_t tree)
{
    return rel->all.count
               ? bsearch(&tree, rel->all.items, rel->all.count, sizeof(relevant_tree), compare_to_tree)
               : NULL;
}
