/* Which trees a viewer's picture holds, and how much of each. */
#pragma once

#include "lod/view/relevancy.h"

/* What shows of a tree within the picture's sides. The occlusion maps see all round. */
tree_visibility picture_visibility(const relevancy_context *c, const frustum *ahead,
                                   tree_visibility all_round, const placement *place, sphere bounds);

/* Whether some of a tree is in the picture that this tick's frame will be drawn in. */
bool picture_holds(const relevancy_context *c, const placement *place, sphere bounds);

/* Likewise in the last that the client drew. */
bool picture_may_have_shown(const relevancy_context *c, const placement *place, sphere bounds);
