#include "proto/base/spelling.h"

#include <string.h>

enum {
    LONGEST_WORD = 63
};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Levenshtein's, one row at a time. */
static size_t edit_distance(const char *from, const char *to)
{
    const size_t length = strnlen(to, LONGEST_WORD);
    size_t row[LONGEST_WORD + 1];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *from; from++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t replaced = diagonal + (*from != to[j - 1]);
            diagonal = row[j];
            row[j] = least(replaced, least(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void spelling_offer(spelling *guess, const char *known)
{
    const size_t distance = edit_distance(guess->word, known);
    const size_t length = strlen(guess->word);
    const int shortened = length >= 4 && strncmp(known, guess->word, length) == 0;
    if ((shortened || distance <= 2 + length / 8) && (!guess->nearest || distance < guess->distance)) {
        guess->nearest = known;
        guess->distance = distance;
    }
}
