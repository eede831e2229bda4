/* One viewer: what it asked for, what it has, and its next frame. */
#pragma once

#include "lod/view/frames.h"
#include "lod/view/pacing.h"

typedef struct viewer {
    uint64_t id;
    bool stepped;
    const outlook *outlook;
    camera latest_camera;
    interest interest;
    supply supply;
    pacing pacing;
    sights sights;
    grid_plan grid_plan;
    shared_grid *grid; /* NULL without a camera */
    framer framer;

    bool must_scan; /* something other than the camera's place has changed */
    bool scanned;   /* in this tick */
    bool steady;    /* nothing but the camera's place and heading had changed by the last scan */
    lens scanned_lens;
    uint64_t scanned_tick;
    bool sending;    /* a frame in this tick */
    float sent_cost; /* of the frames that were sent, smoothed as their size is */
    float allowance;
    float reported_px;
    uint64_t reported_tick, frames_skipped;

    buffer out;
} viewer;

/* Borrows `o` and `model_messages`. */
viewer *viewer_new(uint64_t id, pose_encoding encoding, bool stepped, const outlook *o,
                   const model_forms *model_messages);
void viewer_free(viewer *v, watchlist *list);

static inline bool viewer_is_watching(const viewer *v)
{
    return v->interest.has_camera || v->interest.pinned.count > 0;
}

/* Forgets everything that depends on the tick. */
void viewer_restart(viewer *v, watchlist *list);

/* A tick's stages, in order. Different viewers may be in the same one at once. */
void viewer_look(viewer *v, float allowance, uint32_t fresh_tiles);
void viewer_attach(viewer *v, watchlist *list, grid_bank *grids); /* but one at a time in this */
void viewer_choose(viewer *v);
void viewer_write_frame(viewer *v);

tree_inspection viewer_inspect(const viewer *v, const watch *t);
