/* A client that works on a daemon while `sough load` watches it. */
#pragma once

#include <sough.h>

#include "tests/bench/children.h"

typedef struct conductor {
    const daemon_run *daemon;
    sough_client *client;
    uint64_t edits;  /* sent */
    uint8_t *broken; /* if set, a flag for each tree id that happenings are noted in */
    size_t tree_count, broken_count;
} conductor;

/* Each of these ends the program if the connection ends. */
conductor conductor_join(const daemon_run *d);

/* Does not wait for the answer. */
void conductor_edit(conductor *c, sough_edit_def edit);

/* The reply to that request, which the caller frees. */
json_t *conductor_await(conductor *c, uint64_t request);

/* Listens for this long, and then waits for every answer. Returns the daemon's `stats`. */
json_t *conductor_listen(conductor *c, double seconds);
