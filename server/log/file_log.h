/* The log of edits in a state file. */
#pragma once

#include "lod/session/edit_log.h"

typedef struct file_log_def {
    const char *path;
    uint64_t world_id;
    const char *world_name; /* for messages */
    float rate_hz;
    void (*wake)(void *context); /* called on any thread when there is an outcome to take */
    void *context;
    void (*warn)(void *warn_context, const char *text); /* called on any thread; may be NULL */
    void *warn_context;
    bool read_only; /* so it may only be loaded, and any number of processes may have it open */
} file_log_def;

/* Returns NULL, says why, and leaves the file as it was if it cannot be used. */
edit_log *file_log_open(const file_log_def *def, error *err);
