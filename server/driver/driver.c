#include "server/driver/driver.h"

#include "proto/base/clock.h"
#include "server/cluster/record.h"

buffer *driver_out_message(driver *d, uint64_t connection)
{
    LIST_PUSH(d->outbox, (out_message){.connection = connection});
    return &d->outbox.items[d->outbox.count - 1].messages;
}

void driver_warn(const driver *d, const char *text)
{
    if (d->def.warn)
        d->def.warn(d->def.warn_context, text);
}

static void send_to_viewer(void *context, uint64_t viewer_id, buffer messages)
{
    *driver_out_message(context, viewer_id) = messages;
}

double driver_work(const driver *d)
{
    return d->work + ticker_work(d->ticker);
}

void driver_tick(driver *d, float busy_share)
{
    driver_apply_edits(d);
    ticker_advance(d->ticker, busy_share, send_to_viewer, d);
    driver_submit_report(d);
    driver_apply_edits(d);
    d->log->reach_tick(d->log, ticker_now(d->ticker), false);
    turns_end_tick(d);
}

/* The governor leaves room for requests' own share of the tick, and no more. */
static void advance(driver *d)
{
    const double start_s = clock_now_s();
    const float requests_share = minf((float)(d->requests_s / d->pace.period_s), TURNS_LEAST_SHARE);
    driver_tick(d, d->def.stepped ? 0 : d->pace.busy_share + requests_share);
    d->requests_s = 0;
    pace_record(&d->pace, clock_now_s() - start_s);
    driver_count_tick(d, clock_now_s() - start_s);
}

static void run_in_real_time(driver *d, in_message_list *inbox)
{
    const double lead_s = driver_input_lead_s(d);
    for (;;) {
        const double due_s = pace_next_due_s(&d->pace) - lead_s;
        if (mailbox_wait(d->mailbox, turns_have_work(d, true) ? 0 : due_s, false, inbox).stopping)
            return;
        const double start_s = clock_now_s();
        const size_t submitted = submissions_count(&d->submissions);
        driver_apply_edits(d);
        if (submissions_count(&d->submissions) < submitted)
            turns_unblock(&d->turns);
        for (size_t i = 0; i < inbox->count; i++)
            turns_receive(d, &inbox->items[i]);
        inbox->count = 0;
        if (turns_have_work(d, start_s < due_s))
            turns_take_one(d);
        mailbox_post_out(d->mailbox, &d->outbox);
        d->requests_s += clock_now_s() - start_s;
        /* Even a daemon that is late gives them their share, unless this machine takes too long over it. */
        if (clock_now_s() < due_s ||
            (turns_have_work(d, false) && d->requests_s < TURNS_LEAST_SHARE * d->pace.period_s))
            continue;
        if (d->cluster)
            driver_meet_cluster(d);
        advance(d);
        mailbox_post_out(d->mailbox, &d->outbox);
        pace_keep_time(&d->pace, clock_now_s());
        if (d->cluster)
            driver_follow_clock(d);
    }
}

/* Whether a message can be handled in the middle of a step: it asks for no change and jumps no queue. */
static bool may_cut_in(const driver *d, const in_message *l)
{
    if (l->connection == d->step.asked.connection ||
        (l->kind == IN_MESSAGE_REQUEST && l->request.kind != REQUEST_HELLO &&
         l->request.kind != REQUEST_STATS))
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
        in_message *l = &d->waiting.items[i];
        if (l->connection == connection && l->kind == IN_MESSAGE_REQUEST && l->request.kind == REQUEST_STEP)
            l->request.step_ticks = 0;
    }
}

/* With a stepped clock nothing waits less than the log does, so that the same requests give the same bytes.
 * Only more edits may join those that are being stored. */
static bool next_is_edit(const driver *d)
{
    const in_message *next = d->first_waiting < d->waiting.count ? &d->waiting.items[d->first_waiting] : NULL;
    return next && next->kind == IN_MESSAGE_REQUEST && next->request.kind == REQUEST_EDIT;
}

static void handle_waiting(driver *d)
{
    while (d->step.ticks_left == 0 && (submissions_count(&d->submissions) == 0 || next_is_edit(d)) &&
           d->first_waiting < d->waiting.count && driver_handle(d, &d->waiting.items[d->first_waiting]))
        d->first_waiting++;
    in_message_list_drop_first(&d->waiting, &d->first_waiting);
}

