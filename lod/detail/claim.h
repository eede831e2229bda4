/* What one holder, such as a viewer, has of one tree: its feeds, and a promise of accuracy. A tree does what
 * its claims need and no more. They stand until changed, so a steady view costs nothing to keep up. */
#pragma once

#include "lod/detail/watchlist.h"

/* The exponents of a tree's tracks. */
typedef struct precision {
    int winds, wood, leaves;
} precision;

typedef struct claim_terms {
    int cut;
    int rank; /* of the error allowed, from watch_rank_of() */
    precision precision;
    bool shown; /* the plant's own pose is wanted at every tick */
} claim_terms;

/* A zeroed one holds nothing. */
typedef struct claim {
    bool held;
    claim_terms terms;
    feed *wood[SLOT_FIRST_LIMB];
    feed **limbs; /* for each of the model's, or NULL if none is held */
} claim;

bool claim_has_terms(const claim *c, const claim_terms *terms);

/* Its wood, at full weight. */
packed_tree claim_as_drawn(const claim *c);

/* One thread at a time may call these. `limbs` is above 0 for each of the model's that is wanted, or is NULL
 * for none. */
void claim_set(claim *c, watch *t, const claim_terms *terms, const float *limbs, watchlist *list);
void claim_release(claim *c, watch *t, watchlist *list);
