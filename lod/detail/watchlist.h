/* Every tree that is being watched, and the stages of a tick that go over them. */
#pragma once

#include "lod/detail/watch.h"
#include "proto/base/memory.h"
#include "proto/wire/messages.h"

/* Kept apart from the watch, so that finding what is due touches little memory. */
typedef struct watch_entry {
    watch *watch;
    uint64_t review_tick, step_tick;
    float step_work; /* of its next step */
    uint16_t batch;  /* trees that share it step well together */
    bool may_be_late;
} watch_entry;

typedef struct late_watch {
    watch *watch;
    float excess;
} late_watch;

typedef struct watchlist {
    const outlook *outlook;
    parallel workers;
    uint32_t window_ticks;
    uint32_t *places; /* for each tree, 1 + its place in `all`, or 0 */
    LIST(watch_entry) all;
    LIST(uint32_t) due, work; /* places in `all` */
    LIST(uint32_t) job_ends;  /* in `work` */
    LIST(late_watch) late;
    feed_store feeds;
    watch_scratch *scratches;
    uint64_t joint_steps;
    double work_done;     /* since it was opened */
    float caught_up_cost; /* in the last step */
} watchlist;

/* Borrows `o`. Every claim is released before it closes. */
watchlist watchlist_open(const outlook *o, const parallel *workers, uint32_t window_ticks);
void watchlist_close(watchlist *list);

watch *watchlist_find(const watchlist *list, uint32_t tree);

/* Finds or adds one, which stays until everybody has released it. */
watch *watchlist_hold(watchlist *list, uint32_t tree);
void watchlist_release(watchlist *list, watch *t);

/* Its claims have changed. */
void watchlist_wake(watchlist *list, watch *t);

/* Something has happened to it that it did not foresee. */
void watchlist_disturb(watchlist *list, watch *t);
void watchlist_review_soon(watchlist *list, const watch *t);

/* Reviews the new ones and those whose window ends. */
void watchlist_review(watchlist *list);

/* What meeting the claims as they stand would take in this tick, without catching up. */
float watchlist_due_work(const watchlist *list);

/* Steps to meet the claims. The latest trees catch up first, for about `catch_up_budget` of cost. */
void watchlist_step(watchlist *list, float catch_up_budget);

/* Between ticks: simulates these trees with nothing pruned from now on, and brings them up to the present. */
void watchlist_hold_whole(watchlist *list, const uint32_t *trees, size_t count);

void watchlist_add_stats(const watchlist *list, forest_stats *stats);
void watchlist_count_joints(const watchlist *list, uint64_t by_level[SKELETON_MAX_LEVELS]);
