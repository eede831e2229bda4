/* Edits and reports on their way into the log, and the answers to them. */
#include <inttypes.h>
#include <string.h>

#include "proto/base/random.h"
#include "proto/wire/answer.h"
#include "server/driver/driver.h"
#include "sim/rules/edit_check.h"
#include "sim/rules/edit_limits.h"
#include "sim/rules/reports.h"
#include "sim/rules/rules.h"

/* While the log fails, reports are held back and tried again this often. */
#define RETRY_EVERY_S 1.0f

enum {
    MOST_HELD_REPORT_BYTES = 64 << 20,
    MOST_REPORT_BYTES = 2048 * sizeof(report_record), /* in one entry */

    /* Past either, edits wait with their clients until the log has caught up. */
    MOST_SUBMISSIONS = 16384,
    MOST_SUBMITTED_BYTES = 32 << 20,
};

const char *driver_trouble(const driver *d)
{
    return d->fault.text[0] ? d->fault.text : d->log->trouble;
}

static submission *submit(driver *d, const edit *e)
{
    return submissions_add(&d->submissions, e, ticker_now(d->ticker) + 1);
}

static void add_requester(submission *s, const in_message *l)
{
    if (l->request.has_id)
        LIST_PUSH(s->requesters, (requester){l->connection, l->request.id});
}

/* An edit's own `tick` stays as its client gave it, and the entry's is when it applies. */
static void append(driver *d, const edit *e, const submission *s)
{
    buffer stored = edit_to_bytes(e);
    if (stored.failed)
        abort();
    d->submitted_bytes += e->positions.size + e->indices.size;
    d->log->append(d->log, &(log_entry){e->id,
                                        e->tick ? e->tick : s->next_tick,
                                        {stored.data, stored.size},
                                        .ticket = s->ticket});
    buffer_free(&stored);
}

static void refuse_reused_id(driver *d, requester to, uint64_t edit_id)
{
    error why;
    error_set(&why, "the edit_id %" PRIu64 " was used for a different edit; choose each at random", edit_id);
    wire_write_error(driver_out_message(d, to.connection), to.request, "refused", why.text);
}

/* For an edit that has been accepted, now or before. */
static void answer_from_receipt(driver *d, requester to, const edit *e, const receipt *r)
{
    if (!receipt_matches(r, e->author.digest))
        refuse_reused_id(d, to, e->id);
    else if (r->is_cancelled)
        wire_write_error(
            driver_out_message(d, to.connection), to.request, "refused",
            "that edit was accepted for a later tick, and was then cancelled or overtaken by another");
    else
        wire_write_edit_receipt(driver_out_message(d, to.connection), to.request, r->sequence, r->tick,
                                e->kind == EDIT_PLANT ? edit_planted_id(e) : EDIT_NO_ID);
}

/* It may make no sense now just because the first try worked. */
static bool answer_retry(driver *d, const in_message *l, const edit *e)
{
    const requester from = {l->connection, l->request.id};
    const receipt *known = receipts_find(&d->history.receipts, e->id);
    submission *first = id_map_get(&d->submissions.by_edit_id, e->id);
    if (known && l->request.has_id)
        answer_from_receipt(d, from, e, known);
    else if (first && first->edit.author.digest == e->author.digest)
        add_requester(first, l);
    else if (first && l->request.has_id)
        refuse_reused_id(d, from, e->id);
    return known || first;
}

static edit_author author_of(const driver *d, const in_message *l)
{
    const uint64_t client = l->player ? l->player : random_seeded(d->run_id, l->connection).state;
    return (edit_author){(l->token & EDIT_AUTHOR_TOKEN) | (client & ~EDIT_AUTHOR_TOKEN) | 1,
                         edit_digest(&l->request.edit), l->is_admin, l->request.edit.tick != 0};
}

