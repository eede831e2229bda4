/* What an edit does when its tick comes. */
#pragma once

#include "sim/rules/state.h"

/* It has passed edit_can_apply(). */
void edit_apply(world_rules *r, const waiting_edit *w);

/* Works out its exposure, and returns the tree. */
uint32_t rules_plant(world_rules *r, placement place);

void rules_remove(world_rules *r, uint32_t tree);

/* Removes it with its pieces, and records the events. */
void rules_take_away(world_rules *r, uint32_t tree, const edit *e);

/* Records an event of a tree. */
void rules_tell(world_rules *r, uint32_t tree, forest_event event);

void rules_shed(world_rules *r, uint32_t tree, float share, bool shows_leaves);

/* Shows leaves falling from a piece that has shattered, unless that was long ago. */
void rules_scatter_leaves(world_rules *r, uint32_t tree, const tree_piece *piece, uint64_t tick);

/* Adds a tree that has come, gone or broken to the effects. */
void rules_note_place(world_rules *r, uint32_t tree);

/* The same, with an event at its foot. */
void rules_tell_of_place(world_rules *r, uint32_t tree, event_kind kind, uint64_t tick);
