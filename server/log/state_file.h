/* The state file itself: its tables, its checks and its errors. One thread at a time uses it. */
#pragma once

#include <sqlite3.h>

#include "server/log/store.h"

typedef struct state_file {
    char *path;
    int lock; /* a descriptor of the file */
    sqlite3 *db;
    sqlite3_stmt *insert, *set_tick;
    uint64_t tick; /* when it was opened */
} state_file;

/* Checks everything but the rows' own contents. The caller calls state_file_close() whatever the result. */
bool state_file_open(state_file *file, const store_def *def, error *err);

/* Checks each row before it is visited. */
bool state_file_read(state_file *file, store_visit *visit, void *context, error *err);

/* Until this, nothing is written to a file that was there before. */
bool state_file_accept(state_file *file, error *err);

/* Each is one transaction, which also saves the tick. */
bool state_file_append(state_file *file, const store_row *rows, size_t count, uint64_t tick, error *err);
bool state_file_clear(state_file *file, uint64_t tick, error *err);

bool state_file_copy(state_file *file, const char *path, error *err);
void state_file_close(state_file *file);

/* Makes a new file of these rows. Like a copy, it overwrites nothing. */
bool state_file_create(const store_def *def, const store_row *rows, size_t count, uint64_t tick, error *err);
