/* What the forest does of itself: wood falls and expires, and the wind breaks it. None of it changes the
 * world until it has been reported to the log and has come back. */
#pragma once

#include "sim/rules/state.h"

/* After a piece has landed here, the daemon that began its fall has this long to say where. */
#define REPORTS_TAKE_OVER_S 2.0

/* Once a tick. */
void reports_step(world_rules *r);

/* Something that this daemon alone has found. */
void rules_report(world_rules *r, uint32_t tree, forest_event event);

/* All that has been found, as an edit for the log, good until the next tick. Returns false if there is
 * nothing. */
bool rules_take_report(world_rules *r, edit *out);
