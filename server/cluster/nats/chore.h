/* A thread that waits on the network for those who must not. Its lock also guards what it shares with them.
 */
#pragma once

#include <stdbool.h>
#include <uv.h>

#include "proto/base/error.h"

typedef struct chore {
    uv_thread_t thread;
    uv_mutex_t lock;
    uv_cond_t stirred;
    bool started, stopping, rung;
} chore;

void chore_init(chore *c);
bool chore_start(chore *c, uv_thread_cb run, void *context, error *err);

/* Ends a wait early. It takes a chore. */
void chore_ring(void *c);

/* Returns false once the thread should end. */
bool chore_wait(chore *c, double seconds);

/* The first does not wait. The second does both, and frees it. */
void chore_stop(chore *c);
void chore_finish(chore *c);
