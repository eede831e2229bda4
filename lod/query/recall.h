/* Works out again what a client drew of a tree at a recent tick, from the logs of its encoders. */
#pragma once

#include "lod/view/relevancy.h"

/* Working memory. A zeroed one is ready. */
typedef struct recall_scratch {
    LIST(float) values;
    LIST(vec3) pose, span, bends;
    LIST(leaf_hinge) hinges;
    float work; /* adds up until its owner clears it */
} recall_scratch;

void recall_scratch_free(recall_scratch *scratch);

/* Whose tree it is. */
typedef struct recalled_tree {
    const relevancy *viewer;    /* or NULL, and then it is */
    const lod_request *request; /* of the daemon's own */
    uint32_t tree;
    const skeleton *skeleton;
    const model_shapes *shapes;
} recalled_tree;

compact_tree recall_sent(const recalled_tree *t, uint64_t tick);

/* These two are good until the next call. The second gives what a limb's leaves added to their particles. */
pose_source recall_wood(const recalled_tree *t, uint64_t tick, recall_scratch *scratch);
const leaf_hinge *recall_hinges(const skeleton *s, const compact_limb *limb, uint64_t tick, double rate_hz,
                                recall_scratch *scratch);
