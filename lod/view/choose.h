/* The cut and the leaves of each relevant tree. */
#pragma once

#include "lod/view/relevancy.h"

/* After a scan: chooses each tree's cut and leaves, within the allowance. If the view is `steady`, what it
 * cost last time is a guide. */
void relevancy_choose(relevancy *rel, const relevancy_context *c, bool steady);

/* So that all are chosen again, with or without a scan. */
void relevancy_forget_choices(relevancy *rel);
