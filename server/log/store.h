/* The state file: opaque rows in SQLite, committed in batches on a thread of the store's own. One thread
 * calls all of these. They exist only if SOUGH_HAS_SQLITE is defined. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "proto/base/error.h"

enum {
    STORE_FORMAT = 1
};

typedef struct store store;

typedef struct store_def {
    const char *path;
    uint64_t world_id;
    const char *world_name; /* for messages, such as "forest.yaml, seed 7" */
    uint64_t tick_stride;   /* with no rows to write, the tick is saved each time it gains this much */
    /* Called on the store's thread when there is something new to take. May be NULL. */
    void (*wake)(void *context);
    void *context;
} store_def;

typedef struct store_row {
    uint64_t sequence; /* given by the store: from 1, without gaps */
    uint64_t id;       /* of the edit; 0 is none, and never repeats */
    uint64_t tick;
    const void *data;
    size_t size;
} store_row;

typedef enum store_outcome {
    STORE_DONE,     /* and it survives a kill or a power cut */
    STORE_REPEATED, /* an append whose id was stored before; `row` has that sequence and tick */
    STORE_FAILED,   /* nothing of it was kept; later requests are tried afresh */
} store_outcome;

typedef enum store_task {
    STORE_APPEND,
    STORE_CLEAR,
    STORE_BACKUP,
} store_task;

/* Whatever the caller needs to answer a request. It is handed back unread. */
typedef struct store_ticket {
    uint64_t connection, request;
} store_ticket;

/* What it points to is borrowed until the next store_take(). */
typedef struct store_result {
    store_task task;
    store_outcome outcome;
    store_ticket ticket;
    store_row row;       /* of an append */
    const char *problem; /* place, cause and cure, if it failed */
} store_result;

/* Creates the file, or checks all of it, and holds it until store_close(). Returns NULL, says why and leaves
 * the file as it was if it is damaged, in use, not a state file, or of another world or a later format. */
store *store_open(const store_def *def, error *err);

/* Finishes what was asked for, and saves the tick. Results not yet taken are dropped. */
void store_close(store *s);

/* Visits every row in order; each is borrowed for the visit. Call it before any request or tick. */
typedef void store_visit(void *context, const store_row *row);
bool store_load(store *s, store_visit *visit, void *context, error *err);

/* The tick that the file held when it was opened. */
uint64_t store_opening_tick(const store *s);

/* The clock has reached `tick`, which is saved with the next batch. Cheap enough for every tick. */
void store_reach_tick(store *s, uint64_t tick);

/* The sequence and tick, without the data, of a stored id. Never waits for the disk. */
bool store_find(store *s, uint64_t id, store_row *out);

/* Requests copy what they are given, never wait for the disk, and each give one result, in order. */
void store_append(store *s, const store_row *row, store_ticket ticket);

/* Forgets every row, so that sequences start again from 1. The tick goes on. */
void store_clear(store *s, store_ticket ticket);

/* Copies all that was stored before it to a new file. Fails if `path` exists. */
void store_backup(store *s, const char *path, store_ticket ticket);

/* The next result, if there is one. Never waits for the disk. */
bool store_take(store *s, store_result *out);
