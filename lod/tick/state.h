/* What the files of this folder share. */
#pragma once

#include "lod/detail/governor.h"
#include "lod/tick/sharing.h"
#include "lod/view/viewer.h"
#include "sim/world/storm.h"

/* An edit that waits for its tick. It owns its bulk. */
typedef struct waiting_edit {
    edit edit;
    bool ours;
} waiting_edit;

typedef struct expiry {
    uint64_t tick;
    uint32_t tree, joint;
} expiry;

/* What another daemon is expected to report first. */
typedef struct deferred_report {
    report_record record;
    uint32_t tree;
} deferred_report;

typedef struct touches touches;
typedef struct asker asker;

struct ticker {
    ticker_def def;
    world world;
    wreckage *wreck;
    storm *storm; /* NULL unless the scene has wind damage */
    outlook outlook;
    watchlist watches;
    grid_bank grids;
    governor governor;
    bulletin bulletin;
    touches *touches;
    asker *asker; /* NULL until the first query */
    model_forms *model_messages;
    tile_cache *compressed_tiles;
    LIST(viewer *) viewers;     /* in order of id */
    uint64_t frames_skipped;    /* of viewers that have left */
    supply_budget supply_share; /* for each viewer in this tick */
    double stage_s[TICK_STAGES], stage_began_s;

    LIST(waiting_edit) waiting; /* in order of tick, and then of the log */
    bool loading;
    uint64_t edits_unapplied;
    LIST(report_record) found; /* since the last report was taken */
    LIST(expiry) expiries;     /* in order of tick, from `first_expiry` */
    size_t first_expiry;
    float stripped_share;  /* of the broadleaves' leaves, by storms, as last reported */
    LIST(edit) mesh_edits; /* the last that changed each mesh, for snapshots; they own their bulk */

    bool shared;
    sharing sharing;
    uint64_t reports_applied;
    LIST(deferred_report) deferred;
};

viewer *ticker_find_viewer(const ticker *t, uint64_t id);

/* Back to the scene as it was, at this tick. */
void ticker_forget_edits(ticker *t);

/* edits_queue.c */
void ticker_queue_edit(ticker *t, const edit *e, bool ours);
void ticker_apply_due_edits(ticker *t);
void ticker_drop_edits(ticker *t);

/* edits.c */
tree_marks ticker_marks_of(const ticker *t, uint32_t tree);

/* The tree that an edit was made for, and the model of one to be planted. Each warns and gives -1 if the
 * scene no longer fits. */
int64_t ticker_marked_tree(ticker *t, uint64_t id, tree_marks marks);
int64_t ticker_model_to_plant(ticker *t, uint64_t id, uint32_t model_mark);

/* Works out its exposure, and returns the tree. */
uint32_t ticker_plant(ticker *t, placement place);

/* sharing.c */
void ticker_review_deferred(ticker *t);

/* happenings.c: what the forest does of itself. */
void ticker_step_wreckage(ticker *t);
void ticker_report(ticker *t, uint32_t tree, forest_event event);
void ticker_plan_expiry(ticker *t, uint32_t tree, uint32_t joint, uint64_t rested_tick);

/* touches.c */
touches *touches_new(void);
void touches_free(ticker *t);
void touches_let_go(ticker *t); /* of every tree */
void touches_forget_viewer(ticker *t, uint64_t viewer_id);
void touches_add_blow(ticker *t, uint32_t tree, touch_blow blow);

/* This tick's colliders, at its start. A solid's id is its place in the list. */
const solid *touches_move_colliders(ticker *t, size_t *count);
void touches_name_collider(const ticker *t, uint64_t place, forest_event *event);
void touches_push_collider(ticker *t, uint64_t place, vec3 point_m, vec3 impulse_n_s);

/* Before the trees step, and after. */
void touches_reach(ticker *t);
void touches_answer(ticker *t);

/* How a tree that has been pushed is recorded, or NULL. It is then recorded closely for a while. */
const claim *touches_query_claim(ticker *t, uint32_t tree);
size_t touches_list_bent(const ticker *t, const placement **bent);

/* queries.c */
void asker_free(asker *a);