static void admit(driver *d, in_message *l)
{
    if (l->kind == IN_MESSAGE_LEAVE)
        abandon_steps(d, l->connection);
    if (d->step.ticks_left > 0 && may_cut_in(d, l))
        driver_handle(d, l);
    else
        LIST_PUSH(d->waiting, *l);
    handle_waiting(d);
}

static void run_in_steps(driver *d, in_message_list *inbox)
{
    for (;;) {
        const mailbox_news news = mailbox_wait(
            d->mailbox, INFINITY, d->step.ticks_left > 0 && submissions_count(&d->submissions) == 0, inbox);
        if (news.stopping)
            return;
        for (size_t i = 0; i < inbox->count; i++)
            admit(d, &inbox->items[i]);
        inbox->count = 0;
        driver_apply_edits(d);
        handle_waiting(d);
        /* A long run of edits between steps is compacted too. */
        d->log->reach_tick(d->log, ticker_now(d->ticker), false);
        if (d->step.ticks_left > 0 && submissions_count(&d->submissions) == 0 && news.has_room) {
            advance(d);
            if (--d->step.ticks_left == 0)
                driver_confirm(d, &d->step.asked);
            handle_waiting(d);
        }
        mailbox_post_out(d->mailbox, &d->outbox);
    }
}

static void free_messages(in_message_list *inbox, size_t first)
{
    for (size_t i = first; i < inbox->count; i++)
        in_message_free(&inbox->items[i]);
    free(inbox->items);
}

static void run(void *context)
{
    driver *d = context;
    in_message_list inbox = {0};
    if (d->def.stepped)
        run_in_steps(d, &inbox);
    else
        run_in_real_time(d, &inbox);
    free_messages(&inbox, 0);
    d->log->reach_tick(d->log, ticker_now(d->ticker), true);
}

void driver_close(driver *d)
{
    free_messages(&d->waiting, d->first_waiting);
    for (size_t i = 0; i < d->outbox.count; i++)
        buffer_free(&d->outbox.items[i].messages);
    free(d->outbox.items);
    turns_close(&d->turns);
    submissions_free(&d->submissions);
    history_forget(&d->history);
    buffer_free(&d->held_reports);
    ticker_free(d->ticker);
}

static bool load_forest(driver *d, const ticker_def *def, edit_log *log, cluster *c, mailbox *m, error *err)
{
    *d = (driver){.def = *def, .log = log, .cluster = c, .mailbox = m, .run_id = record_new_id()};
    d->def.first_tick = log->first_tick;
    d->def.cancelled = driver_note_cancelled;
    d->def.cancelled_context = d;
    d->ticker = ticker_new(&d->def);
    turns_open(&d->turns);
    return driver_load_edits(d, err);
}

bool driver_condense(const ticker_def *def, edit_log *log, buffer *out, error *err)
{
    driver d;
    const bool loaded =
        load_forest(&d, def, log, NULL, NULL, err) && driver_describe_forest(&d, UINT64_MAX, out);
    driver_close(&d);
    return loaded;
}

bool driver_open(driver *d, const ticker_def *def, edit_log *log, cluster *c, mailbox *m, error *err)
{
    log->describe = driver_describe_forest;
    log->describer = d;
    if (load_forest(d, def, log, c, m, err) && log->begin(log, err))
        return true;
    driver_close(d);
    return false;
}

bool driver_start(driver *d, const ticker_def *def, edit_log *log, cluster *c, mailbox *m, error *err)
{
    if (!driver_open(d, def, log, c, m, err))
        return false;
    d->last_tick_work = driver_work(d);
    pace_start(&d->pace, def->rate_hz, clock_now_s());
    if (c)
        driver_follow_clock(d);
    driver_post_vitals(d);
    const int status = uv_thread_create(&d->thread, run, d);
    if (status == 0)
        return true;
    driver_close(d);
    return error_set(err, "cannot start the tick thread: %s", uv_strerror(status));
}

void driver_finish(driver *d)
{
    uv_thread_join(&d->thread);
    driver_close(d);
}
