/* The encoders of one tree's articulated limbs. Leaves mostly do what a client's particles do, so they are
 * followed closely only while the difference would show. */
#pragma once

#include "lod/detail/encoder_store.h"
#include "sim/plant/plant.h"

/* A zeroed one is ready. */
typedef struct leaf_encoders {
    track_encoder **limbs; /* for each of the model's, or NULL while none is held */
    uint32_t held;
    uint64_t due_tick;
    float departure_rad2; /* of the leaves' tips from their particles', lately */
    bool is_following;    /* at every tick */
} leaf_encoders;

track_encoder *leaf_encoders_hold(leaf_encoders *set, const skeleton *s, uint32_t limb, const weather *w,
                                  encoder_store *store);
void leaf_encoders_release(leaf_encoders *set, uint32_t limb, const weather *w, encoder_store *store);

/* A tree whose leaves have reached the weather's tick. */
typedef struct encoded_leaves {
    uint64_t id;
    const skeleton *skeleton;
    const plant *plant;
    const weather *weather;
    float allowed_rad; /* RMS, that their tips may depart from their particles' */
    bool are_watched;  /* so that they are encoded at every tick */
} encoded_leaves;

/* Advances those that are due, and sets `due_tick`. */
void leaf_encoders_update(leaf_encoders *set, const encoded_leaves *tree, track_scratch *scratch);

/* Plain viewers are sent the model's exact `hinges`, which a track only approaches, so queries need them
 * kept.
 */
void leaf_encoders_keep_plain(leaf_encoders *set, const skeleton *s, const leaf_hinge *hinges, uint64_t tick);

/* What was kept of a limb at a recent tick, or NULL if no plain viewer has held it. */
static inline leaf_hinge *leaf_encoder_plain_hinges(const track_encoder *enc, skeleton_limb limb,
                                                    uint64_t tick)
{
    return enc->plain_hinges ? enc->plain_hinges + tick % enc->memory_ticks * limb.leaf_count : NULL;
}
