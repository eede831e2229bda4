/* The wood and leaves of a tree's mesh, which stands on y = 0. */
#pragma once

#include "sim/import/fit/islands.h"

/* Each fills `segment_of_point` for every point of the surface. The caller frees with shape_free(). */

/* Segment i is bone i. */
tree_shape fit_to_bones(const asset *a, const island_set *set, uint32_t *segment_of_point);

/* Follows the wood's surface. The result has no segments if there is no wood. */
tree_shape fit_to_surface(const island_set *set, uint32_t *segment_of_point);
