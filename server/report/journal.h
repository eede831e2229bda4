/* The daemon's messages to whoever runs it: a line each, as text or JSON. One thread at a time may write. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define JOURNAL_LEVELS "error|warn|info|debug"
#define JOURNAL_FORMATS "text|json"

typedef enum journal_level {
    JOURNAL_ERROR,
    JOURNAL_WARN,
    JOURNAL_INFO,
    JOURNAL_DEBUG,
} journal_level;

typedef struct journal {
    FILE *out;
    int level, as_json;
    int64_t second; /* in which `lines` about clients have come */
    uint64_t lines;
} journal;

typedef struct journal_entry {
    journal_level level;
    const char *event;
    uint64_t client;                  /* 0 for none */
    const char *peer, *name, *reason; /* each may be NULL or empty */
} journal_entry;

/* Any text is safe to pass. Of the lines about clients, only so many a second are kept. */
void journal_write(journal *j, journal_entry entry, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Says how many lines were left out, once their second is over. */
void journal_catch_up(journal *j);
