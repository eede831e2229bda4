/* How much each tree counts toward the contract, and which can be less exact. A tree of which much shows
 * never can. Of the rest, slack goes first to those whose pixels are fewest for their work. */
#pragma once

#include "lod/error/tuning.h"
#include "lod/view/relevancy.h"

/* A tree of which this much shows gets no slack. */
static inline float weights_full_detail_share(tree_visibility shown)
{
    /* A tree that covers few of a map's cells may show through a gap that they blur. */
    const float size = minf(shown.size_sr / TUNING.large_tree_sr, 1);
    return mixf(TUNING.small_full_detail_share, TUNING.full_detail_share, size * size);
}

/* Before a scan counts its trees. */
void weights_clear(relevancy *rel);

/* Counts a tree that is near the picture, and returns its weight. */
static inline contract_weight weights_count(relevancy *rel, int band, tree_visibility shown)
{
    /* The share is an estimate, so a tree near the contract's limit may be on either side of it. */
    const contract_weight weight = {clampf(shown.share_here / CONTRACT_SHOWN_SHARE - 0.5f, 0, 1),
                                    shown.sr_here};
    const float sure_share = band == BANDS - 1 && shown.sr > 0 ? TUNING.sure_far_share : 1.0f;
    if (band < rel->counted_bands)
        contract_weight_add(&rel->band_weights[band], weight, sure_share);
    return weight;
}

/* Such a tree has been found not to be relevant. `lean_over` is as in a relevant_tree. */
void weights_leave_out(relevancy *rel, int band, tree_visibility shown, float lean_over);

/* What a tree's tolerance is multiplied by, if it would take this work in a tick with none. It grows smoothly
 * as less of the tree shows. */
float weights_slack(const relevancy *rel, int band, tree_visibility shown, float work);

/* Once every relevant tree has its `full_work` and `lean_over`: gives as much slack as each band's pixels
 * allow, and is most cautious with the trees that count for much of it. */
void weights_give_slack(relevancy *rel);
