/* One tree that some viewer may need: what each of its levels is doing, or would be, and its plant. */
#pragma once

#include "lod/detail/outlook.h"
#include "lod/detail/tree_feeds.h"

/* What the most demanding viewer asks for this tick. */
typedef struct demand {
    int cut;
    float allowed_m; /* RMS error */
    bool leaves;
} demand;

#define DEMAND_NOTHING ((demand){.cut = -1, .allowed_m = INFINITY})

typedef struct level_watch {
    float loss_m;    /* RMS, expected now */
    float need_m;    /* in the policy's terms, for the next seconds */
    float shown_m;   /* for people: in the policy's terms, as measured if the level is simulated */
    float unsettled; /* the share of its loss that the simulation has yet to make good: 1 while pruned */
    float before_catch_up; /* `unsettled`, as still drawn while a catch-up eases in */
    float own_ratio;       /* this tree's measured signal over its model's, squared and smoothed */
    float window_m2;       /* sum over this window's samples */
    uint32_t samples;
} level_watch;

typedef struct watch {
    uint32_t tree, model_index;
    uint32_t holders; /* viewers that have it in sight */
    bool held_whole;
    bool reviewed;
    int level_count;
    const placement *place;
    const tree_model *model;
    gustiness gust;
    level_watch levels[SKELETON_MAX_LEVELS];
    float leaf_rms_m;

    demand demand;
    bool *limbs_wanted;
    bool catching_up;
    float replay_s[SKELETON_MAX_LEVELS], catch_up_cost;
    float easing; /* from 1 down to 0 after a catch-up */
    plant *plant;
    plant_leaves leaves;
    tree_feeds feeds;
    uint64_t joint_steps; /* in the last step */
} watch;

/* Working memory for one thread. */
typedef struct watch_scratch {
    _Alignas(64) plant_scratch plant;
    feed_scratch feed;
} watch_scratch;

watch *watch_new(const world *w, uint32_t tree);
void watch_free(watch *t);

/* Closes a window of `window_s`: takes in what was measured, and looks at the wind to come. */
void watch_review(watch *t, const outlook *o, float window_s);

/* The needs of the levels above `cut`, summed. */
float watch_pruned_need_m(const watch *t, int cut);

/* The lowest cut whose pruned levels need less than `allowed_m`. */
int watch_cut_for(const watch *t, float allowed_m);

/* The RMS error to expect now, drawn at `detail`. */
float watch_error_m(const watch *t, float detail);

/* If the levels demanded are too unsettled for what is allowed, plans a catch-up and returns how many times
 * over it the tree is. Otherwise returns 0. */
float watch_plan_catch_up(watch *t, const weather *w, float most_cost);

/* Meets the demand for this tick, by catching up if `catching_up` is set. With `sample`, measures too. */
void watch_step(watch *t, const outlook *o, bool sample, watch_scratch *scratch);
