/* A message for a person, handed back to whoever decides what happens next. */
#pragma once

#include <stdbool.h>

typedef struct error {
    char text[512]; /* place, cause and cure */
} error;

/* Both return false, so that a failing function can end with `return error_set(...)`. */
bool error_set(error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Begins the message with "path:line: ", or with "path: " if `line` is 0. */
bool error_at(error *err, const char *path, int line, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
