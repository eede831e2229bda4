/* One argument's text, read as its declared type. */
#pragma once

#include "proto/base/error.h"
#include "util/args/args.h"

/* On failure `expected` says what would do, such as "a number from 1 to 240". */
bool arg_read_value(const arg *a, const char *text, error *expected);
