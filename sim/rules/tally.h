/* Counts by key. A key whose count is 0 takes no room. A zeroed one is empty. */
#pragma once

#include "proto/base/id_map.h"

typedef struct tally {
    id_map counts;
} tally;

int64_t tally_get(const tally *t, uint64_t key);
void tally_add(tally *t, uint64_t key, int64_t amount);
void tally_free(tally *t);
