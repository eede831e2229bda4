/* What the core's files share. */
#pragma once

#include "clients/c/forest_port.h"
#include "clients/c/include/sough_core.h"
#include "lod/session/host.h"

struct sough_forest {
    forest_port port;
    memory_heap heap; /* holds all that the members below point to */
    sough_jobs jobs;
    double (*now_s)(void *context);
    void *clock_context;
    error error;

    size_t holders; /* the game until it closes the forest, and each client that has joined */
    uint64_t last_client;
    id_map unread; /* a buffer of messages for each client */
    session_host *host;

    double lead_ticks; /* by which the latest tick is ahead of the game's time: from 0, to below 1 */
    float budget_s;
    float busy_share; /* of its part of the budget, that the last tick took */
};

/* Returns a forest with no host yet, or NULL with the result and its cause. */
sough_forest *forest_new(const sough_forest_def *def, sough_result *result, error *err);

/* These two are for work under forest_run(). The first fills in the parallel-for and the clock's kind. */
bool forest_start(sough_forest *f, ticker_def ticks);
void forest_tick(sough_forest *f, size_t ticks_in_frame);

/* Every use of the host goes through this. If memory runs out, it stops the forest. */
typedef sough_result forest_work(sough_forest *f, void *context);
sough_result forest_run(sough_forest *f, forest_work *work, void *context);

/* Frees the forest if that was its last holder. */
void forest_release(sough_forest *f);

static inline sough_result forest_refuse(sough_forest *f, const char *cause)
{
    error_set(&f->error, "%s", cause);
    return SOUGH_INVALID;
}

/* In port.c. */
void forest_open_port(sough_forest *f);
void forest_keep_for_client(void *forest, uint64_t client, buffer messages);

/* In jobs.c: the game's job system, with each job in the forest's heap. */
parallel forest_parallel(sough_forest *f);

/* In clock.c, after the host's tick or the lead has changed. */
void forest_note_time(sough_forest *f);
