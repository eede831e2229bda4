/* Broadleaves regain the leaves that they lost one by one, to a blast or a `shed`. */
#pragma once

#include "sim/rules/state.h"

void spring_begin(world_rules *r, float share, float duration_s, uint64_t tick);

/* Makes the steps that are due by `tick`. Call it before each edit too, so that a replay does the same. */
void spring_advance(world_rules *r, uint64_t tick);

/* Of one that was stored. */
bool spring_is_sound(const spring *s);
