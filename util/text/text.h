/* Text files as people save them, and the words and numbers in them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "proto/base/error.h"

/* Reads a whole file as UTF-8 with "\n" line ends and no byte-order mark, whether it was saved as UTF-8,
 * UTF-16 or Latin-1. Returns NULL, and says why, if it is not text or is over `limit_mib`. The caller frees.
 */
char *text_load(const char *path, size_t limit_mib, error *err);

/* The same for the first `size` bytes of a file, which stay the caller's. NULL if they are not text. */
char *text_decode(const void *bytes, size_t size);

/* Reads a whole file, and ends it with a zero. Returns NULL, and says why, on failure. The caller frees. */
unsigned char *text_load_bytes(const char *path, size_t limit_mib, size_t *size, error *err);

/* The caller frees. */
char *text_copy(const char *text);

/* A copy of `text`, such as a file's name, that is valid UTF-8. The caller frees. */
char *text_to_utf8(const char *text);

/* A `path` that `file` names, from its folder. Files travel between systems, so a backslash also parts
 * folders. The caller frees. */
char *text_path_beside(const char *file, const char *path);

/* Ends the line at `*cursor` in place, moves the cursor past it and returns it. NULL after the last. */
char *text_next_line(char **cursor);

/* Cuts blanks from both ends, in place. */
char *text_trim(char *text);

/* Reads the decimal number that `text` begins with. Returns its end, or `text` if none. The decimal mark is
 * a point, because the daemon and the tools never set a locale. */
const char *text_scan_number(const char *text, double *value);

/* Whether all of `text` is one finite decimal number. */
bool text_to_number(const char *text, double *value);

/* A name as names are compared: its letters and digits, in lower case and without accents. */
typedef struct text_key {
    char text[64];
} text_key;
text_key text_fold(const char *text);
text_key text_fold_part(const char *text, size_t length);

/* The place of `word` among the blank-separated `words`, or -1. */
int text_rank(const char *word, const char *words);

/* Mixes `text` into `hash`. */
uint64_t text_hash(uint64_t hash, const char *text);

/* The index of `word` among `choices`, or -1. */
int text_find(const char *word, const char *const *choices, size_t count);

/* The cure for a `word` that is not among `choices`: the nearest if one is close, or else all of them. */
typedef struct text_hint {
    char text[320];
} text_hint;
text_hint text_suggest(const char *word, const char *const *choices, size_t count);

/* The start of a user's text, safe to show in a message. */
typedef struct text_excerpt {
    char text[64];
} text_excerpt;
text_excerpt text_quote(const char *text);
