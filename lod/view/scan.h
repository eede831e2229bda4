/* Which trees are relevant to a viewer. The work follows what is in view, not the size of the forest. */
#pragma once

#include "lod/view/relevancy.h"

/* What a scan does about far trees. */
typedef enum scan_depth {
    SCAN_NEAR,   /* leaves their choices standing */
    SCAN_TURNED, /* the same, but finds those that have come into view */
    SCAN_ALL,
} scan_depth;

/* Finds the trees that may need simulating, loosening if there are too many. Viewers may scan at once. */
void relevancy_scan(relevancy *rel, const relevancy_context *c, scan_depth depth);

/* Lets go of every tree. */
void relevancy_clear(relevancy *rel, uint64_t tick);
