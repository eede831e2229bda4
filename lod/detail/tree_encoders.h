/* The encoders of one tree's wood, in each format that somebody holds. */
#pragma once

#include "lod/detail/encoder_store.h"
#include "lod/detail/wood_encoder.h"
#include "sim/shapes/shape_weights.h"

/* A zeroed one is ready. */
typedef struct tree_encoders {
    LIST(wood_encoder *) wood; /* those of one layout together */
    shape_weights weights;
} tree_encoders;

/* Working memory for one thread. A zeroed one is ready. */
typedef struct encoder_scratch {
    track_scratch track;
    shape_scratch shapes;
    LIST(float) start_values;
    LIST(vec3) bends[3];
} encoder_scratch;

void encoder_scratch_free(encoder_scratch *s);

/* Every encoder has been released. */
void tree_encoders_close(tree_encoders *set);

/* `shapes` may be NULL if the format has none. */
wood_encoder *tree_encoders_hold_wood(tree_encoders *set, const skeleton *s, const model_shapes *shapes,
                                      wood_format format, const weather *w, encoder_store *store);
void tree_encoders_release_wood(tree_encoders *set, wood_encoder *held, const weather *w,
                                encoder_store *store);

/* A tree that has reached the weather's tick. */
typedef struct encoded_tree {
    const tree_model *model;
    const model_shapes *shapes;
    const plant *plant;
    const weather *weather;
    float wind_m_s;              /* the mean speed at its crown */
    float wind_gain_s;           /* as in its model's level_profile */
    float missed_m[SHAPE_TIERS]; /* the RMS motion that each tier of shapes leaves out */
    bool has_jumped;             /* it has just been caught up, with no ease */
} encoded_tree;

/* Advances those that are due. Returns the tick when the next is. */
uint64_t tree_encoders_update(tree_encoders *set, const encoded_tree *tree, encoder_scratch *scratch);
