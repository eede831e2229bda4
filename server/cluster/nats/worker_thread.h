/* A thread that waits on the network for those who must not. Its lock also guards what it shares with them.
 */
#pragma once

#include <stdbool.h>
#include <uv.h>

#include "proto/base/error.h"

typedef struct worker_thread {
    uv_thread_cb run;
    void *context;
    uv_thread_t thread;
    uv_mutex_t lock;
    uv_cond_t disturbed;
    bool started, stopping, rung;
} worker_thread;

void worker_thread_init(worker_thread *c, uv_thread_cb run, void *context);
bool worker_thread_start(worker_thread *c, error *err);

/* Ends a wait early. It takes a worker thread. */
void worker_thread_wake(void *c);

/* Returns false once the thread should end. */
bool worker_thread_wait(worker_thread *c, double seconds);

/* The first does not wait. The second does both, and frees it. */
void worker_thread_stop(worker_thread *c);
void worker_thread_finish(worker_thread *c);
