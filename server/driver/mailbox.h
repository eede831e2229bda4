/* All that the loop's thread and the tick thread share: requests in, and answers and frames out. A connection
 * is named by a number that is never used again, so a message for one that has closed is simply dropped. */
#pragma once

#include <uv.h>

#include "proto/base/memory.h"
#include "proto/wire/request.h"
#include "server/driver/vitals.h"

typedef enum in_message_kind {
    IN_MESSAGE_REQUEST, /* a hello joins */
    IN_MESSAGE_LEAVE,
    IN_MESSAGE_ECHO, /* the loop's own answer, sent round so that it keeps its place in the order */
    IN_MESSAGE_MARK, /* comes back once the messages before it are handled */
} in_message_kind;

typedef struct net_counts {
    uint64_t connections, bytes_sent, clients_dropped;
} net_counts;

typedef struct in_message {
    in_message_kind kind;
    uint64_t connection;
    uint64_t player; /* stands for the holder of a signed token, or is 0 */
    uint64_t token;  /* stands for its token, or for that player */
    bool is_admin;
    request request;   /* owns its pins and its bulk */
    net_counts counts; /* for a `stats` request */
    buffer echo;
} in_message;

typedef struct out_message {
    uint64_t connection;
    buffer messages;
    bool is_mark;
} out_message;

typedef LIST(in_message) in_message_list;
typedef LIST(out_message) out_message_list;

typedef struct mailbox {
    uv_mutex_t lock;
    uv_cond_t changed;
    uv_async_t *doorbell; /* the loop's */
    in_message_list inbox;
    out_message_list outbox;
    size_t outbox_bytes;
    vitals vitals;
    bool urgent, congested, stopping;
} mailbox;

void mailbox_init(mailbox *m);
void mailbox_free(mailbox *m);

/* With copies of all that the request borrows. */
in_message in_message_of_request(const request *r);
void in_message_free(in_message *l);

/* Drops those before `*first`, which have been freed, if they are most of the list. */
void in_message_list_drop_first(in_message_list *list, size_t *first);

/* The loop's side. A message that is not urgent waits for the next tick rather than waking the thread. */
void mailbox_post_in(mailbox *m, in_message l, bool urgent);
void mailbox_take_out(mailbox *m, out_message_list *empty);
void mailbox_set_congested(mailbox *m, bool congested);
void mailbox_stop(mailbox *m);
vitals mailbox_read_vitals(mailbox *m);

/* Any thread may wake the tick thread. */
void mailbox_wake(void *m);

typedef struct mailbox_news {
    bool stopping;
    bool has_room; /* the sockets are keeping up */
} mailbox_news;

/* The tick thread's side. Waits for an urgent message, for the stop, for `deadline_s` on clock_now_s(), which
 * may be infinite, or for room if `wants_room`. Then takes every message. */
mailbox_news mailbox_wait(mailbox *m, double deadline_s, bool wants_room, in_message_list *empty);

/* Empties `outbox` into the outbox, and wakes the loop. */
void mailbox_post_out(mailbox *m, out_message_list *outbox);

void mailbox_post_vitals(mailbox *m, const vitals *v);
