/* All that the edits so far have made of the forest, as one message. Its size goes with what has changed, and
 * not with how often. */
#pragma once

#include "lod/tick/ticker.h"

#define SNAPSHOT_TYPE "snapshot"

enum {
    SNAPSHOT_FORMAT = 1,
    SNAPSHOT_EVENTS = 8192, /* the latest, so that a client can resume on a daemon that began from it */
};

/* Adds its keys to a message. */
void ticker_put_snapshot(const ticker *t, packer *p);

/* Replaces the forest, and keeps the tick and the viewers. A tree that no longer fits the scene is left as
 * the scene has it. On a fault, which is in `f`, the forest may be only partly replaced. */
bool ticker_take_snapshot(ticker *t, const fields *f);
