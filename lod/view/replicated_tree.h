/* One tree that a viewer is being sent, or is about to be. */
#pragma once

#include "lod/detail/lod_request.h"

typedef struct replicated_tree {
    compact_tree drawn; /* as the frames have it; first, and its limbs are its own */
    tree_lod *lod;
    uint32_t tree;
    uint32_t entry; /* its place in the viewer's list */
    uint32_t revision;
    bool changed; /* in this tick */
    bool pinned;
    bool is_hidden;     /* behind others, as of the last scan */
    bool has_switched;  /* its wood has gone to its cut at once, in this tick */
    bool limbs_changed; /* since its request was set */
    sphere bounds;
    float allowed_m;     /* RMS error now, for camera and pin together */
    float slack;         /* by which that has been multiplied, since little of it shows */
    float packing_m;     /* RMS error that packing its wood may add */
    shape_tier top_tier; /* that it may be sent in */
    int cut;             /* that `detail` is moving to */
    uint64_t cut_tick;   /* when that was last raised */
    float detail;
    /* For each of the model's limbs. NULL while all its leaves are particles. */
    bool *limbs_wanted;
    float *limb_weights;

    lod_terms terms;
    lod_request request;
} replicated_tree;

static inline const replicated_tree *replicated_of_drawn(const compact_tree *drawn)
{
    return (const replicated_tree *)drawn;
}

static inline bool replicated_tree_is_streamed(const replicated_tree *sent)
{
    return sent->detail > 0 || sent->limb_weights;
}

/* Its request has been released. */
void replicated_tree_free(replicated_tree *sent);

/* Whether detail and leaves have arrived where they were going. */
bool replicated_tree_is_steady(const replicated_tree *sent);

/* Shapes draw the whole crown at any cut above the trunk, and a change among those is eased by a key. So this
 * moves the detail at once as far as makes no difference to what is drawn. */
void replicated_tree_skip_blend(replicated_tree *sent);

/* The RMS error to expect now, without packing's. */
static inline float replicated_tree_error_m(const replicated_tree *sent)
{
    return tree_lod_error_m(sent->lod, sent->detail, sent->top_tier != TIER_NONE);
}

/* Whether it has so much to make good that it may be caught up. */
static inline bool replicated_tree_is_late(const replicated_tree *sent)
{
    return sent->cut >= 0 && replicated_tree_error_m(sent) > TUNING.late_error_share * sent->allowed_m &&
           (sent->cut > sent->lod->demand.cut || tree_lod_may_be_late(sent->lod));
}

/* Moves detail and leaves `dt_s` toward what is wanted, or with `at_once` all the way. */
void replicated_tree_blend(replicated_tree *sent, float dt_s, bool wood_at_once, bool leaves_at_once);

/* Whether its request no longer fits it. */
bool replicated_tree_needs_request(replicated_tree *sent);

/* One viewer at a time. */
void replicated_tree_request(replicated_tree *sent, lod_table *table);

/* Whether its wood is to be drawn from another track than it was. */
bool replicated_tree_has_new_track(const replicated_tree *sent, uint64_t tick);

/* Sets `drawn` from the request. The caller has taken its old limbs. */
void replicated_tree_draw(replicated_tree *sent, uint64_t tick);
