#include "server/driver/driver.h"

#include <string.h>

#include "proto/base/clock.h"

buffer *driver_parcel(driver *d, uint64_t connection)
{
    LIST_PUSH(d->parcels, (parcel){.connection = connection});
    return &d->parcels.items[d->parcels.count - 1].messages;
}

void driver_warn(const driver *d, const char *text)
{
    if (d->def.warn)
        d->def.warn(d->def.warn_context, text);
}

static void send_to_viewer(void *context, uint64_t viewer_id, buffer messages)
{
    *driver_parcel(context, viewer_id) = messages;
}

static void advance(driver *d)
{
    const double start_s = clock_now_s();
    driver_apply_edits(d);
    ticker_advance(d->ticker, d->def.stepped ? 0 : d->pace.busy_share, send_to_viewer, d);
    d->log->reach_tick(d->log, ticker_now(d->ticker));
    driver_submit_report(d);
    driver_apply_edits(d);
    pace_record(&d->pace, clock_now_s() - start_s);
    driver_count_tick(d, clock_now_s() - start_s);
}

static void run_in_real_time(driver *d, letter_list *letters)
{
    const double lead_s = driver_input_lead_s(d);
    while (!mail_wait(d->mail, pace_next_due_s(&d->pace) - lead_s, false, letters).stopping) {
        for (size_t i = 0; i < letters->count; i++)
            driver_handle(d, &letters->items[i]);
        letters->count = 0;
        driver_apply_edits(d);
        mail_post_parcels(d->mail, &d->parcels);
        if (clock_now_s() < pace_next_due_s(&d->pace) - lead_s)
            continue;
        if (d->cluster)
            driver_meet_cluster(d);
        advance(d);
        mail_post_parcels(d->mail, &d->parcels);
        pace_keep_time(&d->pace, clock_now_s());
        if (d->cluster)
            driver_follow_clock(d);
    }
}

/* Whether a letter can be handled in the middle of a step: it asks for no change and jumps no queue. */
static bool may_cut_in(const driver *d, const letter *l)
{
    if (l->connection == d->step.asked.connection ||
        (l->kind == LETTER_REQUEST && l->request.kind != REQUEST_HELLO && l->request.kind != REQUEST_STATS))
        return false;
    for (size_t i = d->first_waiting; i < d->waiting.count; i++)
        if (d->waiting.items[i].connection == l->connection)
            return false;
    return true;
}

/* Nobody waits for these steps any more, and a mistyped one could last for hours. */
static void abandon_steps(driver *d, uint64_t connection)
{
    if (d->step.asked.connection == connection)
        d->step.ticks_left = 0;
    for (size_t i = d->first_waiting; i < d->waiting.count; i++) {
        letter *l = &d->waiting.items[i];
        if (l->connection == connection && l->kind == LETTER_REQUEST && l->request.kind == REQUEST_STEP)
            l->request.step_ticks = 0;
    }
}

/* With a stepped clock nothing waits less than the log does, so that the same requests give the same bytes.
 * Only more edits may join those that are being stored. */
static bool next_is_edit(const driver *d)
{
    const letter *next = d->first_waiting < d->waiting.count ? &d->waiting.items[d->first_waiting] : NULL;
    return next && next->kind == LETTER_REQUEST && next->request.kind == REQUEST_EDIT;
}

static void handle_waiting(driver *d)
{
    while (d->step.ticks_left == 0 && (d->unsettled == 0 || next_is_edit(d)) &&
           d->first_waiting < d->waiting.count)
        driver_handle(d, &d->waiting.items[d->first_waiting++]);
    if (d->first_waiting > d->waiting.count / 2) {
        d->waiting.count -= d->first_waiting;
        memmove(d->waiting.items, d->waiting.items + d->first_waiting, d->waiting.count * sizeof(letter));
        d->first_waiting = 0;
    }
}

static void admit(driver *d, letter *l)
{
    if (l->kind == LETTER_LEAVE)
        abandon_steps(d, l->connection);
    if (d->step.ticks_left > 0 && may_cut_in(d, l))
        driver_handle(d, l);
    else
        LIST_PUSH(d->waiting, *l);
    handle_waiting(d);
}

static void run_in_steps(driver *d, letter_list *letters)
{
    for (;;) {
        const mail_news news =
            mail_wait(d->mail, INFINITY, d->step.ticks_left > 0 && d->unsettled == 0, letters);
        if (news.stopping)
            return;
        for (size_t i = 0; i < letters->count; i++)
            admit(d, &letters->items[i]);
        letters->count = 0;
        driver_apply_edits(d);
        handle_waiting(d);
        if (d->step.ticks_left > 0 && d->unsettled == 0 && news.has_room) {
            advance(d);
            if (--d->step.ticks_left == 0)
                driver_confirm(d, &d->step.asked);
            handle_waiting(d);
        }
        mail_post_parcels(d->mail, &d->parcels);
    }
}

static void free_letters(letter_list *letters, size_t first)
{
    for (size_t i = first; i < letters->count; i++)
        letter_free(&letters->items[i]);
    free(letters->items);
}

static void run(void *context)
{
    driver *d = context;
    letter_list letters = {0};
    if (d->def.stepped)
        run_in_steps(d, &letters);
    else
        run_in_real_time(d, &letters);
    free_letters(&letters, 0);
}

static void free_driver(driver *d)
{
    free_letters(&d->waiting, d->first_waiting);
    free(d->parcels.items);
    unpacker_free(&d->unpacker);
    buffer_free(&d->held_reports);
    ticker_free(d->ticker);
}

static bool open_forest(driver *d, error *err)
{
    d->def.first_tick = d->log->first_tick;
    d->ticker = ticker_new(&d->def);
    if (driver_load_edits(d, err))
        return true;
    free_driver(d);
    return false;
}

bool driver_condense(const ticker_def *def, edit_log *log, buffer *out, error *err)
{
    driver d = {.def = *def, .log = log};
    if (!open_forest(&d, err))
        return false;
    driver_describe_forest(&d, out);
    free_driver(&d);
    return true;
}

bool driver_start(driver *d, const ticker_def *def, edit_log *log, cluster *c, mail *m, error *err)
{
    *d = (driver){.def = *def, .log = log, .cluster = c, .mail = m};
    log->describe = driver_describe_forest;
    log->describer = d;
    if (!open_forest(d, err))
        return false;
    pace_start(&d->pace, def->rate_hz, clock_now_s());
    if (c)
        driver_follow_clock(d);
    driver_post_vitals(d);
    const int status = uv_thread_create(&d->thread, run, d);
    if (status == 0)
        return true;
    free_driver(d);
    return error_set(err, "cannot start the tick thread: %s", uv_strerror(status));
}

void driver_finish(driver *d)
{
    uv_thread_join(&d->thread);
    free_driver(d);
}
