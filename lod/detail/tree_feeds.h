/* The feeds of one tree: for each of its tracks, one at every precision that some viewer wants. */
#pragma once

#include "lod/detail/feed.h"
#include "sim/plant.h"

/* The exponents of a tree's tracks for one viewer. */
typedef struct precision {
    int winds, wood, leaves;
} precision;

typedef struct slot_feed {
    uint32_t slot;
    feed feed;
} slot_feed;

/* A zeroed one is ready. */
typedef struct tree_feeds {
    /* A bit for each exponent wanted in this tick. The last is for all the articulated limbs. */
    uint32_t wanted[SLOT_FIRST_LIMB + 1];
    LIST(slot_feed) all;
} tree_feeds;

void tree_feeds_close(tree_feeds *f);

void tree_feeds_want(tree_feeds *f, precision p, int levels, bool leaves);

typedef struct feed_source {
    const skeleton *skeleton;
    const placement *place;
    const plant *plant;
    const bool *limbs; /* which are articulated, or NULL */
    const weather *weather;
} feed_source;

/* Opens, advances and closes feeds to meet what was wanted, and forgets the wants. */
void tree_feeds_update(tree_feeds *f, const feed_source *source, feed_scratch *scratch);

/* One that was wanted in this tick. */
const broadcast *tree_feeds_find(const tree_feeds *f, uint32_t slot, int exponent);
