/* Edits on their way into the log and out of it. */
#include <inttypes.h>
#include <string.h>

#include "proto/wire/answer.h"
#include "server/driver/driver.h"

/* While the log fails, reports are held back and tried again this often. */
#define RETRY_EVERY_S 1.0f

enum {
    MOST_HELD_REPORT_BYTES = 64 << 20,
    MOST_UNSETTLED = 65536,
};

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
    if (d->held_reports.size == 0 || ticker_now(d->ticker) < d->retry_tick)
        return;
    report.records = (bytes){d->held_reports.data, d->held_reports.size};
    append(d, &report, (log_sender){0});
    d->held_reports.size = 0;
}

static bool read_entry(driver *d, const log_entry *entry, edit *out, error *err)
{
    err->text[0] = '\0';
    return edit_from_bytes(&d->unpacker, entry->data, out, err);
}

static void take_edit(driver *d, const log_entry *entry, edit *e)
{
    /* One that named its tick was made no later than the next that did not. */
    d->made_tick = e->tick ? d->made_tick : entry->tick - 1;
    e->tick = entry->tick;
    ticker_take_edit(d->ticker, e, d->made_tick, true);
    d->edits += e->kind != EDIT_REPORT;
}

/* A break or a rest that was not stored has not happened, and nothing else would find it again. */
static void hold_report(driver *d, const edit *report, const char *problem)
{
    if (d->def.warn &&
        ticker_now(d->ticker) >= d->retry_tick + (uint64_t)(10 * d->def.rate_hz) * (d->retry_tick > 0))
        d->def.warn(d->def.warn_context, problem);
    d->retry_tick = ticker_now(d->ticker) + (uint64_t)(RETRY_EVERY_S * d->def.rate_hz);
    buffer_append(&d->held_reports, report->records.data, report->records.size);
}

static void settle(driver *d, const log_entry *entry)
{
    edit e = edit_blank(EDIT_WIND);
    error err;
    const bool is_edit = entry->data.size && read_entry(d, entry, &e, &err);
    if (entry->outcome == LOG_ACCEPTED && is_edit)
        take_edit(d, entry, &e);
    if (entry->outcome == LOG_FAILED && is_edit && e.kind == EDIT_REPORT)
        hold_report(d, &e, entry->problem);
    if (!entry->sender.connection)
        return;
    buffer *out = driver_parcel(d, entry->sender.connection);
    if (entry->outcome == LOG_FAILED)
        wire_write_error(out, entry->sender.request, "not_stored", entry->problem);
    else if (entry->outcome == LOG_DONE)
        wire_write_done(out, entry->sender.request, ticker_now(d->ticker));
    else
        wire_write_edit_receipt(out, entry->sender.request, entry->sequence, entry->tick,
                                e.kind == EDIT_PLANT ? edit_planted_id(&e) : EDIT_NO_ID);
}

void driver_apply_edits(driver *d)
{
    for (log_entry entry; d->log->take(d->log, &entry); d->unsettled--)
        settle(d, &entry);
}

typedef struct loading {
    driver *driver;
    error *err;
    bool sound;
} loading;

static void load_entry(void *context, const log_entry *entry)
{
    loading *l = context;
    edit e;
    error cause;
    if (l->sound && read_entry(l->driver, entry, &e, &cause))
        take_edit(l->driver, entry, &e);
    else if (l->sound)
        l->sound = error_set(l->err,
                             "edit %" PRIu64
                             " of the state file cannot be read: %.300s; use a later soughd, or a backup",
                             entry->sequence, cause.text);
}

bool driver_load_edits(driver *d, error *err)
{
    loading l = {d, err, true};
    ticker_begin_loading(d->ticker);
    const bool loaded = d->log->load(d->log, load_entry, &l, err) && l.sound;
    ticker_end_loading(d->ticker);
    return loaded;
}
