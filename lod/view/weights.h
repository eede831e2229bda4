/* How much each tree counts toward the contract, and which can be less exact. A tree of which much shows
 * never can. Of the rest, slack goes first to those whose pixels are fewest for their work. */
#pragma once

#include "lod/view/relevancy.h"

/* A tree of which this much shows gets no slack. */
float weights_full_detail_share(tree_visibility shown);

/* Before a scan counts its trees. */
void weights_clear(relevancy *rel);

/* What shows of a tree within the picture's sides. The maps see all round. */
tree_visibility weights_in_picture(const relevancy_context *c, const frustum *ahead,
                                   tree_visibility all_round, const placement *place, sphere bounds);

/* Counts a tree that is near the picture, and returns its weight. */
contract_weight weights_count(relevancy *rel, int band, tree_visibility shown);

/* Such a tree has been found not to be relevant. `lean_over` is as in a relevant_tree. */
void weights_leave_out(relevancy *rel, int band, tree_visibility shown, float lean_over);

/* What a tree's tolerance is multiplied by, if it would take this work in a tick with none. It grows smoothly
 * as less of the tree shows. */
float weights_slack(const relevancy *rel, tree_visibility shown, float work);

/* Once every relevant tree has its `full_work` and `lean_over`: gives as much slack as the contract's pixels
 * allow. */
void weights_give_slack(relevancy *rel);

/* How far a tree's axis is beyond the nearer side of a picture, in radii of its crown. A tall tree's sphere
 * would reach the picture from much further away. */
float radii_beside(const relevancy_context *c, const frustum *f, const placement *place, sphere bounds);
