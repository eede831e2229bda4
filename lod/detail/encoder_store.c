#include "lod/detail/encoder_store.h"

static void free_encoder(track_encoder *enc)
{
    track_encoder_close(enc);
    memory_free(enc);
}

void encoder_store_sweep(encoder_store *store, uint64_t tick)
{
    for (size_t i = store->retired.count;
         i-- > store->first_retired && store->retired.items[i].tick + 1 >= tick;)
        if (store->retired.items[i].tick < tick)
            track_encoder_keep_only_log(store->retired.items[i].encoder);
    for (; store->first_retired < store->retired.count; store->first_retired++) {
        const retired_encoder *oldest = &store->retired.items[store->first_retired];
        if (tick - oldest->tick <= oldest->encoder->memory_ticks)
            break;
        free_encoder(oldest->encoder);
    }
    if (store->first_retired > store->retired.count / 2) {
        store->retired.count -= store->first_retired;
        memmove(store->retired.items, store->retired.items + store->first_retired,
                store->retired.count * sizeof(retired_encoder));
        store->first_retired = 0;
    }
}

void encoder_store_close(encoder_store *store)
{
    encoder_store_sweep(store, UINT64_MAX);
    memory_free(store->retired.items);
}
