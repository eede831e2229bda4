/* Edits on their way into the log and out of it. */
#include <inttypes.h>
#include <string.h>

#include "lod/tick/snapshot.h"
#include "proto/wire/answer.h"
#include "server/driver/driver.h"

/* While the log fails, reports are held back and tried again this often. */
#define RETRY_EVERY_S 1.0f

enum {
    MOST_HELD_REPORT_BYTES = 64 << 20,
    MOST_REPORT_BYTES = 2048 * sizeof(report_record), /* in one entry */
    MOST_UNSETTLED = 65536,
};

const char *driver_trouble(const driver *d)
{
    return d->fault.text[0] ? d->fault.text : d->log->trouble;
}

/* An edit's own `tick` stays as its client gave it, and the entry's is when it applies. */
static void append(driver *d, const edit *e, log_sender sender)
{
    buffer stored = edit_to_bytes(e);
    if (stored.failed)
        abort();
    const uint64_t next_tick = ticker_now(d->ticker) + 1;
    d->log->append(
        d->log,
        &(log_entry){e->id, e->tick ? e->tick : next_tick, {stored.data, stored.size}, .sender = sender});
    d->unsettled++;
    buffer_free(&stored);
}

static bool check_edit(driver *d, edit *e, error *err)
{
    if (d->unsettled >= MOST_UNSETTLED)
        return error_set(err, "%d edits wait to be stored; wait for their answers", MOST_UNSETTLED);
    /* A retry may make no sense now just because the first try worked. */
    if (d->log->knows(d->log, e->id))
        return true;
    if (e->tick && e->tick <= ticker_now(d->ticker))
        return error_set(err, "tick %" PRIu64 " has passed; name one after %" PRIu64 ", or none", e->tick,
                         ticker_now(d->ticker));
    return ticker_check_edit(d->ticker, e, err);
}

void driver_submit_edit(driver *d, const letter *l)
{
    edit e = l->request.edit;
    error err;
    /* It would be checked against a forest that is out of date. */
    if (driver_trouble(d) && !d->log->knows(d->log, e.id)) {
        error_set(&err, "%.400s, so the edit was not stored; try again, or on another daemon",
                  driver_trouble(d));
        if (l->request.has_id)
            wire_write_error(driver_parcel(d, l->connection), l->request.id, "not_stored", err.text);
        return;
    }
    if (!check_edit(d, &e, &err)) {
        driver_refuse(d, l, err.text);
        return;
    }
    append(d, &e, (log_sender){l->request.has_id ? l->connection : 0, l->request.id});
    driver_apply_edits(d);
}

void driver_back_up(driver *d, const letter *l)
{
    char path[WIRE_MAX_PATH_BYTES + 1] = "";
    memcpy(path, l->request.items.data, l->request.items.size);
    d->log->back_up(d->log, path, (log_sender){l->request.has_id ? l->connection : 0, l->request.id});
    d->unsettled++;
    driver_apply_edits(d);
}

void driver_clear_log(driver *d)
{
    d->log->clear(d->log);
    d->unsettled++;
    d->edits = d->held_reports.size = 0;
    driver_apply_edits(d);
}

void driver_submit_report(driver *d)
{
    edit report;
    if (ticker_take_report(d->ticker, &report) && d->held_reports.size < MOST_HELD_REPORT_BYTES)
        buffer_append(&d->held_reports, report.records.data, report.records.size);
    if (d->held_reports.size == 0 || ticker_now(d->ticker) < d->retry_tick || driver_trouble(d))
        return;
    for (size_t at = 0; at < d->held_reports.size; at += report.records.size) {
        const size_t left = d->held_reports.size - at;
        report.records =
            (bytes){d->held_reports.data + at, left < MOST_REPORT_BYTES ? left : MOST_REPORT_BYTES};
        append(d, &report, (log_sender){0});
    }
    d->held_reports.size = 0;
}

bool driver_describe_forest(void *context, buffer *out)
{
    const driver *d = context;
    if (d->fault.text[0])
        return false;
    packer p = pack_begin(out, SNAPSHOT_TYPE);
    put_unsigned(&p, "edit_count", d->edits);
    ticker_put_snapshot(d->ticker, &p);
    record_end(&p);
    return true;
}

