/* In real time, clients take turns to have their requests worked on between ticks, so that none waits long
 * for another's. Each client's are answered in order. */
#pragma once

#include <sys/queue.h>

#include "lod/tick/queries.h"
#include "server/driver/mailbox.h"

/* As shares of one thread's tick. Requests always have the first, and whatever time is spare up to the
 * second. Edits may also leave the next tick with the third to do. */
#define TURNS_LEAST_SHARE 0.25f
#define TURNS_MOST_SHARE 3.0f
#define TURNS_EDITS_SHARE 0.25f

typedef TAILQ_HEAD(client_turns, client_turn) client_turns;

typedef struct turns {
    id_map by_connection; /* of those that have requests, or owe for the last */
    client_turns ready;   /* in order of turn */
    client_turns blocked; /* until the log answers, or the next tick */
    size_t departed;      /* of those, the clients that have gone */
    double work;          /* since the last tick, and what was over before it */
} turns;

typedef struct driver driver;

void turns_open(turns *t);
void turns_close(turns *t);

/* Takes ownership of a message. One that is cheap, and need not wait for others, is handled at once. */
void turns_receive(driver *d, in_message *l);

/* Whether there is a turn to take, given whether there is time to spare before the next tick. */
bool turns_have_work(const driver *d, bool has_time);
void turns_take_one(driver *d);

/* After the log has answered, and after a tick. */
void turns_unblock(turns *t);
void turns_end_tick(driver *d);
