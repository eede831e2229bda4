/* Reads a state file of format 1: an SQLite database, with its latest edits in FILE-wal if the daemon was
 * killed. */
#pragma once

#include "server/log/file_log.h"

/* Whether a file that starts like this is one, or was before it was damaged or emptied. */
bool sqlite_file_is_one(const char *real_path, bytes start, bool is_empty);

/* Checks it and gives its tick; and visits its entries, unless `visit` is NULL. It changes neither file. */
bool sqlite_file_read(const file_log_def *def, const char *real_path, uint64_t *tick, log_visit *visit,
                      void *context, error *err);

/* Once the file has a later format, so that it is never replayed over a backup of format 1. */
void sqlite_file_remove_log(const char *real_path);
