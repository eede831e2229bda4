#include "sim/import/base/notes.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MOST_WARNINGS = 100
};

__attribute__((format(printf, 3, 0))) static error compose(const char *path, int line, const char *format,
                                                           va_list arguments)
{
    error cause, note;
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    error_at(&note, path, line, "%s", cause.text);
    return note;
}

void notes_warn(notes *n, const char *path, int line, const char *format, ...)
{
    if (n->warnings.count >= MOST_WARNINGS)
        return;
    va_list arguments;
    va_start(arguments, format);
    LIST_PUSH(n->warnings, compose(path, line, format, arguments));
    va_end(arguments);
}

void notes_assume(notes *n, const char *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    LIST_PUSH(n->assumptions, compose(path, 0, format, arguments));
    va_end(arguments);
}

void notes_warn_of(notes *n, const char *path, tally rows, const char *what)
{
    if (rows.count == 1)
        notes_warn(n, path, rows.first_line, "1 row: %s", what);
    else if (rows.count)
        notes_warn(n, path, rows.first_line, "%zu rows, from this one on: %s", rows.count, what);
}

void notes_free(notes *n)
{
    FREE_ALL(n->warnings.items, n->assumptions.items);
    *n = (notes){0};
}
