/* The limits that all clients' edits share, and each client's part of them. A daemon checks these before an
 * edit goes to the log and never after, so an edit that was accepted applies whatever they are. */
#pragma once

#include "sim/cost/work.h"
#include "sim/rules/state.h"

/* Whether there is room for an edit that has been filled in. `e->tick` is 0 if it named none. */
bool edit_is_within_limits(const world_rules *r, const edit *e, error *err);

/* Counts an edit in, with +1, while it is on its way to the log or waits for its tick; and out, with -1. */
void edit_count_usage(world_rules *r, const edit *e, int change);

/* A field holds its room until the weather has forgotten it. */
void edit_count_field(world_rules *r, uint64_t client, const force_field *field);
void edit_recount_field(world_rules *r, uint64_t client, const force_field *old, const force_field *field);

/* About the work of applying it, and that of checking it against the edits that wait. */
float edit_work(const world_rules *r, const edit *e);
float edit_check_work(const world_rules *r, const edit *e);

/* The force field that an edit begins, at its tick or else the next. */
force_field edit_field(const world_rules *r, const edit *e);