bool driver_submit_edit(driver *d, const in_message *l)
{
    if (d->is_resetting)
        return false;
    world_rules *rules = ticker_rules(d->ticker);
    edit e = l->request.edit;
    e.author = author_of(d, l);
    d->work += EDIT_WORK + MESH_WORK_A_TRIANGLE * (float)edit_triangle_count(&e);
    if (answer_retry(d, l, &e))
        return true;
    error err;
    /* It would be checked against a forest that is out of date. */
    if (driver_trouble(d)) {
        error_set(&err, "%.400s, so the edit was not stored; try again, or on another daemon",
                  driver_trouble(d));
        if (l->request.has_id)
            wire_write_error(driver_out_message(d, l->connection), l->request.id, "not_stored", err.text);
        return true;
    }
    if (submissions_count(&d->submissions) >= MOST_SUBMISSIONS || d->submitted_bytes >= MOST_SUBMITTED_BYTES)
        return false;
    /* A state file must hold no edit that was refused, since under a patched scene it could not be judged
     * again. */
    if (submissions_may_conflict(&d->submissions, &e))
        return false;
    d->work += edit_check_work(rules, &e);
    if (!rules_check_edit(rules, &e, &err)) {
        /* With a stepped clock even the order of answers must not depend on the disk. */
        if (d->def.stepped ? submissions_count(&d->submissions) > 0
                           : submissions_concern(&d->submissions, &e))
            return false;
        driver_refuse(d, l, err.text);
        return true;
    }
    submission *s = submit(d, &e);
    add_requester(s, l);
    /* It is counted at the tick that it would take now, so that it can be counted out alike. */
    s->edit.tick = e.tick ? e.tick : s->next_tick;
    edit_count_usage(rules, &s->edit, +1);
    d->promised_work += e.tick ? 0 : edit_work(rules, &e);
    append(d, &e, s);
    driver_apply_edits(d);
    return true;
}

void driver_back_up(driver *d, const in_message *l)
{
    char path[WIRE_MAX_PATH_BYTES + 1] = "";
    memcpy(path, l->request.items.data, l->request.items.size);
    submission *s = submit(d, NULL);
    add_requester(s, l);
    d->log->back_up(d->log, path, s->ticket);
    driver_apply_edits(d);
}

void driver_reset(driver *d, const in_message *l)
{
    submission *s = submit(d, NULL);
    s->is_reset = d->is_resetting = true;
    add_requester(s, l);
    d->log->clear(d->log, s->ticket);
    driver_apply_edits(d);
}

/* Only once the log is empty, or the forest and its file would differ. */
static void finish_reset(driver *d, const log_entry *entry)
{
    d->is_resetting = false;
    if (entry->outcome != LOG_DONE)
        return;
    ticker_reset(d->ticker);
    d->held_reports.size = 0;
    history_forget(&d->history);
}

void driver_move_log_on(driver *d)
{
    d->log->append(d->log, &(log_entry){.ticket = submit(d, NULL)->ticket});
    driver_apply_edits(d);
}

void driver_submit_report(driver *d)
{
    edit report;
    if (rules_take_report(ticker_rules(d->ticker), &report) && d->held_reports.size < MOST_HELD_REPORT_BYTES)
        buffer_append(&d->held_reports, report.records.data, report.records.size);
    if (d->held_reports.size == 0 || ticker_now(d->ticker) < d->retry_tick || driver_trouble(d))
        return;
    for (size_t at = 0; at < d->held_reports.size; at += report.records.size) {
        const size_t left = d->held_reports.size - at;
        report.records =
            (bytes){d->held_reports.data + at, left < MOST_REPORT_BYTES ? left : MOST_REPORT_BYTES};
        append(d, &report, submit(d, NULL));
    }
    d->held_reports.size = 0;
}

void driver_note_cancelled(void *context, const waiting_edit *w, const char *cause)
{
    driver *d = context;
    receipts_cancel(&d->history.receipts, w->edit.id);
    if (w->sender)
        wire_write_cancelled(driver_out_message(d, w->sender), w->edit.id, cause);
}

/* A break or a rest that was not stored has not happened, and nothing else would find it again. One that was
 * stored after all does no harm twice. */
static void hold_report(driver *d, const log_entry *entry)
{
    edit report;
    if (entry->data.size == 0 || !edit_from_bytes(&d->history.unpacker, entry->data, &report, &(error){0}))
        return;
    if (!d->log->write_problem &&
        ticker_now(d->ticker) >= d->retry_tick + (uint64_t)(10 * d->def.rate_hz) * (d->retry_tick > 0))
        driver_warn(d, entry->problem);
    d->retry_tick = ticker_now(d->ticker) + (uint64_t)(RETRY_EVERY_S * d->def.rate_hz);
    buffer_append(&d->held_reports, report.records.data, report.records.size);
}

