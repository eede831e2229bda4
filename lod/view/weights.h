/* How much each tree counts toward the contract, by how much of it shows; and so which trees can be less
 * exact. */
#pragma once

#include "lod/view/relevancy.h"

/* Before a scan counts its trees. */
void weights_clear(relevancy *rel);

/* Counts a tree that is near the picture, at this distance from the eye to its middle. Returns its weight. */
contract_weight weights_count(relevancy *rel, const relevancy_context *c, const placement *place,
                              float shown_share, float distance_m);

/* Before the first count it is at its most, which is the cheapest guess. */
static inline float weights_full_detail_share(const relevancy *rel, int band)
{
    return rel->full_detail_shares[band] > 0 ? rel->full_detail_shares[band] : TUNING.most_full_detail_share;
}

/* What a tree's tolerance is multiplied by. It grows smoothly as less of the tree shows. */
static inline float weights_slack(const relevancy *rel, int band, float shown_share)
{
    return maxf(weights_full_detail_share(rel, band) / (shown_share + 1e-9f), 1);
}

/* After the count, chooses the shares below which trees have slack. Returns whether any fell so far that the
 * scan may have left out trees which now matter. */
bool weights_choose_shares(relevancy *rel, int bands);
