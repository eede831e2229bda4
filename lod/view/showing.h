/* One tree that a viewer is being sent, or is about to be. */
#pragma once

#include "lod/detail/claim.h"

typedef struct showing {
    packed_tree drawn; /* as the frames have it; first, and its limbs are its own */
    watch *watch;
    uint32_t tree;
    uint32_t entry; /* its place in the viewer's list */
    uint32_t revision;
    bool changed; /* in this tick */
    bool pinned;
    bool limbs_changed; /* since its claim was set */
    sphere bounds;
    float allowed_m;   /* RMS error now, for camera and pin together */
    int cut;           /* that `detail` is moving to */
    uint64_t cut_tick; /* when that was last raised */
    float detail;
    /* For each of the model's limbs. NULL while all its leaves are particles. */
    bool *limbs_wanted;
    float *limb_weights;

    claim_terms terms;
    claim claim;
} showing;

static inline const showing *showing_of_drawn(const packed_tree *drawn)
{
    return (const showing *)drawn;
}

static inline bool showing_is_streamed(const showing *s)
{
    return s->detail > 0 || s->limb_weights;
}

/* Its claim has been released. */
void showing_free(showing *s);

/* Whether detail and leaves have arrived where they were going. */
bool showing_is_steady(const showing *s);

/* Moves detail and leaves `dt_s` toward what is wanted, or with `at_once` all the way. */
void showing_blend(showing *s, float dt_s, bool wood_at_once, bool leaves_at_once);

/* Whether its claim no longer fits it. */
bool showing_needs_claim(showing *s);

/* One viewer at a time. */
void showing_claim(showing *s, watchlist *list);

/* Sets `drawn` from the claim. The caller has taken its old limbs. */
void showing_draw(showing *s);
