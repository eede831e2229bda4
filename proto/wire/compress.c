#include "proto/wire/compress.h"

#include <string.h>
#define ZSTD_STATIC_LINKING_ONLY /* for an allocator of our own */
#include <zstd.h>

#include "proto/base/heap.h"
#include "proto/base/random.h"
#include "proto/wire/msgpack_write.h"
#include "proto/wire/write_stream.h"

enum {
    MODEL_LEVEL = 1,  /* higher levels look harder for repeats, and floats have few */
    QUICK_LEVEL = -1, /* no entropy coding: it drops only the planes that hardly vary */
    MAX_EXPANDED_BYTES = 64 << 20,
};

static void transpose(uint8_t *restrict to, const uint8_t *restrict from, size_t rows, size_t columns)
{
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++)
            to[column * rows + row] = from[row * columns + column];
}

/* Rewrites a message's tables in place, to or from planes: the first byte of every item, then the second.
 * Signs, exponents and indexes then lie together, apart from the noise in the floats' low bytes. */
static bool shuffle_tables(const fields *f, bool to_planes)
{
    static const struct {
        const char *key;
        size_t item_size;
    } tables[] = {{"joints", sizeof(skeleton_joint)}, {"leaves", sizeof(skeleton_leaf)},
                  {"packing", sizeof(joint_packing)}, {"nodes", sizeof(cage_node)},
                  {"vertices", sizeof(cage_vertex)},  {"trees", sizeof(placement)},
                  {"ground", sizeof(float)}};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        const wire_value *table = field(f, tables[i].key);
        if (!table || table->type != MSGPACK_OBJECT_BIN || table->via.bin.size < tables[i].item_size)
            continue;
        const size_t width = tables[i].item_size, count = table->via.bin.size / width;
        uint8_t *items = (uint8_t *)table->via.bin.ptr, *copy = memory_try(count * width);
        if (!copy)
            return fields_fail(f, "out of memory for a compressed message");
        transpose(items, memcpy(copy, items, count * width), to_planes ? count : width,
                  to_planes ? width : count);
        memory_free(copy);
    }
    return true;
}

static bytes body_of(const buffer *message)
{
    return (bytes){message->data + WIRE_PREFIX_BYTES, message->size - WIRE_PREFIX_BYTES};
}

static void *allocate_for_zstd(void *context, size_t size)
{
    (void)context;
    return memory_try(size);
}

static void free_for_zstd(void *context, void *block)
{
    (void)context;
    memory_free(block);
}

static const ZSTD_customMem ZSTD_MEMORY = {allocate_for_zstd, free_for_zstd, NULL};

/* Returns the size, or 0 if memory ran out. A model may be kept on disk, so it gets a checksum. */
static size_t squeeze(uint8_t *room, size_t capacity, bytes body, bool is_model)
{
    ZSTD_CCtx *context = ZSTD_createCCtx_advanced(ZSTD_MEMORY);
    if (!context)
        return 0;
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, is_model ? MODEL_LEVEL : QUICK_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, is_model);
    const size_t size = ZSTD_compress2(context, room, capacity, body.data, body.size);
    ZSTD_freeCCtx(context);
    return ZSTD_isError(size) ? 0 : size;
}

static void compress_message(buffer *message, uint64_t model_hash)
{
    if (message->failed)
        return;
    const bytes body = body_of(message);
    const size_t capacity = ZSTD_compressBound(body.size);
    uint8_t *room = memory_try(capacity);
    unpacker u = {0};
    fields f;
    error err;
    const bool shuffled = room && unpack_message(&u, body, &f, &err) && shuffle_tables(&f, true);
    const size_t size = shuffled ? squeeze(room, capacity, body, model_hash != 0) : 0;
    message->size = 0;
    message->failed = size == 0;
    packer p = pack_begin(message, "compressed");
    if (model_hash)
        put_unsigned(&p, "hash", model_hash);
    put_bin(&p, "bytes", room, size);
    pack_end(&p);
    unpacker_free(&u);
    memory_free(room);
}

void wire_compress_quickly(buffer *message)
{
    compress_message(message, 0);
}

uint64_t wire_hash(bytes content)
{
    uint64_t hash = content.size;
    for (size_t at = 0; at < content.size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, content.data + at, content.size - at < sizeof word ? content.size - at : sizeof word);
        hash = random_next(&(random_stream){hash ^ word});
    }
    return hash ? hash : 1;
}

uint64_t wire_model_hash(const char *species, const skeleton *s)
{
    buffer message = {0};
    wire_write_model(&message, 0, species, s);
    const uint64_t hash = wire_hash((bytes){message.data, message.size});
    buffer_free(&message);
    return hash;
}

void wire_write_exact_model(buffer *out, uint32_t model, const char *species, const skeleton *s,
                            bool compressed)
{
    const uint64_t hash = wire_model_hash(species, s);
    wire_write_model(out, model, species, s);
    if (compressed) {
        compress_message(out, hash);
        return;
    }
    packer p = pack_reopen(out);
    put_unsigned(&p, "hash", hash);
    pack_end(&p);
}

bool wire_expand(fields *f, buffer *storage, unpacker *u)
{
    const bytes squeezed = field_bin(f, "bytes", 1, WIRE_MAX_MESSAGE_BYTES);
    if (!fields_ok(f))
        return false;
    /* The codes for an unknown size and for a fault are larger still. */
    const unsigned long long size = ZSTD_getFrameContentSize(squeezed.data, squeezed.size);
    if (size == 0 || size > MAX_EXPANDED_BYTES)
        return fields_fail(f, "a compressed message must state a size of at most %d bytes",
                           MAX_EXPANDED_BYTES);
    storage->size = 0;
    storage->failed = false;
    uint8_t *room = buffer_extend(storage, size);
    ZSTD_DCtx *context = room ? ZSTD_createDCtx_advanced(ZSTD_MEMORY) : NULL;
    if (!context)
        return fields_fail(f, "out of memory for a compressed message");
    const size_t expanded = ZSTD_decompressDCtx(context, room, size, squeezed.data, squeezed.size);
    ZSTD_freeDCtx(context);
    if (expanded != size)
        return fields_fail(f, "a compressed message is damaged");
    return unpack_message(u, (bytes){room, size}, f, f->err) && shuffle_tables(f, false);
}
