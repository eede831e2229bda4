/* The daemon's messages to whoever runs it: a line each, as text or JSON. Any thread may write, and none
 * waits for the reader. */
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "server/report/spool.h"

#define JOURNAL_LEVELS "error|warn|info|debug"
#define JOURNAL_FORMATS "text|json"

typedef enum journal_level {
    JOURNAL_ERROR,
    JOURNAL_WARN,
    JOURNAL_INFO,
    JOURNAL_DEBUG,
} journal_level;

typedef struct journal {
    int level, as_json;
    spool *out;
    pthread_mutex_t lock;
    uint64_t lines_unread; /* dropped since the reader last kept up */
    int64_t second;        /* in which `lines` about clients have come */
    uint64_t lines;
} journal;

typedef struct journal_entry {
    journal_level level;
    const char *event;
    uint64_t client;                  /* 0 for none */
    const char *peer, *name, *reason; /* each may be NULL or empty */
} journal_entry;

/* To standard error, once `level` and `as_json` are set. Returns false if no thread could be started. */
bool journal_open(journal *j);
void journal_close(journal *j);

/* Any text is safe to pass. Of the lines about clients, only so many a second are kept. */
void journal_write(journal *j, journal_entry entry, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Says how many lines were left out, once their second is over. */
void journal_catch_up(journal *j);