static void take_edit(driver *d, const log_entry *entry, edit *e)
{
    /* One that named its tick was made no later than the next that did not. */
    d->made_tick = e->tick ? d->made_tick : entry->tick - 1;
    if (d->cluster && d->made_tick > d->log->settled_tick)
        d->made_tick = d->log->settled_tick;
    e->tick = entry->tick;
    ticker_take_edit(d->ticker, e, d->made_tick, !entry->foreign);
    d->edits += e->kind != EDIT_REPORT;
}

/* Reads an entry, into `e` if it is an edit, and gives the ticker one that was accepted. */
static bool take_entry(driver *d, const log_entry *entry, edit *e, error *err)
{
    fields f;
    *e = edit_blank(EDIT_WIND);
    err->text[0] = '\0';
    if (entry->data.size == 0)
        return true;
    if (!unpack_message(&d->unpacker, entry->data, &f, err))
        return false;
    const bool applies = entry->outcome == LOG_ACCEPTED && !d->fault.text[0];
    if (value_word(field(&f, "type"), SNAPSHOT_TYPE) == 0) {
        d->edits = applies ? field_unsigned(&f, "edit_count", UINT64_MAX) : d->edits;
        return !applies || ticker_take_snapshot(d->ticker, &f);
    }
    edit_take(&f, true, e);
    if (!fields_ok(&f) || !edit_check(e, err))
        return false;
    if (applies)
        take_edit(d, entry, e);
    return true;
}

/* A break or a rest that was not stored has not happened, and nothing else would find it again. One that was
 * stored after all does no harm twice. */
static void hold_report(driver *d, const edit *report, const char *problem)
{
    if (ticker_now(d->ticker) >= d->retry_tick + (uint64_t)(10 * d->def.rate_hz) * (d->retry_tick > 0))
        driver_warn(d, problem);
    d->retry_tick = ticker_now(d->ticker) + (uint64_t)(RETRY_EVERY_S * d->def.rate_hz);
    buffer_append(&d->held_reports, report->records.data, report->records.size);
}

static void note_fault(driver *d, const log_entry *entry, const error *cause)
{
    if (!d->fault.text[0])
        error_set(&d->fault,
                  "edit %" PRIu64 " of the %s cannot be read: %.300s; use a later soughd, or a backup",
                  entry->sequence, d->cluster ? "cluster's log" : "state file", cause->text);
}

static void answer(driver *d, const log_entry *entry, const edit *e)
{
    buffer *out = driver_parcel(d, entry->sender.connection);
    if (entry->outcome == LOG_FAILED || entry->outcome == LOG_UNCONFIRMED)
        wire_write_error(out, entry->sender.request,
                         entry->outcome == LOG_FAILED ? "not_stored" : "unconfirmed", entry->problem);
    else if (entry->outcome == LOG_DONE)
        wire_write_done(out, entry->sender.request, ticker_now(d->ticker));
    else
        wire_write_edit_receipt(out, entry->sender.request, entry->sequence, entry->tick,
                                e->kind == EDIT_PLANT ? edit_planted_id(e) : EDIT_NO_ID);
}

static void settle(driver *d, const log_entry *entry)
{
    edit e;
    error cause;
    /* To go on past what another daemon wrote would be to serve a different forest. */
    if (!take_entry(d, entry, &e, &cause) && entry->foreign && !d->fault.text[0]) {
        note_fault(d, entry, &cause);
        driver_warn(d, d->fault.text);
    }
    if ((entry->outcome == LOG_FAILED || entry->outcome == LOG_UNCONFIRMED) && e.kind == EDIT_REPORT)
        hold_report(d, &e, entry->problem);
    if (entry->sender.connection)
        answer(d, entry, &e);
}

void driver_apply_edits(driver *d)
{
    for (log_entry entry; d->log->take(d->log, &entry); d->unsettled -= !entry.foreign)
        settle(d, &entry);
    if (d->cluster)
        driver_share_log(d);
}

static void load_entry(void *context, const log_entry *entry)
{
    edit e;
    error cause;
    if (!take_entry(context, entry, &e, &cause))
        note_fault(context, entry, &cause);
}

bool driver_load_edits(driver *d, error *err)
{
    if (d->cluster)
        driver_share_log(d);
    ticker_begin_loading(d->ticker);
    const bool loaded = d->log->load(d->log, load_entry, d, err);
    if (d->cluster)
        driver_share_log(d);
    ticker_end_loading(d->ticker);
    if (loaded && d->fault.text[0])
        *err = d->fault;
    return loaded && !d->fault.text[0];
}
