/* All that the loop's thread and the tick thread share: letters in, and parcels out. A connection is named
 * by a number that is never used again, so mail for one that has closed is simply dropped. */
#pragma once

#include <uv.h>

#include "proto/base/memory.h"
#include "proto/wire/request.h"
#include "server/driver/vitals.h"

typedef enum letter_kind {
    LETTER_REQUEST, /* a hello joins */
    LETTER_LEAVE,
    LETTER_ECHO, /* the loop's own answer, sent round so that it keeps its place in the order */
    LETTER_MARK, /* comes back once the letters before it are handled */
} letter_kind;

typedef struct net_counts {
    uint64_t connections, bytes_sent, clients_dropped;
} net_counts;

typedef struct letter {
    letter_kind kind;
    uint64_t connection;
    uint64_t player; /* stands for the holder of a signed token, or is 0 */
    bool is_admin;
    request request;   /* owns its pins and its bulk */
    net_counts counts; /* for a `stats` request */
    buffer echo;
} letter;

typedef struct parcel {
    uint64_t connection;
    buffer messages;
    bool is_mark;
} parcel;

typedef LIST(letter) letter_list;
typedef LIST(parcel) parcel_list;

typedef struct mail {
    uv_mutex_t lock;
    uv_cond_t changed;
    uv_async_t *doorbell; /* the loop's */
    letter_list inbox;
    parcel_list outbox;
    size_t outbox_bytes;
    vitals vitals;
    bool urgent, congested, stopping;
} mail;

void mail_init(mail *m);
void mail_free(mail *m);

/* With copies of all that the request borrows. */
letter letter_of_request(const request *r);
void letter_free(letter *l);

/* Drops those before `*first`, which have been freed, if they are most of the list. */
void letter_list_drop_first(letter_list *list, size_t *first);

/* The loop's side. A letter that is not urgent waits for the next tick rather than waking the thread. */
void mail_post_letter(mail *m, letter l, bool urgent);
void mail_take_parcels(mail *m, parcel_list *empty);
void mail_set_congested(mail *m, bool congested);
void mail_stop(mail *m);
vitals mail_read_vitals(mail *m);

/* Any thread may wake the tick thread. */
void mail_wake(void *m);

typedef struct mail_news {
    bool stopping;
    bool has_room; /* the sockets are keeping up */
} mail_news;

/* The tick thread's side. Waits for an urgent letter, for the stop, for `deadline_s` on clock_now_s(), which
 * may be infinite, or for room if `wants_room`. Then takes every letter. */
mail_news mail_wait(mail *m, double deadline_s, bool wants_room, letter_list *empty);

/* Empties `parcels` into the outbox, and wakes the loop. */
void mail_post_parcels(mail *m, parcel_list *parcels);

void mail_post_vitals(mail *m, const vitals *v);
