/* The tolerance that a viewer's picture really meets. */
#pragma once

#include "lod/view/relevancy.h"

/* The RMS error that one tree is expected to have, over its slack. 0 if it is large and the tree is outside
 * the picture. */
float relevancy_error_px(const relevant_tree *relevant, const relevancy_context *c);

/* After the step: the tolerance that the picture really meets. */
float relevancy_delivered_px(const relevancy *rel, const relevancy_context *c);

/* Likewise, the most by which a pinned tree may be further out than its pin allows. */
float relevancy_pin_excess_m(const relevancy *rel);
