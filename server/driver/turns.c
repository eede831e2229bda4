#include "server/driver/turns.h"

#include "server/driver/driver.h"
#include "sim/cost/work.h"

/* About a millisecond. */
#define TURN_WORK 15000.0f

/* A client that sends edits and leaves still has them made, unless this many others have just done the same.
 */
enum {
    MOST_DEPARTED = 32
};

typedef struct client_turn {
    TAILQ_ENTRY(client_turn) link;
    uint64_t connection;
    in_message_list inbox; /* from `first` on */
    size_t first, inputs;
    query_job *query; /* of the first, once it has begun */
    double credit;    /* work; below 0 after a request that took more than its turn */
    bool has_left;
} client_turn;

static float share_of_tick(const driver *d, float share)
{
    return share * WORK_A_THREAD_SECOND / d->def.rate_hz;
}

static bool is_request(const in_message *l, request_kind kind)
{
    return l->kind == IN_MESSAGE_REQUEST && l->request.kind == kind;
}

/* Each replaces the last of its kind. */
static bool is_input(const in_message *l)
{
    return is_request(l, REQUEST_CAMERA) || is_request(l, REQUEST_COLLIDERS) ||
           is_request(l, REQUEST_GRABS) || is_request(l, REQUEST_OPTIONS) || is_request(l, REQUEST_ACK);
}

static bool is_query(const in_message *l)
{
    return is_request(l, REQUEST_RAYS) || is_request(l, REQUEST_OVERLAP);
}

static bool has_messages(const client_turn *c)
{
    return c && c->first < c->inbox.count;
}

static void free_client(client_turn *c)
{
    for (size_t i = c->first; i < c->inbox.count; i++)
        in_message_free(&c->inbox.items[i]);
    query_job_free(c->query);
    free(c->inbox.items);
    free(c);
}

void turns_open(turns *t)
{
    *t = (turns){0};
    TAILQ_INIT(&t->ready);
    TAILQ_INIT(&t->blocked);
}

void turns_close(turns *t)
{
    size_t cursor = 0;
    for (client_turn *c; (c = id_map_next(&t->by_connection, &cursor));)
        free_client(c);
    id_map_free(&t->by_connection);
}

/* Nobody waits for its answers any more, so only what changes the forest is kept. */
static void depart(turns *t, client_turn *c)
{
    size_t kept = 0;
    for (size_t i = c->first; i < c->inbox.count; i++)
        if (is_request(&c->inbox.items[i], REQUEST_EDIT) && t->departed < MOST_DEPARTED)
            c->inbox.items[kept++] = c->inbox.items[i];
        else
            in_message_free(&c->inbox.items[i]);
    query_job_free(c->query);
    c->query = NULL;
    c->inbox.count = kept;
    c->first = c->inputs = 0;
    c->has_left = kept > 0;
    t->departed += c->has_left;
}

void turns_receive(driver *d, in_message *l)
{
    turns *t = &d->turns;
    client_turn *c = id_map_get(&t->by_connection, l->connection);
    if (c && l->kind == IN_MESSAGE_LEAVE)
        depart(t, c);
    /* An input with no answer to keep in order goes ahead, so that a client's own long query does not stop
     * its view. */
    const bool is_cheap = l->kind != IN_MESSAGE_REQUEST || is_input(l) || is_request(l, REQUEST_HELLO);
    if (l->kind == IN_MESSAGE_LEAVE || (is_cheap && !has_messages(c)) ||
        (is_input(l) && !l->request.has_id && !c->inputs)) {
        driver_handle(d, l);
        return;
    }
    if (!c) {
        c = id_map_get_or_new(&t->by_connection, l->connection, sizeof *c);
        c->connection = l->connection;
        TAILQ_INSERT_TAIL(&t->ready, c, link);
    }
    c->inputs += is_input(l);
    LIST_PUSH(c->inbox, *l);
}

bool turns_have_work(const driver *d, bool has_time)
{
    return !TAILQ_EMPTY(&d->turns.ready) &&
           d->turns.work < share_of_tick(d, has_time ? TURNS_MOST_SHARE : TURNS_LEAST_SHARE);
}

typedef enum progress {
    PROGRESS_DONE,
    PROGRESS_UNFINISHED,
    PROGRESS_BLOCKED,
} progress;

static progress work_on(driver *d, client_turn *c, in_message *l)
{
    if (is_query(l) && l->request.has_id) {
        c->query = c->query ? c->query : query_job_new(&l->request.query);
        if (!driver_work_on_query(d, l, c->query, (float)c->credit))
            return PROGRESS_UNFINISHED;
        query_job_free(c->query);
        c->query = NULL;
        in_message_free(l);
        return PROGRESS_DONE;
    }
    if (is_request(l, REQUEST_EDIT) && d->promised_work >= share_of_tick(d, TURNS_EDITS_SHARE))
        return PROGRESS_BLOCKED;
    c->inputs -= is_input(l);
    return driver_handle(d, l) ? PROGRESS_DONE : PROGRESS_BLOCKED;
}

void turns_take_one(driver *d)
{
    turns *t = &d->turns;
    client_turn *c = TAILQ_FIRST(&t->ready);
    TAILQ_REMOVE(&t->ready, c, link);
    c->credit = fmin(c->credit + TURN_WORK, TURN_WORK);
    progress last = PROGRESS_DONE;
    while (c->credit > 0 && has_messages(c) && last == PROGRESS_DONE) {
        const double before = driver_work(d), promised_before = d->promised_work;
        last = work_on(d, c, &c->inbox.items[c->first]);
        c->first += last == PROGRESS_DONE;
        d->work += last == PROGRESS_BLOCKED ? 0 : REQUEST_WORK;
        t->work += driver_work(d) - before;
        c->credit -= driver_work(d) - before + d->promised_work - promised_before;
    }
    in_message_list_drop_first(&c->inbox, &c->first);
    if (has_messages(c) || c->credit <= 0) {
        TAILQ_INSERT_TAIL(last == PROGRESS_BLOCKED ? &t->blocked : &t->ready, c, link);
        return;
    }
    t->departed -= c->has_left;
    free_client(id_map_remove(&t->by_connection, c->connection));
}

void turns_unblock(turns *t)
{
    TAILQ_CONCAT(&t->blocked, &t->ready, link);
    TAILQ_CONCAT(&t->ready, &t->blocked, link);
}

void turns_end_tick(driver *d)
{
    d->turns.work = fmax(d->turns.work - share_of_tick(d, TURNS_MOST_SHARE), 0);
    d->promised_work = fmax(d->promised_work - share_of_tick(d, TURNS_EDITS_SHARE), 0);
    turns_unblock(&d->turns);
}
