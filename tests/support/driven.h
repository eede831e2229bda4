/* A host in real time, with no thread, socket or clock. The machine is pretended: it does exactly the nominal
 * work in a tick's time, so every run is the same. */
#pragma once

#include <string.h>

#include "proto/base/clock.h"
#include "proto/base/random.h"
#include "server/access/role.h"
#include "server/driver/mailbox.h"
#include "server/log/file_log.h"

/* Called with each message for a client. */
typedef void driven_listener(void *context, uint64_t client, const fields *message);

typedef struct driven {
    session_host *host;
    out_message_list outbox;
    mailbox mailbox; /* only to wait for the log */
    edit_log *log;
    unpacker unpacker;
    driven_listener *listener;
    void *context;
    uint64_t last_request;
    float busy_share;
    double tick_work, tick_s; /* of the last tick and the requests before it */
} driven;

static inline void driven_keep(void *context, uint64_t client, buffer messages)
{
    *outbox_add(&((driven *)context)->outbox, client) = messages;
}

/* It keeps a state file if `path` is not NULL. The caller closes it, unless this fails. */
static inline bool driven_open(driven *d, ticker_def def, const char *path, error *err)
{
    *d = (driven){0};
    mailbox_init(&d->mailbox);
    const file_log_def file = {path,         fingerprint_of_world(def.scene), "a test", def.rate_hz,
                               mailbox_wake, .context = &d->mailbox};
    d->log = path ? file_log_open(&file, err) : memory_log_open();
    d->host = d->log ? host_new(&(host_def){def, d->log, .send = driven_keep, .context = d}, err) : NULL;
    if (d->host)
        return true;
    if (d->log)
        d->log->close(d->log);
    mailbox_free(&d->mailbox);
    return false;
}

/* As a kill would, with no last snapshot. */
static inline void driven_close(driven *d)
{
    host_free(d->host);
    for (size_t i = 0; i < d->outbox.count; i++)
        buffer_free(&d->outbox.items[i].messages);
    free(d->outbox.items);
    d->log->close(d->log);
    mailbox_free(&d->mailbox);
    unpacker_free(&d->unpacker);
}

/* Returns the request's id, or 0 if the loop would not have passed it on. */
static inline uint64_t driven_send(driven *d, uint64_t client, role has, request r)
{
    r.id = r.has_id ? ++d->last_request : 0;
    const client_rights rights = {.token = random_seeded(client, 0).state, has == ROLE_ADMIN};
    const bool is_taken = request_rule_of(&r).needs <= has &&
                          session_ask(id_map_get(&d->host->sessions.by_id, client), rights, &r, &(error){0});
    return is_taken ? r.id : 0;
}

static inline void driven_join(driven *d, uint64_t client)
{
    session_open(&d->host->sessions, client);
    driven_send(d, client, ROLE_VIEW,
                (request){REQUEST_HELLO, .hello = {WIRE_PROTOCOL, ENCODING_COMPACT, .compressed = true}});
}

static inline void driven_leave(driven *d, uint64_t client)
{
    session_close(id_map_get(&d->host->sessions.by_id, client));
}

/* Each frame is acknowledged at once. */
static inline void driven_deliver(driven *d)
{
    out_message_list outbox = d->outbox;
    d->outbox = (out_message_list){0};
    for (out_message *p = outbox.items; p && p < outbox.items + outbox.count; p++) {
        bytes stream = {p->messages.data, p->messages.size}, body;
        error err = {0};
        for (fields f; framing_take(&stream, WIRE_MAX_MESSAGE_BYTES, &body) == FRAMING_WHOLE;) {
            if (!unpack_message(&d->unpacker, body, &f, &err))
                abort();
            if (value_word(field(&f, "type"), "frame") == 0)
                driven_send(
                    d, p->client, ROLE_VIEW,
                    (request){REQUEST_ACK, .acknowledged_frame = field_unsigned(&f, "frame", UINT64_MAX)});
            if (d->listener)
                d->listener(d->context, p->client, &f);
        }
        buffer_free(&p->messages);
    }
    free(outbox.items);
}

/* Works on requests for as long as the tick allows, and waits for the log to answer them. */
static inline void driven_serve(driven *d)
{
    session_host *h = d->host;
    const double thread_work = ticker_nominal_work(h->ticker) / parallel_width(&h->ticker->def.parallel);
    for (;;) {
        do
            host_serve(h, d->busy_share + h->turns.work / thread_work < 1);
        while (host_has_work(h, d->busy_share + h->turns.work / thread_work < 1));
        if (edit_writer_is_idle(h->edits))
            return;
        mailbox_wait(&d->mailbox, INFINITY, false, &(posted_list){0});
    }
}

static inline void driven_tick(driven *d)
{
    session_host *h = d->host;
    const double start_work = host_work(h), start_s = clock_thread_s(),
                 nominal = ticker_nominal_work(h->ticker);
    driven_serve(d);
    const double served_work = host_work(h);
    const double requests_share =
        (served_work - start_work) * parallel_width(&h->ticker->def.parallel) / nominal;
    host_tick(h, d->busy_share + (float)fmin(requests_share, TURNS_LEAST_SHARE));
    d->busy_share = (float)((host_work(h) - served_work) / nominal);
    d->tick_work = host_work(h) - start_work;
    d->tick_s = clock_thread_s() - start_s;
    driven_deliver(d);
}

static inline void driven_run(driven *d, int ticks)
{
    while (ticks-- > 0)
        driven_tick(d);
}
