/* All that the edits so far have made of the forest, as one message. Its size goes with what has changed, and
 * not with how often. */
#pragma once

#include "sim/rules/state.h"

#define SNAPSHOT_TYPE "snapshot"

enum {
    SNAPSHOT_FORMAT = 2
};

/* Adds its keys to a message, with up to so many of the latest events. */
void rules_put_snapshot(const world_rules *r, uint64_t most_events, packer *p);

/* Whether it has a format that this version knows. If not, the fault is in `f`. */
bool snapshot_is_readable(const fields *f);

/* Restores such a one into rules that have taken no edit since they were opened or restarted. On a fault,
 * which is in `f`, only part of the forest may be there. */
bool rules_take_snapshot(world_rules *r, const fields *f);
