#include "sim/rules/tally.h"

#include "proto/base/memory.h"

int64_t tally_get(const tally *t, uint64_t key)
{
    const int64_t *count = id_map_get(&t->counts, key);
    return count ? *count : 0;
}

void tally_add(tally *t, uint64_t key, int64_t amount)
{
    int64_t *count = id_map_get_or_new(&t->counts, key, sizeof *count);
    if ((*count += amount) == 0)
        free(id_map_remove(&t->counts, key));
}

void tally_free(tally *t)
{
    id_map_free_with_values(&t->counts);
}
