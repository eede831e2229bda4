/* Every tree that has a LOD record, and the stages of a tick that go over them. */
#pragma once

#include "lod/detail/tree_lod.h"
#include "proto/base/memory.h"
#include "proto/wire/messages.h"

/* Kept apart from the tree_lod, so that finding what is due touches little memory. */
typedef struct lod_entry {
    tree_lod *lod;
    uint64_t review_tick, step_tick;
    float step_work; /* of its next step */
    uint16_t batch;  /* trees that share it step well together */
    bool may_be_late;
} lod_entry;

typedef struct late_tree {
    tree_lod *lod;
    float excess;
} late_tree;

typedef struct lod_table {
    const forecast *forecast;
    parallel workers;
    uint32_t window_ticks;
    uint32_t *places;   /* for each tree, 1 + its place in `all`, or 0 */
    size_t place_count; /* it grows when a planted tree is first held */
    LIST(lod_entry) all;
    LIST(uint32_t) due, work; /* places in `all` */
    LIST(uint32_t) job_ends;  /* in `work` */
    LIST(late_tree) late;
    encoder_store encoders;
    lod_scratch *scratches;
    uint64_t joint_steps;
    double work_done;     /* since it was opened */
    float caught_up_cost; /* in the last step */
} lod_table;

/* Borrows `fc`. Every request is released before it closes. */
lod_table lod_table_open(const forecast *fc, const parallel *workers, uint32_t window_ticks);
void lod_table_close(lod_table *table);

tree_lod *lod_table_find(const lod_table *table, uint32_t tree);

/* Finds or adds one, which stays until everybody has released it. */
tree_lod *lod_table_hold(lod_table *table, uint32_t tree);
void lod_table_release(lod_table *table, tree_lod *t);

/* Its requests have changed. */
void lod_table_wake(lod_table *table, tree_lod *t);

/* Something has happened to it that it did not foresee. */
void lod_table_disturb(lod_table *table, tree_lod *t);
void lod_table_review_soon(lod_table *table, const tree_lod *t);

/* Reviews the new ones and those whose window ends. */
void lod_table_review(lod_table *table);

/* What meeting the requests as they stand would take in this tick, without catching up. */
float lod_table_due_work(const lod_table *table);

/* Steps to meet the requests. The latest trees catch up first, for about `catch_up_budget` of cost. */
void lod_table_step(lod_table *table, float catch_up_budget);

/* Between ticks: simulates these trees with nothing pruned from now on, and brings them up to the present. */
void lod_table_hold_whole(lod_table *table, const uint32_t *trees, size_t count);

void lod_table_add_stats(const lod_table *table, forest_stats *stats);
void lod_table_count_joints(const lod_table *table, uint64_t by_level[SKELETON_MAX_LEVELS]);
