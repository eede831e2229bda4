#include "lod/session/history.h"

#include <string.h>

#include "sim/rules/rules.h"
#include "sim/rules/snapshot.h"

void history_write_snapshot(const history *h, ticker *t, uint64_t most_events, buffer *out)
{
    buffer known = {0};
    receipts_list(&h->receipts, &known);
    packer p = pack_begin(out, SNAPSHOT_TYPE);
    put_unsigned(&p, "edit_count", h->edits);
    put_unsigned(&p, "sequence", h->sequence);
    put_bin(&p, "receipts", known.data, known.size);
    rules_put_snapshot(&t->rules, most_events, &p);
    pack_end(&p);
    if (out->failed || known.failed)
        memory_fail();
    buffer_consume(out, WIRE_PREFIX_BYTES);
    buffer_free(&known);
}

/* One of format 1 has no receipts: they came before it, as entries with no data. */
static bool take_snapshot(history *h, ticker *t, const log_entry *entry, const fields *f)
{
    if (!snapshot_is_readable(f))
        return false;
    h->edits = field_unsigned(f, "edit_count", UINT64_MAX);
    h->sequence = field(f, "sequence") ? field_unsigned(f, "sequence", UINT64_MAX) : entry->sequence;
    if (field(f, "receipts")) {
        const bytes known = field_bin(f, "receipts", sizeof(receipt), RECEIPTS_KEPT);
        receipts_free(&h->receipts);
        for (size_t at = 0; at < known.size; at += sizeof(receipt)) {
            receipt next;
            memcpy(&next, known.data + at, sizeof next);
            receipts_add(&h->receipts, next);
        }
    }
    return fields_ok(f) && ticker_take_snapshot(t, f);
}

/* Format 1 stored an edit only as the daemon had filled it in, so that part of its digest is unknown. */
static uint64_t digest_of(const edit *e)
{
    return e->author.client ? e->author.digest : edit_digest(e) & ~EDIT_DIGEST_FILLED;
}

static void take_edit(history *h, ticker *t, const log_entry *entry, edit *e, uint64_t sender,
                      entry_result *out)
{
    world_rules *rules = &t->rules;
    const receipt *earlier = receipts_find(&h->receipts, entry->id);
    if (earlier) {
        out->receipt = *earlier;
        return;
    }
    out->receipt = (receipt){entry->id, h->sequence + 1, entry->tick, .digest = entry->id ? digest_of(e) : 0};
    /* One that named its tick was made no later than the next that did not. */
    e->author.named_tick = e->tick != 0;
    h->made_tick = e->tick ? h->made_tick : entry->tick - 1;
    e->tick = entry->tick;
    if (!rules_take_edit(rules, e,
                         (edit_origin){h->made_tick, sender, entry->ticket || !rules->log.is_shared},
                         &out->cause)) {
        out->verdict = ENTRY_REFUSED;
        return;
    }
    h->sequence++;
    h->edits += e->kind != EDIT_REPORT;
    receipts_add(&h->receipts, out->receipt);
}

void history_take(history *h, ticker *t, const log_entry *entry, uint64_t sender, entry_result *out)
{
    out->verdict = ENTRY_ACCEPTED;
    out->cause.text[0] = '\0';
    fields f;
    edit e;
    if (entry->data.size == 0) {
        receipts_add(&h->receipts, (receipt){entry->id, entry->sequence, .tick = entry->tick});
        return;
    }
    bool is_readable = unpack_message(&h->unpacker, entry->data, &f, &out->cause);
    if (is_readable && value_word(field(&f, "type"), SNAPSHOT_TYPE) == 0) {
        is_readable = take_snapshot(h, t, entry, &f);
    } else if (is_readable) {
        edit_take(&f, true, &e);
        is_readable = fields_ok(&f) && edit_check(&e, &out->cause);
        if (is_readable)
            take_edit(h, t, entry, &e, sender, out);
    }
    out->verdict = is_readable ? out->verdict : ENTRY_UNREADABLE;
}

void history_forget(history *h)
{
    receipts_free(&h->receipts);
    unpacker_free(&h->unpacker);
    *h = (history){0};
}
