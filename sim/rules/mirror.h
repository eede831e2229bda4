/* Makes a forest the same as another, from what that one tells of its weather and its trees. The other
 * decides everything: no edit applies here, and nothing breaks or falls. Nobody need vouch for what is told.
 */
#pragma once

#include "proto/wire/local_sway.h"
#include "proto/wire/world_changes.h"
#include "sim/rules/state.h"

/* A fresh one's rules must have just been restarted. */
bool mirror_weather(world_rules *r, const sway_news *news, error *err);

/* With `tears_leaves`, any that the tree has lost are set loose. */
bool mirror_tree(world_rules *r, const tree_news *news, bool tears_leaves, error *err);

/* Nothing more will be told of this tile, so its planted trees go. Other changes are never undone. */
void mirror_leave_tile(world_rules *r, tile_key key);
