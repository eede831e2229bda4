#include "server/cluster/nats/follower.h"

#include <inttypes.h>
#include <string.h>

#include "proto/base/clock.h"

#define POLL_EVERY_S 1.0
#define MANIFEST_EVERY_S 5.0 /* while nothing happens */
#define RETRY_EVERY_S 0.25

/* Time to reach another server, and for the servers to choose a leader, during which edits only wait. */
#define RECONNECTING_S 2.0
#define ELECTION_S 15.0

enum {
    LISTEN_MS = 500,
    TELLING_BYTES = 128,
};

broker_result follower_ensure_stream(follower *f, uint64_t *last_position, error *err)
{
    broker *b = f->broker;
    return broker_ensure_stream(b, LOG_STREAM, broker_subject(b, LOG_STREAM).text,
                                broker_subject(b, "logged").text, last_position, err);
}

static void deliver(follower *f, delivery next)
{
    f->next_position = next.position + 1;
    f->last.size = 0;
    if (!next.is_snapshot)
        buffer_append(&f->last, next.data.data,
                      next.data.size < TELLING_BYTES ? next.data.size : TELLING_BYTES);
    uv_mutex_lock(&f->worker.lock);
    LIST_PUSH(f->deliveries, next);
    uv_mutex_unlock(&f->worker.lock);
    f->wake(f->context);
}

/* As many as the window allows, up to that position. */
static broker_result fetch_next(follower *f, uint64_t last_position, fetch_window *window)
{
    uint64_t positions[FETCH_MOST_MESSAGES];
    size_t count = 0;
    for (; count < window->count && f->next_position + count <= last_position; count++)
        positions[count] = f->next_position + count;
    fetched batch;
    const broker_result result =
        fetch_batch(f->broker, LOG_STREAM, positions, count, window, &batch, &f->trouble);
    for (size_t i = 0; i < batch.count; i++)
        deliver(f, (delivery){.position = positions[i], .data = batch.messages[i]});
    return result;
}

static broker_result fetch_snapshot(follower *f, const manifest *c)
{
    delivery next = {c->position, .is_snapshot = true};
    fetch_window window = {1, f->most_fetched};
    const broker_result result = archive_read_snapshot(f->broker, c, &window, &next.data, &f->trouble);
    f->most_fetched = window.most;
    if (result == BROKER_DONE)
        deliver(f, next);
    else
        buffer_free(&next.data);
    /* A later snapshot has taken its place. */
    return result == BROKER_ABSENT ? BROKER_AWAY : result;
}

static broker_result fetch_from_manifest(follower *f, const manifest *c, uint64_t last_position)
{
    broker_result result = !f->has_begun && c->parts.count ? fetch_snapshot(f, c) : BROKER_DONE;
    f->has_begun |= result == BROKER_DONE;
    fetch_window window = {1, f->most_fetched};
    while (result == BROKER_DONE && f->next_position <= last_position) {
        /* Those that have come meanwhile say how far there is to go, and a busy log would never end. */
        uint64_t waiting = 0;
        natsSubscription_QueuedMsgs(f->live, &waiting);
        if (last_position == UINT64_MAX && waiting > 0)
            return BROKER_DONE;
        result = fetch_next(f, last_position, &window);
        f->most_fetched = window.most;
        if (result == BROKER_ABSENT && c->position >= f->next_position)
            result = fetch_snapshot(f, c);
    }
    if (result == BROKER_ABSENT && last_position < UINT64_MAX) {
        error_set(&f->trouble, "message %" PRIu64 " is missing from the stream %s; restore it from a backup",
                  f->next_position, broker_store(f->broker, LOG_STREAM).text);
        return BROKER_AWAY;
    }
    if (result == BROKER_ABSENT)
        f->current_s = clock_now_s();
    return result == BROKER_ABSENT ? BROKER_DONE : result;
}

static broker_result orphan(follower *f, const char *what)
{
    f->is_orphaned = true;
    error_set(&f->trouble,
              "the cluster \"%s\" %s; back up this daemon if its forest is wanted, and restart it",
              f->broker->name, what);
    return BROKER_REFUSED;
}

/* A server that comes back may have lost the end of its disk, or been restored from a backup, and would then
 * give old numbers to new messages. */
