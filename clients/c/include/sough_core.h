/* The sough core: a forest that is simulated in your own process, with no daemon. Link it beside the SDK, and
 * put the forest in a sough_client_def. All of sough.h then works as it does with a daemon.
 *
 * The core uses no thread, file, socket or clock of its own, and never ends the process. One thread at a time
 * may use a forest, which includes polling or sending with any of its clients. */
#ifndef SOUGH_CORE_H
#define SOUGH_CORE_H

#include "sough.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `worker` is below your `workers`, and no two calls that run at the same time may share one. */
typedef void sough_job(void *work, size_t item, int worker);

/* Your job system. Without `run`, all work is done on the calling thread. */
typedef struct sough_jobs {
    /* Calls `job` for every item below `count`, in any order, and returns when all are done. */
    void (*run)(void *context, size_t count, sough_job *job, void *work);
    void *context;
    int32_t workers; /* from 1 to SOUGH_MAX_WORKERS */
} sough_jobs;

enum {
    SOUGH_MAX_WORKERS = 256,
    SOUGH_ERROR_CHARS = 512,
};

typedef struct sough_forest_def {
    uint32_t size;
    float budget_s;    /* see sough_forest_set_budget() */
    const void *scene; /* the bytes of a baked scene, which need not outlive the call */
    size_t scene_size;
    sough_allocator allocator; /* jobs call it too, so with `jobs` it must be safe on any thread */
    sough_jobs jobs;
    double (*now_s)(void *context); /* real time, from any start; only a budget needs it */
    void *clock_context;
} sough_forest_def;

static inline sough_forest_def sough_default_forest_def(void)
{
    const sough_forest_def def = {sizeof def, 0, NULL, 0, {NULL, NULL, NULL}, {NULL, NULL, 1}, NULL, NULL};
    return def;
}

/* On failure `*forest` is NULL, and `error_text`, unless it is NULL, says why. */
SOUGH_API sough_result sough_forest_open(const sough_forest_def *def, sough_forest **forest,
                                         char error_text[SOUGH_ERROR_CHARS]);

/* Clients that are still open get SOUGH_EVENT_CLOSED, and must still be closed. */
SOUGH_API void sough_forest_close(sough_forest *forest);

/* Why the last call on the forest failed, for a person. After SOUGH_NO_MEMORY from any call, the forest has
 * returned its memory and stopped: each later call fails alike, and its clients get SOUGH_EVENT_CLOSED. */
SOUGH_API const char *sough_forest_error(const sough_forest *forest);

/* Moves the forest on by this much of the game's time, at most an hour, and simulates the ticks that fall
 * due. To slow the forest give it less than the real time, and to pause it give 0. Then poll each client. */
SOUGH_API sough_result sough_forest_advance(sough_forest *forest, double elapsed_s);

/* The real time that one sough_forest_advance() should take, or 0 for no limit. To hold it the forest loosens
 * its cameras' tolerances, and each client's sough_info says how far. */
SOUGH_API sough_result sough_forest_set_budget(sough_forest *forest, float budget_s);

/* Writes the time and all that edits and damage have done. `*size` is what that takes, even when the result
 * is SOUGH_TOO_SMALL. */
SOUGH_API sough_result sough_forest_save(sough_forest *forest, void *state, size_t capacity, size_t *size);

/* Goes to a state that was saved from the same scene. Clients stay, and are sent the changes with the next
 * tick. With SOUGH_INVALID the forest keeps its state. */
SOUGH_API sough_result sough_forest_load(sough_forest *forest, const void *state, size_t size);

/* For the `local_sway` of a sough_client_def. That client connects to a daemon as usual, but simulates its
 * trees' sway inside sough_poll(). Give it the daemon's baked scene among its `saved_models`, or it downloads
 * that. */
SOUGH_API const sough_local_sway *sough_sway_locally(void);

#ifdef __cplusplus
}
#endif
#endif
