/* The state file: a header, perhaps a snapshot, and the edits since. It is the only file, so that a copy of
 * it is a copy of the forest at any moment, and a backup that is copied over it is all that a daemon will
 * find. A database would need a journal beside it to commit safely. One thread at a time uses it. */
#pragma once

#include "server/log/file_log.h"

enum {
    STATE_FILE_FORMAT = 2
};

typedef struct state_file {
    file_log_def def; /* its path is the user's, for messages */
    char *real_path;  /* with links followed, so that replacing the file keeps them */
    int descriptor;
    bool is_format_1;
    uint64_t tick;
    uint64_t length;         /* of all that is stored; 0 for a file that is yet to be written */
    uint64_t snapshot_bytes; /* expanded */
    uint64_t edit_bytes;     /* after the snapshot */
} state_file;

/* Locks it, and checks its header. The caller calls state_file_close() whatever the result. */
bool state_file_open(state_file *file, const file_log_def *def, error *err);
void state_file_close(state_file *file);

/* Checks each entry before it is visited. */
bool state_file_read(state_file *file, log_visit *visit, void *context, error *err);

/* The room that an entry takes. */
uint64_t state_file_entry_bytes(const log_entry *entry);

/* Until this, nothing is written. It drops whatever a crash left unfinished. */
bool state_file_begin(state_file *file, error *err);

/* Once either has returned true, it survives a kill or a power cut. Each also saves the tick. */
bool state_file_append(state_file *file, const log_entry *entries, size_t count, uint64_t tick, error *err);

/* Replaces all but the last `kept_bytes` of the entries with a snapshot, which may be empty, and is used up.
 */
bool state_file_rewrite(state_file *file, buffer *snapshot, uint64_t kept_bytes, uint64_t tick, error *err);

/* Whether that much could be appended now. */
bool state_file_has_room(state_file *file, uint64_t size, error *err);

/* Each makes a new file, whole or not at all, and overwrites nothing. The snapshot is used up. */
bool state_file_copy(const state_file *file, const char *path, uint64_t tick, error *err);
bool state_file_create(const file_log_def *def, buffer *snapshot, uint64_t tick, error *err);
