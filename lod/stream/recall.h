/* What a viewer was sent in the last FEED_MEMORY_S. Feeds remember their own values, so this need only note
 * which it held. */
#pragma once

#include "lod/detail/feed.h"

typedef struct recalled_change {
    uint64_t tick;
    uint32_t tree;
    uint8_t held_ticks[SLOT_FIRST_LIMB]; /* for which the viewer still drew the old feed's last span */
    packed_tree before;
} recalled_change;

/* A zeroed one is ready. */
typedef struct recall {
    LIST(recalled_change) changes;
    size_t first;
} recall;

void recall_close(recall *r);

/* From `tick` a tree is no longer drawn as `before`, whose limbs this takes. */
void recall_note(recall *r, uint64_t tick, uint32_t tree, const packed_tree *before);

void recall_forget_before(recall *r, uint64_t tick);

/* Turns how a tree is drawn now into how it was at `tick`. */
void recall_tree(const recall *r, uint32_t tree, uint64_t tick, packed_tree *drawn);
