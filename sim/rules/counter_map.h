/* Counts by key. A key whose count is 0 takes no room. A zeroed one is empty. */
#pragma once

#include "proto/base/id_map.h"

typedef struct counter_map {
    id_map counts;
} counter_map;

int64_t counter_map_get(const counter_map *t, uint64_t key);
void counter_map_add(counter_map *t, uint64_t key, int64_t amount);
void counter_map_free(counter_map *t);
