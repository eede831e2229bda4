/* The feeds of one tree: for each of its tracks, one at every precision that somebody holds. What they hold
 * is also what the tree must simulate. */
#pragma once

#include "lod/detail/feed.h"
#include "sim/plant/plant.h"

/* A zeroed one is ready. */
typedef struct tree_feeds {
    LIST(feed *) all; /* in order of slot */
    bool *limbs;      /* which have a feed, or NULL if none has */
} tree_feeds;

typedef struct retired_feed {
    feed *feed;
    uint64_t tick;
} retired_feed;

/* Feeds that nobody holds are kept for as long as they could be asked about. A zeroed one is ready. */
typedef struct feed_store {
    LIST(retired_feed) retired;
    size_t first_retired;
    uint64_t opened;
} feed_store;

void feed_store_sweep(feed_store *store, uint64_t tick);
void feed_store_close(feed_store *store);

/* Every feed has been released. */
void tree_feeds_close(tree_feeds *f);

feed *tree_feeds_hold(tree_feeds *f, const skeleton *s, uint32_t slot, int exponent, const weather *w,
                      feed_store *store);
void tree_feeds_release(tree_feeds *f, feed *held, const weather *w, feed_store *store);

/* The highest level that has a feed, or -1. */
int tree_feeds_cut(const tree_feeds *f);

/* Has none guess ahead, since something is pushing the tree. */
void tree_feeds_hurry(tree_feeds *f);

/* Advances those that are due, once `p` has reached the weather's tick. Returns the tick when the next is. */
uint64_t tree_feeds_update(tree_feeds *f, const skeleton *s, const plant *p, const weather *w,
                           feed_scratch *scratch);