static void answer(driver *d, requester to, const submission *s, const log_entry *entry,
                   const entry_result *result)
{
    if (entry->outcome == LOG_FAILED || entry->outcome == LOG_UNCONFIRMED)
        wire_write_error(driver_out_message(d, to.connection), to.request,
                         entry->outcome == LOG_FAILED ? "not_stored" : "unconfirmed", entry->problem);
    else if (entry->outcome == LOG_DONE)
        wire_write_done(driver_out_message(d, to.connection), to.request, ticker_now(d->ticker));
    else if (result->verdict == ENTRY_ACCEPTED)
        answer_from_receipt(d, to, &s->edit, &result->receipt);
    else if (result->verdict == ENTRY_REFUSED)
        wire_write_error(driver_out_message(d, to.connection), to.request, "refused", result->cause.text);
    else
        wire_write_error(driver_out_message(d, to.connection), to.request, "unconfirmed", d->fault.text);
}

static void note_fault(driver *d, const error *cause)
{
    if (!d->fault.text[0])
        error_set(&d->fault,
                  "edit %" PRIu64 " of the %s cannot be read: %.300s; use a later soughd, or a backup",
                  d->history.sequence + 1, d->cluster ? "cluster's log" : "state file", cause->text);
}

/* To go on past an entry that cannot be read would be to serve a different forest. */
static void take_stored(driver *d, const log_entry *entry, uint64_t sender, entry_result *result)
{
    result->verdict = ENTRY_UNREADABLE;
    if (d->fault.text[0])
        return;
    history_take(&d->history, d->ticker, entry, sender, result);
    if (result->verdict == ENTRY_UNREADABLE)
        note_fault(d, &result->cause);
}

static void settle(driver *d, const log_entry *entry)
{
    submission *s = submissions_remove(&d->submissions, entry->ticket);
    const bool had_fault = d->fault.text[0];
    entry_result result;
    if (s && s->is_edit) {
        edit_count_usage(ticker_rules(d->ticker), &s->edit, -1);
        d->submitted_bytes -= s->edit.positions.size + s->edit.indices.size;
    }
    if (entry->outcome == LOG_STORED)
        take_stored(d, entry, s && s->requesters.count ? s->requesters.items[0].connection : 0, &result);
    else if (s && s->is_reset)
        finish_reset(d, entry);
    else if (entry->outcome != LOG_DONE && s && !s->is_edit)
        hold_report(d, entry);
    if (d->fault.text[0] && !had_fault)
        driver_warn(d, d->fault.text);
    for (size_t i = 0; s && i < s->requesters.count; i++)
        answer(d, s->requesters.items[i], s, entry, &result);
    submission_free(s);
}

/* An edit waits for any that the log may yet put before it, so that a restart finds them in the same order.
 */
static void note_log_status(driver *d)
{
    ticker_rules(d->ticker)->log =
        d->cluster ? (log_status){d->log->settled_tick, true, d->patience_s, driver_trouble(d)}
                   : (log_status){.settled_tick = submissions_first_tick(&d->submissions)};
}

void driver_apply_edits(driver *d)
{
    const bool could_write = !d->log->write_problem;
    for (log_entry entry; d->log->take(d->log, &entry);)
        settle(d, &entry);
    note_log_status(d);
    if (could_write != !d->log->write_problem)
        driver_post_vitals(d);
}

static void load_entry(void *context, const log_entry *entry)
{
    entry_result result;
    note_log_status(context);
    take_stored(context, entry, 0, &result);
}

bool driver_load_edits(driver *d, error *err)
{
    note_log_status(d);
    rules_begin_loading(ticker_rules(d->ticker));
    const bool loaded = d->log->load(d->log, load_entry, d, err);
    note_log_status(d);
    ticker_end_loading(d->ticker);
    if (loaded && d->fault.text[0])
        *err = d->fault;
    return loaded && !d->fault.text[0];
}

bool driver_describe_forest(void *context, uint64_t most_events, buffer *out)
{
    driver *d = context;
    if (d->fault.text[0])
        return false;
    history_write_snapshot(&d->history, d->ticker, most_events, out);
    return true;
}
