/* Lparser's rewriting, in which each pass replaces every character of a string. */
#pragma once

#include "sim/import/lsystem/lsystem.h"

/* Works out every pass's length without making it, and refuses rules that would pass a limit. */
bool rewrite_check_size(const lsystem *system, error *err);

/* Feeds the last string to the turtle, until it ends or the turtle has a fault. Returns its length. */
size_t rewrite_and_draw(const lsystem *system, turtle *t);
