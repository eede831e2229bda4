/* A daemon's host, and clients that reach it over links with a delay, in a time that the caller moves on.
 * Each client is streamed or sways locally, and decodes all that it is sent. */
#pragma once

#include <stdio.h>

#include "clients/c/replica.h"
#include "lod/local/router.h"

enum {
    RIG_PLAYERS = 5
};

typedef struct delayed_bytes {
    uint64_t due_tick;
    buffer bytes;
} delayed_bytes;

typedef struct player {
    router *router; /* NULL if it is streamed */
    uint32_t delay_ticks, jitter_ticks;
    session *session; /* NULL unless it is connected */
    replica replica;
    LIST(delayed_bytes) link; /* from the daemon, in order */
    buffer heard;             /* all that the daemon has sent, if `keeps_bytes` */
    bool keeps_bytes, is_local;
    size_t bytes, frames, events;
    uint64_t viewer;
    LIST(wire_hit) hits; /* of the last reply that had any */
} player;

typedef struct local_rig {
    session_host *host;
    uint64_t tick; /* of the wall's clock */
    uint64_t sessions_opened;
    player players[RIG_PLAYERS];
} local_rig;

static inline void rig_require(bool holds, const error *err)
{
    if (holds)
        return;
    fprintf(stderr, "%s\n", err->text);
    abort();
}

static inline double rig_now_s(const local_rig *r)
{
    return (double)r->tick / r->host->def.ticker.rate_hz;
}

static inline void rig_post(void *rig, uint64_t viewer_id, buffer messages)
{
    local_rig *r = rig;
    for (player *p = r->players; p < r->players + RIG_PLAYERS; p++)
        if (p->session && p->viewer == viewer_id) {
            const uint64_t late_ticks = (r->tick * 2654435761u >> 7) % (p->jitter_ticks + 1);
            LIST_PUSH(p->link, (delayed_bytes){r->tick + p->delay_ticks + late_ticks, messages});
            return;
        }
    buffer_free(&messages);
}

static inline local_rig *rig_new(ticker_def def)
{
    local_rig *r = NEW(local_rig, 1);
    error err;
    r->host = host_new(&(host_def){.ticker = def, .send = rig_post, .context = r}, &err);
    rig_require(r->host, &err);
    return r;
}

static inline void rig_to_daemon(local_rig *r, player *p, buffer *requests)
{
    error err;
    rig_require(session_receive(p->session, (client_rights){.is_admin = true},
                                (bytes){requests->data, requests->size}, &err),
                &err);
    requests->size = 0;
    do
        host_serve(r->host, true);
    while (host_has_work(r->host, true));
}

static inline void rig_note(player *p, message_type type, const fields *f)
{
    p->frames += type == MESSAGE_FRAME;
    p->events += type == MESSAGE_EVENTS ? p->replica.damage.events.size / sizeof(forest_event) : 0;
    p->is_local = type == MESSAGE_WELCOME ? field(f, "scene") != NULL : p->is_local;
    if (type == MESSAGE_ERROR || type == MESSAGE_GOODBYE) {
        error why;
        field_optional_text(f, "message", why.text, sizeof why.text);
        rig_require(false, &why);
    }
    if (type != MESSAGE_REPLY || !field(f, "hits"))
        return;
    const bytes hits = field_bin(f, "hits", sizeof(wire_hit), WIRE_MAX_RAYS);
    p->hits.count = hits.size / sizeof(wire_hit);
    memcpy(LIST_RESERVE(p->hits, p->hits.count), hits.data, hits.size);
}

static inline void rig_decode(player *p, buffer *stream)
{
    buffer_append(replica_input(&p->replica), stream->data, stream->size);
    stream->size = 0;
    fields f;
    for (message_type type; replica_next(&p->replica, &type, &f);)
        rig_note(p, type, &f);
    rig_require(!p->replica.error.text[0], &p->replica.error);
}

static inline void rig_send(local_rig *r, player *p, request asked)
{
    buffer message = {0};
    error err;
    wire_write_request(&message, &asked);
    if (p->router)
        rig_require(router_from_client(p->router, (bytes){message.data, message.size}, rig_now_s(r), &err),
                    &err);
    rig_to_daemon(r, p, p->router ? &p->router->to_daemon : &message);
    buffer_free(&message);
}

/* Reads what is due, and simulates what is due. */
static inline void rig_poll(local_rig *r, player *p)
{
    const size_t frames_before = p->frames;
    while (p->link.count && p->link.items[0].due_tick <= r->tick) {
        buffer arrived = p->link.items[0].bytes;
        memmove(p->link.items, p->link.items + 1, --p->link.count * sizeof *p->link.items);
        p->bytes += arrived.size;
        buffer_append(&p->heard, arrived.data, p->keeps_bytes ? arrived.size : 0);
        error err;
        if (p->router) {
            rig_require(
                router_from_daemon(p->router, (bytes){arrived.data, arrived.size}, rig_now_s(r), &err), &err);
            rig_to_daemon(r, p, &p->router->to_daemon);
        } else {
            rig_decode(p, &arrived);
        }
        buffer_free(&arrived);
    }
    if (p->router) {
        router_keep_time(p->router, rig_now_s(r));
        rig_decode(p, &p->router->to_client);
        rig_to_daemon(r, p, &p->router->to_daemon);
    }
    if (p->frames > frames_before && !p->is_local)
        rig_send(r, p, (request){REQUEST_ACK, .acknowledged_frame = replica_frame(&p->replica, 0)->number});
}

static inline void rig_run(local_rig *r, int ticks)
{
    for (int i = 0; i < ticks; i++) {
        r->tick++;
        host_tick(r->host, 0);
        for (player *p = r->players; p < r->players + RIG_PLAYERS; p++)
            if (p->session)
                rig_poll(r, p);
    }
}

static inline void rig_disconnect(local_rig *r, player *p)
{
    if (p->session)
        session_close(p->session);
    p->session = NULL;
    host_serve(r->host, true);
    LIST_EACH(delayed_bytes, lost, p->link)
        buffer_free(&lost->bytes);
    p->link.count = 0;
}

/* As the SDK does, it starts each connection with nothing. */
static inline void rig_connect(local_rig *r, player *p, pose_encoding encoding)
{
    replica_free(&p->replica);
    p->viewer = ++r->sessions_opened;
    p->session = session_open(&r->host->sessions, p->viewer);
    rig_send(r, p,
             (request){REQUEST_HELLO, .hello = {WIRE_PROTOCOL, (int)encoding, .kinds = MODEL_EVERY_KIND}});
    rig_poll(r, p);
}

/* With 0 for its solver's version it does not ask to sway locally. */
static inline player *rig_add(local_rig *r, int place, uint32_t version)
{
    r->players[place].router = version ? router_new(&(router_def){.solver = version}) : NULL;
    return &r->players[place];
}

static inline void rig_free(local_rig *r)
{
    for (player *p = r->players; p < r->players + RIG_PLAYERS; p++) {
        rig_disconnect(r, p);
        if (p->router)
            router_free(p->router);
        replica_free(&p->replica);
        FREE_ALL(p->link.items, p->heard.data, p->hits.items);
    }
    host_free(r->host);
    memory_free(r);
}
