/* How much each tree counts toward the contract, by how much of it shows; and so which trees can be less
 * exact. */
#pragma once

#include "lod/view/relevancy.h"

/* Before a scan counts its trees. */
void weights_clear(relevancy *rel);

/* Counts a tree that is near the picture, and returns its weight. */
contract_weight weights_count(relevancy *rel, int band, tree_visibility shown);

/* Before the first count it is at its most, which is the cheapest guess. */
static inline float weights_full_detail_share(const relevancy *rel)
{
    return rel->full_detail_share > 0 ? rel->full_detail_share : TUNING.most_full_detail_share;
}

/* What a tree's tolerance is multiplied by. It grows smoothly as less of the tree shows. */
static inline float slack_at(float full_detail_share, float shown_share)
{
    /* Past twice its tolerance a tree is no longer within the contract, so it may as well be much cheaper. */
    const float ratio = full_detail_share / (shown_share + 1e-6f);
    return maxf(maxf(ratio, 0.5f * ratio * ratio), 1);
}

static inline float weights_slack(const relevancy *rel, float shown_share)
{
    return slack_at(weights_full_detail_share(rel), shown_share);
}

/* After the count, chooses the share below which trees have slack. Returns whether it fell so far that the
 * scan may have left out trees which now matter. */
bool weights_choose_share(relevancy *rel);

/* How far a tree's axis is beyond the nearer side of a picture, in radii of its crown. A tall tree's sphere
 * would reach the picture from much further away. */
float radii_beside(const relevancy_context *c, const frustum *f, const placement *place, sphere bounds);
