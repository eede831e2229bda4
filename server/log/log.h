/* The one ordered log of edits. An edit applies only when the log hands it back, so a log that stores or
 * replicates can take its time. The tick thread alone calls it. */
#pragma once

#include "proto/wire/request.h"

/* Who is owed the answer. Connection 0 is nobody. */
typedef struct log_sender {
    uint64_t connection, request;
} log_sender;

typedef enum log_outcome {
    LOG_ACCEPTED,
    LOG_REPEATED, /* its id was accepted before, with this sequence number and tick */
    LOG_TOO_LATE, /* it names a tick that has passed */
} log_outcome;

typedef struct log_entry {
    log_outcome outcome;
    uint64_t sequence; /* from 1 */
    edit edit;         /* with the tick at which it applies */
    log_sender sender;
} log_entry;

typedef struct edit_log edit_log;

struct edit_log {
    /* `next_tick` is the earliest that has not been simulated. */
    void (*append)(edit_log *log, const edit *e, uint64_t next_tick, log_sender sender);

    /* The outcome of each append, in order, once it is settled. Never waits. */
    bool (*take)(edit_log *log, log_entry *out);

    /* Forgets every edit, for a world that starts again. */
    void (*clear)(edit_log *log);
    void (*close)(edit_log *log);
};

enum {
    MEMORY_LOG_IDS = 65536 /* a retry is known as one for this many later edits */
};

/* A log that lasts as long as the process. */
edit_log *memory_log_open(void);
