/* What the files of this folder share. */
#pragma once

#include "lod/detail/governor.h"
#include "lod/tick/sharing.h"
#include "lod/tick/viewer.h"
#include "sim/cost/work.h"
#include "sim/rules/reports.h"
#include "sim/rules/rules.h"

typedef struct touches touches;
typedef struct query_context query_context;

/* A planted tree that has been removed, and whose slot cannot be used again just yet. */
typedef struct removed_tree {
    uint32_t tree;
    uint64_t tick;
} removed_tree;

struct ticker {
    ticker_def def;
    world_rules rules;
    forecast forecast;
    lod_table lods;
    grid_bank grids;
    governor governor;
    tick_events news;
    touches *touches;
    query_context *queries; /* NULL until the first query */
    model_forms *model_messages;
    tile_cache *compressed_tiles;
    LIST(viewer *) viewers;     /* in order of id */
    LIST(removed_tree) removed; /* in order of tick */
    uint64_t frames_skipped;    /* of viewers that have left */
    asset_budget asset_share;   /* for each viewer in this tick */
    float scan_share;           /* likewise, of the work of finding new trees */
    double stage_s[TICK_STAGES], stage_began_s;
    double governed_work; /* ticker_work() when the governor last looked */
    double work;          /* since the start, besides that of the rules and the LOD records */
};

viewer *ticker_find_viewer(const ticker *t, uint64_t id);

/* autumn.c */
void ticker_drop_autumn_leaves(ticker *t);

/* effects.c: passes what edits have done on to the trees that are simulated, and to the viewers. */
void ticker_take_effects(ticker *t);

/* touches.c */
touches *touches_new(void);
void touches_free(ticker *t);
void touches_let_go(ticker *t); /* of every tree */
void touches_forget_client(ticker *t, uint64_t client);

/* Before the trees step, and after. */
void touches_reach(ticker *t);
void touches_answer(ticker *t);

/* How a tree that has been pushed is recorded, or NULL. It is then recorded closely for a while. */
const lod_request *touches_query_request(ticker *t, uint32_t tree);
size_t touches_list_bent(const ticker *t, const placement **bent);

/* queries.c */
void query_context_free(query_context *a);
void query_context_forget_tree(query_context *a, uint32_t tree);
