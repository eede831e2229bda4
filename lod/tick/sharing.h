/* A ticker that is one of several with the same log and clock. Each holds the same forest, whenever its edits
 * reach it, since they apply in an order that the log alone decides. */
#pragma once

#include "lod/tick/ticker.h"

/* After a piece has landed here, the daemon that began its fall has this long to say where. */
#define SHARING_TAKE_OVER_S 2.0

typedef struct sharing {
    uint64_t settled_tick; /* the log has no more edits for earlier ticks; those for later ones wait */
    double patience_s;     /* what every daemon would find is left to the others for this long */
    bool cut_off;          /* from the log, so that its wind may not be theirs, and breaks nothing */
} sharing;

/* Call it before the first edit is taken, and whenever these change. */
void ticker_share(ticker *t, sharing terms);

/* The tick of the first edit that waits for the log to reach it, or UINT64_MAX. */
uint64_t ticker_first_unsettled_tick(const ticker *t);

/* Moves the clock forward without simulating the ticks between. Trees wake again as for a new viewer. */
void ticker_skip_to(ticker *t, uint64_t tick);

/* Replaces the colliders and grabs, which have been checked, of another daemon's client. */
void ticker_set_distant_hand(ticker *t, uint64_t viewer_id, bytes colliders, bytes grabs);

/* Visits each place where a collider would matter: what is in view or pinned, and what is falling. */
typedef void place_visit(void *context, sphere place);
void ticker_visit_concerns(const ticker *t, place_visit *visit, void *context);

/* Where a tree stands. Returns false if there is none. */
bool ticker_find_foot(const ticker *t, uint64_t tree_id, vec3 *foot_m);
