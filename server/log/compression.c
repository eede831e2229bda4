#include "server/log/compression.h"

#include <zstd.h>

static bool replace(buffer *snapshot, buffer *fresh, size_t zstd_result, error *err)
{
    if (fresh->failed || ZSTD_isError(zstd_result)) {
        error_set(err, "the snapshot is damaged, or too large (%s)",
                  fresh->failed ? "out of memory" : ZSTD_getErrorName(zstd_result));
        buffer_free(fresh);
        return false;
    }
    buffer_free(snapshot);
    *snapshot = *fresh;
    snapshot->size = zstd_result;
    return true;
}

bool snapshot_compress(buffer *snapshot, error *err)
{
    buffer small = {0};
    ZSTD_CCtx *context = ZSTD_createCCtx();
    small.failed = !context || snapshot->size > MOST_SNAPSHOT_BYTES;
    size_t size = 0;
    if (buffer_extend(&small, ZSTD_compressBound(snapshot->size))) {
        ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
        size = ZSTD_compress2(context, small.data, small.size, snapshot->data, snapshot->size);
    }
    ZSTD_freeCCtx(context);
    return replace(snapshot, &small, size, err);
}

bool snapshot_expand(buffer *snapshot, error *err)
{
    const unsigned long long stated = ZSTD_getFrameContentSize(snapshot->data, snapshot->size);
    if (stated == 0 || stated > MOST_SNAPSHOT_BYTES)
        return error_set(err, "the snapshot is damaged (it states no size)");
    buffer whole = {0};
    const size_t size = buffer_extend(&whole, stated)
                            ? ZSTD_decompress(whole.data, whole.size, snapshot->data, snapshot->size)
                            : 0;
    return replace(snapshot, &whole, size, err);
}
