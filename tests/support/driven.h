/* The daemon's tick thread without its thread, sockets or clock. The machine is pretended: it does exactly
 * the nominal work in a tick's time, so every run is the same. */
#pragma once

#include <string.h>

#include "proto/base/clock.h"
#include "proto/base/random.h"
#include "server/access/role.h"
#include "server/driver/driver.h"
#include "sim/rules/state.h"

/* Called with each message for a client. */
typedef void driven_listener(void *context, uint64_t client, const fields *message);

typedef struct driven {
    driver driver;
    mailbox mailbox;
    edit_log *log;
    unpacker unpacker;
    driven_listener *listener;
    void *context;
    uint64_t last_request;
    float busy_share;
    double tick_work, tick_s; /* of the last tick and the requests before it */
} driven;

/* It keeps a state file if `path` is not NULL. The caller closes it, unless this fails. */
static inline bool driven_open(driven *d, ticker_def def, const char *path, error *err)
{
    *d = (driven){0};
    mailbox_init(&d->mailbox);
    const file_log_def file = {path,         fingerprint_of_world(def.scene), "a test", def.rate_hz,
                               mailbox_wake, .context = &d->mailbox};
    d->log = path ? file_log_open(&file, err) : memory_log_open();
    if (d->log && driver_open(&d->driver, &def, d->log, NULL, &d->mailbox, err))
        return true;
    if (d->log)
        d->log->close(d->log);
    mailbox_free(&d->mailbox);
    return false;
}

/* As a kill would, with no last snapshot. */
static inline void driven_close(driven *d)
{
    driver_close(&d->driver);
    d->log->close(d->log);
    mailbox_free(&d->mailbox);
    unpacker_free(&d->unpacker);
}

/* Returns the request's id, or 0 if the loop would not have passed it on. */
static inline uint64_t driven_send(driven *d, uint64_t client, role has, request r)
{
    r.id = r.has_id ? ++d->last_request : 0;
    if (!request_check(&r, &(error){0}) || request_rule_of(&r).needs > has)
        return 0;
    in_message l = in_message_of_request(&r);
    l.connection = client;
    l.token = random_seeded(client, 0).state;
    l.is_admin = has == ROLE_ADMIN;
    turns_receive(&d->driver, &l);
    return r.id;
}

static inline void driven_join(driven *d, uint64_t client)
{
    driven_send(d, client, ROLE_VIEW,
                (request){REQUEST_HELLO, .hello = {WIRE_PROTOCOL, ENCODING_PACKED, .compressed = true}});
}

static inline void driven_leave(driven *d, uint64_t client)
{
    turns_receive(&d->driver, &(in_message){IN_MESSAGE_LEAVE, .connection = client});
}

/* Each frame is acknowledged at once. */
static inline void driven_deliver(driven *d)
{
    out_message_list outbox = d->driver.outbox;
    d->driver.outbox = (out_message_list){0};
    for (out_message *p = outbox.items; p && p < outbox.items + outbox.count; p++) {
        bytes stream = {p->messages.data, p->messages.size}, body;
        error err = {0};
        for (fields f; framing_take(&stream, WIRE_MAX_MESSAGE_BYTES, &body) == FRAMING_WHOLE;) {
            if (!unpack_message(&d->unpacker, body, &f, &err))
                abort();
            if (value_word(field(&f, "type"), "frame") == 0)
                ticker_acknowledge(d->driver.ticker, p->connection, field_unsigned(&f, "frame", UINT64_MAX));
            if (d->listener)
                d->listener(d->context, p->connection, &f);
        }
        buffer_free(&p->messages);
    }
    free(outbox.items);
}

/* Works on requests for as long as the tick allows, and waits for the log to answer them. */
static inline void driven_serve(driven *d)
{
    driver *v = &d->driver;
    const double thread_work = ticker_nominal_work(v->ticker) / parallel_width(&v->def.parallel);
    for (;;) {
        while (turns_have_work(v, d->busy_share + v->turns.work / thread_work < 1))
            turns_take_one(v);
        if (submissions_count(&v->submissions) == 0)
            return;
        in_message_list none = {0};
        mailbox_wait(&d->mailbox, INFINITY, false, &none);
        driver_apply_edits(v);
        turns_unblock(&v->turns);
    }
}

static inline void driven_tick(driven *d)
{
    driver *v = &d->driver;
    const double start_work = driver_work(v), start_s = clock_thread_s(),
                 nominal = ticker_nominal_work(v->ticker);
    driven_serve(d);
    const double served_work = driver_work(v);
    const double requests_share = (served_work - start_work) * parallel_width(&v->def.parallel) / nominal;
    driver_tick(v, d->busy_share + (float)fmin(requests_share, TURNS_LEAST_SHARE));
    d->busy_share = (float)((driver_work(v) - served_work) / nominal);
    d->tick_work = driver_work(v) - start_work;
    d->tick_s = clock_thread_s() - start_s;
    driven_deliver(d);
}

static inline void driven_run(driven *d, int ticks)
{
    while (ticks-- > 0)
        driven_tick(d);
}
