/* What one holder, such as a viewer, has of one tree: its encoders, and a promise of accuracy. A tree does
 * what its requests need and no more. They stand until changed, so a steady view costs nothing to keep up. */
#pragma once

#include "lod/detail/lod_table.h"

typedef struct lod_terms {
    int cut;
    int rank; /* of the error allowed, from error_rank_of() */
    wood_format format;
    bool shown;  /* the plant's own pose is wanted at every tick */
    bool direct; /* and no encoder of its wood */
    bool unseen; /* so a catch-up need not ease in */
} lod_terms;

/* A zeroed one holds nothing. */
typedef struct lod_request {
    bool held;
    lod_terms terms;
    wood_encoder *wood;    /* NULL if it is direct */
    track_encoder **limbs; /* for each of the model's, or NULL if none is held */
} lod_request;

bool lod_request_has_terms(const lod_request *req, const lod_terms *terms);

static inline const broadcast *lod_request_wood(const lod_request *req)
{
    return req->wood ? &req->wood->encoder.broadcast : NULL;
}

/* Its wood, at full weight. */
compact_tree lod_request_as_drawn(const lod_request *req);

/* One thread at a time may call these. `limbs` is above 0 for each of the model's that is wanted, or is NULL
 * for none. */
void lod_request_set(lod_request *req, tree_lod *t, const lod_terms *terms, const float *limbs,
                     lod_table *table);
void lod_request_release(lod_request *req, tree_lod *t, lod_table *table);
