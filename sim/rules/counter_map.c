#include "sim/rules/counter_map.h"

#include "proto/base/memory.h"

int64_t counter_map_get(const counter_map *t, uint64_t key)
{
    const int64_t *count = id_map_get(&t->counts, key);
    return count ? *count : 0;
}

void counter_map_add(counter_map *t, uint64_t key, int64_t amount)
{
    int64_t *count = id_map_get_or_new(&t->counts, key, sizeof *count);
    if ((*count += amount) == 0)
        memory_free(id_map_remove(&t->counts, key));
}

void counter_map_free(counter_map *t)
{
    id_map_free_with_values(&t->counts);
}
