/* What edits and reports do to pieces: cutting, resting, waking and clearing. */
#pragma once

#include "sim/rules/state.h"

/* The `detail` of a reported clear, since what lay on a piece has been able to fall. */
#define CLEAR_DROPS 1U

/* In the `detail` of a reported rest. Without it, as in a log of format 1, the piece crushes no limbs. */
#define REST_CRUSHES 2U

/* A `fell` or a `sever`. */
void pieces_apply_cut(world_rules *r, uint32_t tree, const edit *e, bool ours);

/* `number` may be EDIT_NO_JOINT, for all. Unless it `drops` what lay on them, that stays where it is. */
void pieces_clear(world_rules *r, uint32_t tree, uint32_t number, uint64_t tick, bool drops);

/* Has the pieces that may lean on a tree tried for support. */
void pieces_suspect_near_tree(world_rules *r, uint32_t tree, uint64_t tick);

/* Whether a crush still finds its piece where it lay, and with that limb. */
bool pieces_can_crush(const world_rules *r, uint32_t tree, const forest_event *crush);

/* One record of a report. */
void pieces_apply_event(world_rules *r, uint32_t tree, const forest_event *event, bool ours);

/* An edit with no author was stored by format 1, and must leave the pieces lying where they did then. */
static inline bool edit_drops_pieces(const edit *e)
{
    return e->author.client;
}
