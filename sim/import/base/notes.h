/* What a reader tells its user besides its result. A zeroed struct is empty. */
#pragma once

#include "proto/base/error.h"
#include "proto/base/memory.h"

typedef struct notes {
    LIST(error) warnings;    /* of what may be wrong */
    LIST(error) assumptions; /* each choice that the file left open, with the key that sets it */
} notes;

/* Both begin the text as error_at() does. */
void notes_warn(notes *n, const char *path, int line, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void notes_assume(notes *n, const char *path, const char *format, ...) __attribute__((format(printf, 3, 4)));

void notes_free(notes *n);

/* Rows with one fault, of which a warning gives the number and the first. */
typedef struct tally {
    size_t count;
    int first_line;
} tally;

static inline void tally_add(tally *t, int line)
{
    if (t->count++ == 0)
        t->first_line = line;
}

/* If there are any, warns "path:line: 4 rows, from this one on: `what`". */
void notes_warn_of(notes *n, const char *path, tally rows, const char *what);