static broker_result check_last(follower *f, const manifest *c)
{
    const uint64_t reconnections = broker_count(f->broker).reconnections, position = f->next_position - 1;
    if (reconnections == f->reconnections)
        return BROKER_DONE;
    fetched kept = {0};
    broker_result result =
        f->last.size ? fetch_batch(f->broker, LOG_STREAM, &position, 1, &FETCH_SINGLY, &kept, &f->trouble)
                     : BROKER_DONE;
    buffer *message = &kept.messages[0];
    if (kept.count &&
        (message->size < f->last.size || memcmp(message->data, f->last.data, f->last.size) != 0))
        result = orphan(f, "has lost edits that this daemon applied");
    else if (result == BROKER_ABSENT && c->position >= position)
        result = BROKER_DONE;
    else if (result == BROKER_ABSENT)
        error_set(&f->trouble, "the log on NATS ends before what this daemon has applied; restart it");
    f->reconnections = result == BROKER_DONE ? reconnections : f->reconnections;
    buffer_free(message);
    return result;
}

/* This daemon may now have the only copy, so its operator is told at once how to save it. */
static void report_missing_forest(follower *f)
{
    error_set(
        &f->trouble,
        "NATS at %.100s has lost the forest of the cluster \"%s\"; before this daemon is stopped, save it "
        "with \"sough ctl HOST:PORT backup FILE\", and then begin another with --cluster NAME --import FILE",
        f->broker->place, f->broker->name);
    if (!f->is_forest_missing)
        journal_write(f->broker->journal, (journal_entry){JOURNAL_ERROR, .event = "forest_lost"}, "%s",
                      f->trouble.text);
    f->is_forest_missing = true;
    /* So that check_last() examines any streams that are restored. */
    f->reconnections = UINT64_MAX;
}

/* With UINT64_MAX, to the end. */
static broker_result fetch_through(follower *f, uint64_t last_position)
{
    manifest c = {0};
    broker_result result = archive_read_manifest(f->broker, &c, &(uint64_t){0}, &f->trouble);
    const bool has_no_manifest = result == BROKER_ABSENT;
    if (result == BROKER_DONE && c.world != f->world) {
        result = orphan(f, "has been begun again");
    } else if (result == BROKER_DONE) {
        uv_mutex_lock(&f->worker.lock);
        f->news.saved_position = c.position;
        uv_mutex_unlock(&f->worker.lock);
        f->manifest_s = clock_now_s();
        f->manifest_position = f->next_position;
        result = check_last(f, &c);
        result = result == BROKER_DONE ? fetch_from_manifest(f, &c, last_position) : result;
    }
    free(c.parts.items);
    if (has_no_manifest || result == BROKER_NO_STREAM)
        report_missing_forest(f);
    if (result == BROKER_DONE) {
        f->is_forest_missing = false;
        f->most_fetched = FETCH_MOST_MESSAGES;
    }
    return result;
}

broker_result follower_catch_up(follower *f, uint64_t world, error *err)
{
    broker *b = f->broker;
    f->world = world;
    const natsStatus status =
        f->live ? NATS_OK
                : natsConnection_SubscribeSync(&f->live, b->connection, broker_subject(b, "logged").text);
    uint64_t last_position = 0;
    broker_result result = broker_judge(b, status, 0, &f->trouble);
    if (result == BROKER_DONE)
        result = broker_find_stream(b, LOG_STREAM, &last_position, &f->trouble);
    if (result == BROKER_DONE)
        result = fetch_through(f, last_position);
    *err = f->trouble;
    return result;
}

static void drop_waiting(follower *f)
{
    for (natsMsg *message = NULL; natsSubscription_NextMsg(&message, f->live, 0) == NATS_OK;)
        natsMsg_Destroy(message);
}

static void listen_to_stream(follower *f)
{
    natsMsg *message = NULL;
    const natsStatus status = natsSubscription_NextMsg(&message, f->live, LISTEN_MS);
    if (status != NATS_OK && status != NATS_TIMEOUT)
        worker_thread_wait(&f->worker, RETRY_EVERY_S);
    const char *number = NULL;
    const uint64_t position = message && natsMsgHeader_Get(message, "Nats-Sequence", &number) == NATS_OK
                                  ? strtoull(number, NULL, 10)
                                  : 0;
    const bool is_in_doubt =
        position == f->next_position && broker_count(f->broker).reconnections != f->reconnections;
    /* Each of those behind it would wait for the same failure, and they can be fetched later. */
    if ((position > f->next_position || is_in_doubt) && fetch_through(f, position - 1) != BROKER_DONE) {
        drop_waiting(f);
    } else if (message && position == f->next_position) {
        delivery next = {.position = position};
        buffer_append(&next.data, broker_data(message).data, broker_data(message).size);
        if (next.data.failed)
            abort();
        deliver(f, next);
        f->current_s = clock_now_s();
    }
    natsMsg_Destroy(message);
}

