#include "server/cluster/log_order.h"

#include <string.h>

#include "proto/wire/edit.h"
#include "server/log/compression.h"

/* As format 1 kept them for edits, and as they are kept for batches. */
typedef struct saved_receipt {
    uint64_t id, sequence, tick;
} saved_receipt;

void batch_write(const batch *b, buffer *out)
{
    packer p = record_begin(out, "batch");
    put_unsigned(&p, "world", b->world);
    put_unsigned(&p, "batch", b->id);
    put_unsigned(&p, "tick", b->tick);
    put_array(&p, "entries", b->entries.count);
    LIST_EACH(const log_entry, entry, b->entries) {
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
    o->complete_tick = out->tick > o->complete_tick ? out->tick : o->complete_tick;
    LIST_EACH(log_entry, entry, out->entries)
        if (entry->tick < o->complete_tick)
            entry->tick = o->complete_tick;
    return status;
}

void order_write_snapshot(const order *o, bytes forest, buffer *out)
{
    buffer known = {0}, saved = {0};
    receipts_list(&o->batches, &known);
    for (size_t i = 0; i < known.size / sizeof(receipt); i++)
        buffer_append(&saved, &(saved_receipt){.id = ((const receipt *)known.data)[i].id},
                      sizeof(saved_receipt));
    packer p = record_begin(out, "order");
    out->failed |= known.failed || saved.failed;
    put_unsigned(&p, "settled_tick", o->complete_tick);
    put_bin(&p, "batches", saved.data, saved.size);
    put_bin(&p, "forest", forest.data, forest.size);
    record_end(&p);
    buffer_free(&known);
    buffer_free(&saved);
}

static saved_receipt receipt_at(bytes items, size_t at)
{
    saved_receipt saved;
    memcpy(&saved, items.data + at, sizeof saved);
    return saved;
}

bool order_take_snapshot(order *o, bytes snapshot, entry_list *out, error *err)
{
    fields f;
    if (record_open(&o->unpacker, snapshot, "order", &f, err) != RECORD_READ)
        return false;
    const bool is_format_1 = field(&f, "edits");
    const uint64_t sequence = is_format_1 ? field_unsigned(&f, "sequence", UINT64_MAX) : 0,
                   complete_tick = field_unsigned(&f, "settled_tick", WIRE_MAX_TICK);
    const bytes edits =
                    is_format_1 ? field_bin(&f, "edits", sizeof(saved_receipt), RECEIPTS_KEPT) : (bytes){0},
                batches = field_bin(&f, "batches", sizeof(saved_receipt), RECEIPTS_KEPT),
                forest = field_bin(&f, "forest", 1, MOST_SNAPSHOT_BYTES);
    if (!fields_ok(&f))
        return false;
    o->complete_tick = complete_tick;
    receipts_free(&o->batches);
    for (size_t at = 0; at < batches.size; at += sizeof(saved_receipt))
        receipts_add(&o->batches, (receipt){.id = receipt_at(batches, at).id});
    for (size_t at = 0; at < edits.size; at += sizeof(saved_receipt)) {
        const saved_receipt saved = receipt_at(edits, at);
        LIST_PUSH(*out, (log_entry){saved.id, saved.tick, .sequence = saved.sequence});
    }
    LIST_PUSH(*out, (log_entry){.tick = complete_tick, forest, .sequence = sequence});
    return true;
}

void order_free(order *o)
{
    receipts_free(&o->batches);
    unpacker_free(&o->unpacker);
}
