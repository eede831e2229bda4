/* In real time, clients take turns to have their requests worked on between ticks, so that none waits long
 * for another's. Each client's are answered in order. */
#pragma once

#include "lod/session/session.h"

/* As shares of one thread's tick. Requests always have the first, and whatever time is spare up to the
 * second. Edits may also leave the next tick with the third to do. */
#define TURNS_LEAST_SHARE 0.25f
#define TURNS_MOST_SHARE 3.0f
#define TURNS_EDITS_SHARE 0.25f

typedef struct turns {
    request_handler *handler;
    linked_queue ready;   /* in order of turn: those that have requests, or owe for the last */
    linked_queue blocked; /* until the log answers, or the next tick */
    size_t departed;      /* of those, the sessions that have closed */
    double work;          /* since the last tick, and what was over before it */
} turns;

/* `t` must not move afterwards. */
void turns_open(turns *t, request_handler *handler);

/* Takes ownership of a message. One that is cheap, and need not wait for others, is handled at once. */
void turns_receive(turns *t, in_message *m);

/* Whether there is a turn to take, given whether there is time to spare before the next tick. */
bool turns_have_work(const turns *t, bool has_time);
void turns_take_one(turns *t);

/* After the log has answered, and after a tick. */
void turns_unblock(turns *t);
void turns_end_tick(turns *t);
