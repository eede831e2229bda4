#include "server/driver/driver.h"

#include "proto/base/clock.h"
#include "proto/wire/answer.h"
#include "sim/cost/work.h"

void driver_confirm(driver *d, const in_message *l)
{
    if (l->request.has_id)
        wire_write_done(driver_out_message(d, l->connection), l->request.id, ticker_now(d->ticker));
}

void driver_refuse(driver *d, const in_message *l, const char *message)
{
    if (l->request.has_id)
        wire_write_error(driver_out_message(d, l->connection), l->request.id, "refused", message);
}

static void join(driver *d, const in_message *l)
{
    const scene *s = d->def.scene;
    const welcome w = {
        .encoding = (pose_encoding)l->request.hello.encoding,
        .stepped = d->def.stepped,
        .viewer = l->connection,
        .tick = ticker_now(d->ticker),
        .trees = s->tree_count,
        .models = s->model_count,
        .rate_hz = d->def.rate_hz,
        .tile_m = SCENE_TILE_M,
        .low_m = s->low_m,
        .high_m = s->high_m,
        .ground_m = scene_ground_m(s, 0, 0),
    };
    ticker_join(d->ticker, l->connection, w.encoding);
    ticker_limit_kinds(d->ticker, l->connection, l->request.hello.kinds);
    if (l->request.hello.compressed)
        ticker_compress(d->ticker, l->connection, l->request.hello.cached);
    else
        ticker_spare_models(d->ticker, l->connection, l->request.hello.cached);
    wire_write_welcome(driver_out_message(d, l->connection), &w);
}

static void set_pins(driver *d, const in_message *l)
{
    error err;
    if (ticker_set_pins(d->ticker, l->connection, l->request.pins.items, l->request.pins.count, &err))
        driver_confirm(d, l);
    else
        driver_refuse(d, l, err.text);
}

static void report_stats(driver *d, const in_message *l)
{
    const double next_tick_in_s = d->def.stepped ? 0 : pace_next_due_s(&d->pace) - clock_now_s();
    const daemon_stats stats = {
        .forest = ticker_stats(d->ticker),
        .late_ticks = d->pace.late_ticks,
        .edits = d->history.edits,
        .connections = l->counts.connections,
        .bytes_sent = l->counts.bytes_sent,
        .clients_dropped = l->counts.clients_dropped,
        .tick_ms_p50 = pace_percentile_ms(&d->pace, 0.5),
        .tick_ms_p99 = pace_percentile_ms(&d->pace, 0.99),
        .next_tick_in_ms = (float)(1000 * next_tick_in_s),
    };
    d->work += 200 * SHAPE_TEST_WORK + RELEVANCY_PASS_WORK * (double)stats.forest.trees_simulated;
    if (l->request.has_id)
        wire_write_stats(driver_out_message(d, l->connection), l->request.id, &stats);
}

static void inspect(driver *d, const in_message *l)
{
    tree_inspection found;
    error err;
    if (!ticker_inspect(d->ticker, l->connection, l->request.inspected_tree, &found, &err))
        driver_refuse(d, l, err.text);
    else if (l->request.has_id)
        wire_write_inspection(driver_out_message(d, l->connection), l->request.id, ticker_now(d->ticker),
                              &found);
}

static void move_clock(driver *d, const in_message *l)
{
    if (!d->def.stepped) {
        driver_refuse(d, l, "this daemon runs in real time; start it with --clock step");
        return;
    }
    if (l->request.kind == REQUEST_RESET) {
        driver_reset(d, l);
        return;
    }
    d->step = (step_in_progress){.ticks_left = l->request.step_ticks, .asked = *l};
    if (d->step.ticks_left == 0)
        driver_confirm(d, l);
}

static void set_touches(driver *d, const in_message *l)
{
    error err;
    const bool are_colliders = l->request.kind == REQUEST_COLLIDERS;
    if (!(are_colliders ? ticker_set_colliders : ticker_set_grabs)(d->ticker, l->connection, l->request.items,
                                                                   &err)) {
        driver_refuse(d, l, err.text);
        return;
    }
    if (d->cluster)
        (are_colliders ? shared_inputs_note_colliders
                       : shared_inputs_note_grabs)(&d->cluster->inputs, l->connection, l->request.items);
    driver_confirm(d, l);
}

