/* The one ordered log of edits. An edit applies only when the log hands it back, so a log that stores or
 * replicates can take its time. It keeps them as bytes. The tick thread alone calls it. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/base/error.h"
#include "proto/wire/framing.h"

/* Who is owed the answer. Connection 0 is nobody. */
typedef struct log_sender {
    uint64_t connection, request;
} log_sender;

typedef enum log_outcome {
    LOG_ACCEPTED,
    LOG_REPEATED,    /* its id was accepted before, with this sequence number and tick */
    LOG_DONE,        /* a backup, or a clearing */
    LOG_FAILED,      /* nothing of it was kept */
    LOG_UNCONFIRMED, /* it may yet come back, as another daemon's would */
} log_outcome;

typedef struct log_entry {
    uint64_t id;   /* 0 is none, and never repeats */
    uint64_t tick; /* at which it applies */
    bytes data;    /* an edit, a snapshot or nothing; borrowed until the next call */
    log_sender sender;
    log_outcome outcome;
    uint64_t sequence;   /* from 1 */
    const char *problem; /* if it failed */
    bool foreign;        /* another daemon's, and so not the outcome of any call here */
} log_entry;

typedef void log_visit(void *context, const log_entry *entry);
typedef struct edit_log edit_log;

struct edit_log {
    /* Visits what earlier runs left, in order. Comes before all else. */
    bool (*load)(edit_log *log, log_visit *visit, void *context, error *err);

    /* Whether it has accepted that id. */
    bool (*knows)(edit_log *log, uint64_t id);

    /* Each of these three has one outcome, which take() gives once it is settled. None waits. */
    void (*append)(edit_log *log, const log_entry *entry);
    void (*clear)(edit_log *log); /* forgets every edit, for a world that starts again */
    void (*back_up)(edit_log *log, const char *path, log_sender sender);
    bool (*take)(edit_log *log, log_entry *out);

    /* The clock has reached this tick, from which a later run will go on. */
    void (*reach_tick)(edit_log *log, uint64_t tick);
    void (*close)(edit_log *log);

    uint64_t first_tick;

    /* Of a log that other daemons share, as of the last take(). */
    uint64_t settled_tick; /* no edit yet to come applies sooner */
    const char *trouble;   /* why it can take no edits now, or NULL */

    /* Set by the caller, for a log that keeps snapshots. It writes one of all that has been taken, or fails.
     */
    bool (*describe)(void *describer, buffer *out);
    void *describer;
};

/* A log that lasts as long as the process. */
edit_log *memory_log_open(void);

typedef struct file_log_def {
    const char *path;
    uint64_t world_id;
    const char *world_name; /* for messages */
    float rate_hz;
    void (*wake)(void *context); /* called on any thread when there is an outcome to take */
    void *context;
} file_log_def;

/* A log in a state file. Returns NULL, says why, and leaves the file as it was if it cannot be used. */
edit_log *file_log_open(const file_log_def *def, error *err);

/* Writes a new state file of these entries, whole or not at all. */
bool file_log_create(const file_log_def *def, const log_entry *entries, size_t count, uint64_t tick,
                     error *err);
