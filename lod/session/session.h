/* One client's session. Its bytes come in here, wait for their turn, and are answered through the host's
 * `send`. It needs no socket, thread or clock, so the daemon, `sough eval` and the tests all use it. */
#pragma once

#include "lod/session/requests.h"
#include "proto/base/queue.h"

/* On whose behalf a client edits, for the limits on edits. */
typedef struct client_rights {
    uint64_t player; /* stands for the holder of a signed token, or is 0 */
    uint64_t token;  /* stands for its token, or for that player */
    bool is_admin;
    bool breaks_nothing; /* with its colliders and grabs */
} client_rights;

typedef enum in_message_kind {
    IN_MESSAGE_REQUEST,
    IN_MESSAGE_ECHO, /* the caller's own answer, sent round so that it keeps its place in the order */
    IN_MESSAGE_CLOSE,
} in_message_kind;

typedef struct in_message {
    in_message_kind kind;
    struct session *session;
    client_rights rights;
    request request; /* owns its pins and its bulk */
    buffer echo;     /* may be empty, to learn when all before it has been handled */
} in_message;

/* Those from `first` on are waiting. A zeroed one is empty. */
typedef struct in_message_queue {
    LIST(in_message) all;
    size_t first;
} in_message_queue;

/* What all of a host's sessions share. */
typedef struct session_shared {
    request_handler handler;
    uint64_t run_id; /* tells this run's clients from those of another */
    id_map by_id;
    in_message_queue arrivals; /* from any of them, until the host puts them in order */
    unpacker unpacker;
} session_shared;

typedef struct session {
    session_shared *shared;
    client_state client;
    bool has_greeted;
    bool has_closed;

    /* For turns.c and step_order.c. */
    size_t waiting; /* messages, with a stepped clock */
    in_message_queue inbox;
    size_t inputs;       /* among those */
    double credit;       /* work; below 0 after a request that took more than its turn */
    bool has_edits_left; /* from before it closed */
    bool has_turn;       /* it is in a list of turns, by `link` */
    queue_link link;
} session;

/* The caller chooses an id that has never been used, and which is also the viewer's. */
session *session_open(session_shared *shared, uint64_t id);

/* Takes whole messages, each with its length prefix. Fails at the first that is not a sound request. */
bool session_receive(session *s, client_rights rights, bytes messages, error *err);

/* The same for a client in this process, whose request it first encodes. */
bool session_ask(session *s, client_rights rights, const request *r, error *err);

/* The caller must not use it again. Edits that it has sent are still made. */
void session_close(session *s);

/* ---- session_receive() in parts, for a caller that reads requests on another thread ---- */

/* Why a request may not begin a session, or NULL. */
const char *session_check_hello(const request *r, bool has_greeted);

/* With copies of all that the request borrows. */
in_message in_message_of_request(const request *r, client_rights rights);
void in_message_free(in_message *m);

/* Takes ownership. */
void session_submit(session *s, in_message m);

/* ---- For the host ---- */

/* Works on a message, and frees it once it is done. */
request_progress session_handle(in_message *m, float most_work);
void session_drop_requests(session *s);
void session_free(session *s);

static inline bool in_message_asks(const in_message *m, request_kind kind)
{
    return m->kind == IN_MESSAGE_REQUEST && m->request.kind == kind;
}

/* The first that is waiting, or NULL. */
static inline in_message *in_message_queue_first(const in_message_queue *q)
{
    return q->first < q->all.count ? &q->all.items[q->first] : NULL;
}

/* Drops the first, which has been handled or moved. */
void in_message_queue_pop(in_message_queue *q);
void in_message_queue_free(in_message_queue *q);