/* The last message may have been lost, with none after it to show that. */
static void poll_stream(follower *f)
{
    const bool is_quiet = !f->news.cut_off && f->next_position == f->manifest_position &&
                          f->polled_s - f->manifest_s < MANIFEST_EVERY_S &&
                          broker_count(f->broker).reconnections == f->reconnections;
    if (is_quiet && fetch_next(f, UINT64_MAX, &FETCH_SINGLY) == BROKER_ABSENT)
        f->current_s = clock_now_s();
    else
        fetch_through(f, UINT64_MAX);
}

static void take_stock(follower *f)
{
    const double now_s = clock_now_s();
    const bool is_lost = now_s - f->connected_s > RECONNECTING_S;
    const bool was_cut_off = f->news.cut_off;
    /* Once cut off, it must have caught up to be let back. */
    const bool cut_off = f->is_orphaned || f->is_forest_missing || is_lost ||
                         now_s - f->current_s > (was_cut_off ? RETRY_EVERY_S : ELECTION_S);
    if (is_lost && natsConnection_IsClosed(f->broker->connection))
        error_set(&f->trouble, "NATS at %s has turned this daemon away; check its login, and restart it",
                  f->broker->place);
    else if (is_lost)
        error_set(&f->trouble, "there is no connection to NATS at %s", f->broker->place);
    uv_mutex_lock(&f->worker.lock);
    f->news.cut_off = cut_off;
    f->news.trouble = f->trouble;
    uv_mutex_unlock(&f->worker.lock);
    if (cut_off && !was_cut_off)
        journal_write(f->broker->journal, (journal_entry){JOURNAL_ERROR, .event = NODE_CUT_OFF},
                      "%s; trees go on swaying, and edits are refused", f->trouble.text);
    if (was_cut_off && !cut_off)
        journal_write(f->broker->journal, (journal_entry){JOURNAL_INFO, .event = "caught_up"},
                      "this daemon has the whole log again, and takes edits");
}

static void run(void *context)
{
    follower *f = context;
    f->current_s = f->connected_s = clock_now_s();
    while (worker_thread_wait(&f->worker, f->is_orphaned ? RETRY_EVERY_S : 0)) {
        if (f->is_orphaned)
            drop_waiting(f);
        else
            listen_to_stream(f);
        const double now_s = clock_now_s();
        const bool connected = broker_is_connected(f->broker);
        f->connected_s = connected ? now_s : f->connected_s;
        if (connected && !f->is_orphaned &&
            now_s - f->polled_s >= (f->news.cut_off ? RETRY_EVERY_S : POLL_EVERY_S)) {
            f->polled_s = now_s;
            poll_stream(f);
            f->connected_s = clock_now_s();
        }
        take_stock(f);
    }
}

void follower_init(follower *f, broker *b, void (*wake)(void *context), void *context)
{
    *f = (follower){.broker = b,
                    .wake = wake,
                    .context = context,
                    .next_position = 1,
                    .most_fetched = FETCH_MOST_MESSAGES};
    worker_thread_init(&f->worker, run, f);
}

void follower_free(follower *f)
{
    worker_thread_finish(&f->worker);
    natsSubscription_Destroy(f->live);
    buffer_free(&f->last);
    for (size_t i = f->taken; i < f->deliveries.count; i++)
        buffer_free(&f->deliveries.items[i].data);
    free(f->deliveries.items);
}

bool follower_take(follower *f, delivery *out)
{
    uv_mutex_lock(&f->worker.lock);
    const bool found = f->taken < f->deliveries.count;
    if (found)
        *out = f->deliveries.items[f->taken++];
    else
        f->taken = f->deliveries.count = 0;
    uv_mutex_unlock(&f->worker.lock);
    return found;
}

follower_news follower_read_news(follower *f)
{
    uv_mutex_lock(&f->worker.lock);
    const follower_news news = f->news;
    uv_mutex_unlock(&f->worker.lock);
    return news;
}
