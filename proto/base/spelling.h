/* The known word that a misspelt one was probably meant to be. */
#pragma once

#include <stddef.h>

/* Set `word`, offer each known word, then read `nearest`: NULL if none is close. */
typedef struct spelling {
    const char *word, *nearest;
    size_t distance;
} spelling;

void spelling_offer(spelling *guess, const char *known);
