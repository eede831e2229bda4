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
    /* What is foretold of one tree may be nearly half out, which only several trees average away. Far trees
     * that show together stand together, and one gust moves them alike, so it takes ten before that begins.
     */
    const float trees = rel->band_weights[band].pairs;
    const float averaging = maxf(band == 0 ? trees / 3 : trees * trees / 100, 1);
    const float most = TUNING.most_safety_factor * (1 + TUNING.lone_tree_doubt / averaging);
    /* Among the branches, a few near tips can make most of a tree's error, which no one distance foretells.
     */
    return band == 0 ? most
                     : minf(1 + TUNING.safety_step * (float)(rel->band_safety_steps[band] + steps), most);
}

float relevancy_all_pixels(const relevancy *rel)
{
    float sum = 0;
    for (int band = 0; band < BANDS; band++)
        sum += rel->band_weights[band].pixels;
    return sum;
}

float relevancy_band_pixels(const relevancy *rel, int band)
{
    const float gain = band == FIRST_FAR_BAND ? TUNING.deep_pixels_gain : 1.0f;
    return maxf(rel->band_weights[band].pixels, gain * CONTRACT_LEAST_BAND_SHARE * relevancy_all_pixels(rel));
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
