#include "server/cluster/order.h"

#include <string.h>
#include <zstd.h>

#include "proto/wire/edit.h"

enum {
    MOST_SNAPSHOT_BYTES = 1 << 30
};

void batch_write(const batch *b, buffer *out)
{
    packer p = record_begin(out, "batch");
    put_unsigned(&p, "world", b->world);
    put_unsigned(&p, "batch", b->id);
    put_unsigned(&p, "tick", b->tick);
    put_array(&p, "entries", b->entries.count);
    for (size_t i = 0; i < b->entries.count; i++) {
        const log_entry *entry = &b->entries.items[i];
        msgpack_pack_array(&p.raw, 3);
        msgpack_pack_uint64(&p.raw, entry->id);
        msgpack_pack_uint64(&p.raw, entry->tick);
        pack_bin(&p, entry->data.data, entry->data.size);
    }
    record_end(&p);
}

static bool read_batch(const fields *f, batch *out)
{
    out->world = field_unsigned(f, "world", UINT64_MAX);
    out->id = field_unsigned(f, "batch", UINT64_MAX);
    out->tick = field_unsigned(f, "tick", WIRE_MAX_TICK);
    const msgpack_object_array all =
        value_array(f, field_needed(f, "entries"), "entries", 0, WIRE_MAX_VALUES);
    for (uint32_t i = 0; i < all.size; i++) {
        const msgpack_object_array parts = value_array(f, &all.ptr[i], "entries", 3, WIRE_MAX_VALUES);
        if (!fields_ok(f))
            break;
        LIST_PUSH(out->entries, (log_entry){value_unsigned(f, &parts.ptr[0], "id", UINT64_MAX),
                                            value_unsigned(f, &parts.ptr[1], "tick", WIRE_MAX_TICK),
                                            .data = value_bin(f, &parts.ptr[2], "edit", 1, UINT32_MAX)});
    }
    return fields_ok(f);
}

static void number(order *o, log_entry *entry)
{
    const receipt *earlier = receipts_find(&o->edits, entry->id);
    if (entry->data.size == 0) {
        entry->outcome = LOG_DONE;
    } else if (earlier) {
        entry->outcome = LOG_REPEATED;
        entry->sequence = earlier->sequence;
        entry->tick = earlier->tick;
    } else {
        entry->outcome = LOG_ACCEPTED;
        entry->sequence = ++o->sequence;
        entry->tick = entry->tick > o->settled_tick ? entry->tick : o->settled_tick;
        receipts_add(&o->edits, (receipt){entry->id, entry->sequence, entry->tick});
    }
}

record_status order_take(order *o, bytes message, batch *out, error *err)
{
    fields f;
    out->entries.count = 0;
    record_status status = record_open(&o->unpacker, message, "batch", &f, err);
    if (status == RECORD_READ && !read_batch(&f, out))
        status = RECORD_DAMAGED;
    /* A daemon that hears no answer sends its batch again. */
    if (status != RECORD_READ || out->world != o->world || receipts_find(&o->batches, out->id)) {
        out->entries.count = 0;
        return status;
    }
    receipts_add(&o->batches, (receipt){.id = out->id});
    o->settled_tick = out->tick > o->settled_tick ? out->tick : o->settled_tick;
    for (size_t i = 0; i < out->entries.count; i++)
        number(o, &out->entries.items[i]);
    return status;
}

static void put_receipts(packer *p, const char *key, const receipts *all)
{
    buffer items = {0};
    receipts_list(all, &items);
    p->out->failed |= items.failed;
    put_bin(p, key, items.data, items.size);
    buffer_free(&items);
}

void order_write_snapshot(const order *o, bytes forest, buffer *out)
{
    packer p = record_begin(out, "order");
    put_unsigned(&p, "sequence", o->sequence);
    put_unsigned(&p, "settled_tick", o->settled_tick);
    put_receipts(&p, "edits", &o->edits);
    put_receipts(&p, "batches", &o->batches);
    put_bin(&p, "forest", forest.data, forest.size);
    record_end(&p);
}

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

bool order_compress(buffer *snapshot, error *err)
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

bool order_expand(buffer *snapshot, error *err)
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

static void take_receipts(receipts *all, bytes items)
{
    receipts_free(all);
    for (size_t at = 0; at < items.size; at += sizeof(receipt)) {
        receipt next;
        memcpy(&next, items.data + at, sizeof next);
        receipts_add(all, next);
    }
}

bool order_take_snapshot(order *o, bytes snapshot, bytes *forest, error *err)
{
    fields f;
    if (record_open(&o->unpacker, snapshot, "order", &f, err) != RECORD_READ)
        return false;
    const uint64_t sequence = field_unsigned(&f, "sequence", UINT64_MAX),
                   settled_tick = field_unsigned(&f, "settled_tick", WIRE_MAX_TICK);
    const bytes edits = field_bin(&f, "edits", sizeof(receipt), RECEIPTS_KEPT),
                batches = field_bin(&f, "batches", sizeof(receipt), RECEIPTS_KEPT);
    *forest = field_bin(&f, "forest", 1, MOST_SNAPSHOT_BYTES);
    if (!fields_ok(&f))
        return false;
    o->sequence = sequence;
    o->settled_tick = settled_tick;
    take_receipts(&o->edits, edits);
    take_receipts(&o->batches, batches);
    return true;
}

void order_free(order *o)
{
    receipts_free(&o->edits);
    receipts_free(&o->batches);
    unpacker_free(&o->unpacker);
}
