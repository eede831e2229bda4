#include "lod/view/relevancy.h"

#include <string.h>

void relevancy_close(relevancy *s)
{
    free(s->all.items);
    free(s->entries.items);
    free(s->fresh.items);
    free(s->unsettled.items);
    free(s->dropped.items);
    free(s->unsteady.items);
    free(s->changed.items);
    free(s->requesting.items);
    sent_history_close(&s->history);
    free(s->spare.items);
    free(s->released.items);
    free(s->spans.items);
    free(s->disturbed_tiles.items);
    free(s->named.items);
}

float relevancy_forced_reach_m(const relevancy *s, const relevancy_context *c)
{
    return (c->interest->predicted.camera.view_distance_m + 2 * c->forecast->largest_reach_m) / s->looseness;
}

float relevancy_tolerance_m_per_m(const relevancy *s, const relevancy_context *c, float focal_px)
{
    return c->interest->predicted.camera.tolerance_px * s->looseness / focal_px;
}

void relevancy_empty_lists(relevancy *s)
{
    s->entries.count = s->unsteady.count = s->unsettled.count = 0;
    memset(s->settled_over, 0, sizeof s->settled_over);
}

float relevancy_safety_factor(const relevancy *s, int band, int steps)
{
    /* What is foretold of one tree may be a third out, which only several trees average away. */
    const float most =
        TUNING.most_safety_factor * (1 + TUNING.lone_tree_doubt / maxf((float)s->band_trees[band] / 3, 1));
    /* Among the branches, a few near tips can make most of a tree's error, which no one distance foretells.
     */
    return band == 0 ? most
                     : mixf(1, most, minf((float)(s->band_safety_steps[band] + steps) / SAFETY_STEPS, 1));
}

static int compare_to_tree(const void *tree, const void *item)
{
    const uint32_t a = *(const uint32_t *)tree, b = ((const relevant_tree *)item)->tree;
    return (a > b) - (a < b);
}

const relevant_tree *relevancy_find(const relevancy *s, uint32_t tree)
{
    return s->all.count ? bsearch(&tree, s->all.items, s->all.count, sizeof(relevant_tree), compare_to_tree)
                        : NULL;
}