bool driver_work_on_query(driver *d, const in_message *l, query_job *job, float most_work)
{
    query_answer answer;
    error err;
    const query_status status = ticker_work_on_query(d->ticker, job, most_work, &answer, &err);
    if (status == QUERY_ANSWERED)
        wire_write_hits(driver_out_message(d, l->connection), l->request.id, answer.tick, answer.hits,
                        answer.count, answer.total);
    else if (status == QUERY_REFUSED)
        driver_refuse(d, l, err.text);
    return status != QUERY_UNFINISHED;
}

/* All at once, as a stepped clock allows. */
static void answer_query(driver *d, const in_message *l)
{
    if (!l->request.has_id)
        return;
    query_job *job = query_job_new(&l->request.query);
    driver_work_on_query(d, l, job, INFINITY);
    query_job_free(job);
}

static void follow_events(driver *d, const in_message *l)
{
    error err;
    buffer *out = driver_out_message(d, l->connection);
    /* One that comes from a daemon which was ahead of this one keeps its place. */
    const uint64_t after = l->request.after_event, latest = ticker_stats(d->ticker).events;
    if (!ticker_follow_events(d->ticker, l->connection, after, out, &err))
        driver_refuse(d, l, err.text);
    else if (l->request.has_id)
        wire_write_edit_receipt(out, l->request.id, after != UINT64_MAX && after > latest ? after : latest,
                                ticker_now(d->ticker), EDIT_NO_ID);
}

static void set_input(driver *d, const in_message *l)
{
    const request *r = &l->request;
    if (r->kind == REQUEST_ACK)
        ticker_acknowledge(d->ticker, l->connection, r->acknowledged_frame);
    else if (r->kind == REQUEST_CAMERA)
        ticker_set_camera(d->ticker, l->connection, &r->camera);
    else
        ticker_set_options(d->ticker, l->connection, &r->options);
    driver_confirm(d, l);
}

static void configure(driver *d, const in_message *l)
{
    ticker_set_lod_window(d->ticker, l->request.lod_window_ticks);
    driver_confirm(d, l);
}

/* The loop answers the kinds that are not here, but for edits. */
static void (*const handlers[])(driver *, const in_message *) = {
    [REQUEST_ACK] = set_input,         [REQUEST_CAMERA] = set_input,      [REQUEST_HELLO] = join,
    [REQUEST_OPTIONS] = set_input,     [REQUEST_PINS] = set_pins,         [REQUEST_STATS] = report_stats,
    [REQUEST_STEP] = move_clock,       [REQUEST_RESET] = move_clock,      [REQUEST_CONFIGURE] = configure,
    [REQUEST_INSPECT] = inspect,       [REQUEST_COLLIDERS] = set_touches, [REQUEST_GRABS] = set_touches,
    [REQUEST_RAYS] = answer_query,     [REQUEST_OVERLAP] = answer_query,  [REQUEST_EVENTS] = follow_events,
    [REQUEST_BACKUP] = driver_back_up,
};

bool driver_handle(driver *d, in_message *l)
{
    switch (l->kind) {
    case IN_MESSAGE_REQUEST:
        if (l->request.kind != REQUEST_EDIT)
            handlers[l->request.kind](d, l);
        else if (!driver_submit_edit(d, l))
            return false;
        break;
    case IN_MESSAGE_LEAVE:
        ticker_leave(d->ticker, l->connection);
        if (d->cluster)
            shared_inputs_forget(&d->cluster->inputs, l->connection);
        break;
    case IN_MESSAGE_ECHO:
        *driver_out_message(d, l->connection) = l->echo;
        l->echo = (buffer){0};
        break;
    case IN_MESSAGE_MARK:
        LIST_PUSH(d->outbox, (out_message){.connection = l->connection, .is_mark = true});
        break;
    }
    in_message_free(l);
    return true;
}
