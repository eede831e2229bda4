/* A ticker that is one of several with the same log and clock. Each holds the same forest, whenever its edits
 * reach it, since they apply in an order that the log alone decides. */
#pragma once

#include "lod/tick/ticker.h"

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
