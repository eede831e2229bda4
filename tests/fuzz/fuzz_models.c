/* A baked file's assets, or one saved model, and then the `cached` message for all that was taken from it. */
#include <string.h>

#include "clients/c/replica.h"
#include "proto/wire/asset.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    replica r = {0};
    model_cache_add(&r.cache, (bytes){data, size});
    buffer stream = {0};
    for (uint32_t i = 0; i < r.cache.hashes.size / sizeof(uint64_t); i++) {
        uint64_t hash;
        memcpy(&hash, r.cache.hashes.data + i * sizeof hash, sizeof hash);
        wire_write_cached(&stream, i, hash);
    }
    replica_feed(&r, stream.data, stream.size);
    buffer_free(&stream);
    replica_free(&r);
    return 0;
}
