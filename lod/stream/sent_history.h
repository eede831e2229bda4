/* What a viewer was sent in the last TRACK_HISTORY_S. Encoders remember their own values, so this need only
 * note which it held. */
#pragma once

#include "lod/detail/track_encoder.h"

typedef struct recalled_change {
    uint64_t tick;
    uint32_t tree;
    compact_tree before;
} recalled_change;

/* A zeroed one is ready. */
typedef struct sent_history {
    LIST(recalled_change) changes;
    size_t first;
} sent_history;

void sent_history_close(sent_history *r);

/* From `tick` a tree is no longer drawn as `before`, whose limbs this takes. */
static inline void sent_history_note(sent_history *r, uint64_t tick, uint32_t tree, compact_tree before)
{
    LIST_PUSH(r->changes, (recalled_change){tick, tree, before});
}

void sent_history_forget_before(sent_history *r, uint64_t tick);

/* Turns how a tree is drawn now into how it was at `tick`. */
void sent_history_tree(const sent_history *r, uint32_t tree, uint64_t tick, compact_tree *sent);
