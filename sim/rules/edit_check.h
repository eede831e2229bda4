/* A client's edit, before it goes to the log. */
#pragma once

#include "sim/rules/state.h"

/* Fills in what the log must remember of an edit that has passed edit_check(), and says whether it can apply
 * and there is room for it. Another may yet reach the log first, so rules_take_edit() has the last word. */
bool rules_check_edit(const world_rules *r, edit *e, error *err);
