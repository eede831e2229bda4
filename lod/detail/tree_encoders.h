/* The encoders of one tree: for each of its tracks, one at every precision that somebody holds. */
#pragma once

#include "lod/detail/track_encoder.h"
#include "sim/plant/plant.h"

/* A zeroed one is ready. */
typedef struct tree_encoders {
    LIST(track_encoder *) all; /* in order of slot */
} tree_encoders;

typedef struct retired_encoder {
    track_encoder *encoder;
    uint64_t tick;
} retired_encoder;

/* Encoders that nobody holds are kept for as long as they could be asked about. A zeroed one is ready. */
typedef struct encoder_store {
    LIST(retired_encoder) retired;
    size_t first_retired;
    uint64_t opened;
} encoder_store;

void encoder_store_sweep(encoder_store *store, uint64_t tick);
void encoder_store_close(encoder_store *store);

/* Every encoder has been released. */
void tree_encoders_close(tree_encoders *set);

track_encoder *tree_encoders_hold(tree_encoders *set, const skeleton *s, uint32_t slot, int exponent,
                                  const weather *w, encoder_store *store);
void tree_encoders_release(tree_encoders *set, track_encoder *held, const weather *w, encoder_store *store);

/* Has none guess ahead, since something is pushing the tree. */
void tree_encoders_hurry(tree_encoders *set);

/* Advances those that are due, once `p` has reached the weather's tick. Returns the tick when the next is. */
uint64_t tree_encoders_update(tree_encoders *set, const skeleton *s, const plant *p, const weather *w,
                              encoder_scratch *scratch);
