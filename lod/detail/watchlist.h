/* Every tree that is being watched, and the stages of a tick that go over them. */
#pragma once

#include "lod/detail/watch.h"
#include "proto/base/memory.h"
#include "proto/wire/messages.h"

typedef struct late_watch {
    watch *watch;
    float excess;
} late_watch;

typedef struct watchlist {
    const outlook *outlook;
    parallel workers;
    uint32_t window_ticks;
    uint32_t *places; /* for each of the scene's trees, 1 + its place in `all`, or 0 */
    LIST(watch *) all;
    LIST(watch *) work; /* those that the current stage goes over */
    LIST(late_watch) late;
    watch_scratch *scratches;
    uint64_t joint_steps;
    float caught_up_cost; /* in the last step */
} watchlist;

/* Borrows `o`. */
watchlist watchlist_open(const outlook *o, const parallel *workers, uint32_t window_ticks);
void watchlist_close(watchlist *list);

watch *watchlist_find(const watchlist *list, uint32_t tree);

/* Finds or adds one. It stays until a sweep finds that nobody holds it. */
watch *watchlist_get(watchlist *list, uint32_t tree);
void watchlist_sweep(watchlist *list);

/* Reviews the new ones and those whose window ends, and clears all demands. */
void watchlist_review(watchlist *list);

/* Steps to meet the demands. The latest trees catch up first, for about `catch_up_budget` of cost. */
void watchlist_step(watchlist *list, float catch_up_budget);

/* Between ticks: brings the trees newly held whole up to the present. */
void watchlist_start_whole(watchlist *list);

void watchlist_add_stats(const watchlist *list, forest_stats *stats);
