#include "server/log/store.h"

#include <pthread.h>
#include <string.h>

#include "proto/base/id_map.h"
#include "proto/base/memory.h"
#include "server/log/state_file.h"

/* A request, and then its result. */
typedef struct errand {
    struct errand *next;
    store_result result;
    error *problem;
    char payload[]; /* a row's data, or a backup's path */
} errand;

typedef struct errand_queue {
    errand *first, *last;
} errand_queue;

typedef struct stored_at {
    uint64_t sequence, tick;
} stored_at;

struct store {
    store_def def;
    errand *taken;
    pthread_t thread;

    /* The store's thread alone uses these once it runs. */
    state_file file;
    uint64_t sequence;
    LIST(store_row) batch;
    id_map batch_ids; /* of errands */

    pthread_mutex_t mutex; /* guards the rest, and is never held across the disk */
    pthread_cond_t stirred;
    errand_queue asked, settled;
    id_map ids; /* of stored_at; only the store's thread changes it */
    uint64_t tick, written_tick;
    bool closing;
};

static void queue_join(errand_queue *queue, errand *first, errand *last)
{
    *(queue->first ? &queue->last->next : &queue->first) = first;
    queue->last = last;
    last->next = NULL;
}

static void errand_free(errand *e)
{
    if (e)
        free(e->problem);
    free(e);
}

static void note_row(void *context, const store_row *row)
{
    store *s = context;
    s->sequence = row->sequence;
    if (row->id && !id_map_get(&s->ids, row->id) &&
        !id_map_put(&s->ids, row->id,
                    memory_copy(&(stored_at){row->sequence, row->tick}, 1, sizeof(stored_at))))
        abort();
}

static void fail(errand *e, const error *err)
{
    e->problem = memory_copy(err, 1, sizeof *err);
    e->result.outcome = STORE_FAILED;
    e->result.problem = e->problem->text;
    e->result.row.sequence = 0;
}

/* Gives an append its sequence, or that of the earlier one with its id. */
static void number(store *s, errand *e)
{
    store_row *row = &e->result.row;
    const stored_at *before = id_map_get(&s->ids, row->id);
    const errand *twin = id_map_get(&s->batch_ids, row->id);
    if (before || twin) {
        e->result.outcome = STORE_REPEATED;
        row->sequence = before ? before->sequence : twin->result.row.sequence;
        row->tick = before ? before->tick : twin->result.row.tick;
        return;
    }
    row->sequence = s->sequence + s->batch.count + 1;
    LIST_PUSH(s->batch, *row);
    if (row->id && !id_map_put(&s->batch_ids, row->id, e))
        abort();
}

/* Commits the run of appends from `first`, and returns its last. */
static errand *commit_appends(store *s, errand *first, uint64_t tick)
{
    s->batch.count = 0;
    id_map_clear(&s->batch_ids);
    errand *last = first;
    number(s, first);
    while (last->next && last->next->result.task == STORE_APPEND)
        number(s, last = last->next);

    error err;
    if (s->batch.count && !state_file_append(&s->file, s->batch.items, s->batch.count, tick, &err)) {
        for (errand *e = first; e != last->next; e = e->next)
            if (e->result.row.sequence > s->sequence)
                fail(e, &err);
        return last;
    }
    pthread_mutex_lock(&s->mutex);
    for (size_t i = 0; i < s->batch.count; i++)
        note_row(s, &s->batch.items[i]);
    if (s->batch.count)
        s->written_tick = tick;
    pthread_mutex_unlock(&s->mutex);
    return last;
}

static void forget_rows(store *s)
{
    pthread_mutex_lock(&s->mutex);
    id_map old = s->ids;
    s->ids = (id_map){0};
    pthread_mutex_unlock(&s->mutex);
    id_map_free_with_values(&old);
    s->sequence = 0;
}

/* Carries out the first errand, or a run of appends, and returns the last that it settled. */
static errand *carry_out(store *s, errand *e, uint64_t tick)
{
    error err;
    if (e->result.task == STORE_APPEND)
        return commit_appends(s, e, tick);
    if (e->result.task == STORE_BACKUP) {
        /* The copy is worth having even if there is no room for the tick beside the original. */
        state_file_append(&s->file, NULL, 0, tick, &err);
        if (!state_file_copy(&s->file, e->payload, &err))
            fail(e, &err);
    } else if (state_file_clear(&s->file, tick, &err)) {
        forget_rows(s);
    } else {
        fail(e, &err);
    }
    return e;
}

static void work_through(store *s, errand *first, uint64_t tick)
{
    while (first) {
        errand *last = carry_out(s, first, tick), *rest = last->next;
        pthread_mutex_lock(&s->mutex);
        queue_join(&s->settled, first, last);
        pthread_mutex_unlock(&s->mutex);
        if (s->def.wake)
            s->def.wake(s->def.context);
        first = rest;
    }
}

static bool tick_is_due(const store *s)
{
    return s->tick > s->written_tick && (s->closing || s->tick - s->written_tick >= s->def.tick_stride);
}

static void *serve(void *context)
{
    store *s = context;
    pthread_mutex_lock(&s->mutex);
    for (;;) {
        errand *asked = s->asked.first;
        const uint64_t tick = s->tick;
        if (asked) {
            s->asked.first = NULL;
            pthread_mutex_unlock(&s->mutex);
            work_through(s, asked, tick);
            pthread_mutex_lock(&s->mutex);
        } else if (tick_is_due(s)) {
            /* Nobody is owed an answer: a full disk is reported to the next edit. */
            error ignored;
            s->written_tick = tick;
            pthread_mutex_unlock(&s->mutex);
            state_file_append(&s->file, NULL, 0, tick, &ignored);
            pthread_mutex_lock(&s->mutex);
        } else if (s->closing) {
            break;
        } else {
            pthread_cond_wait(&s->stirred, &s->mutex);
        }
    }
    pthread_mutex_unlock(&s->mutex);
    return NULL;
}

static void release(store *s)
{
    state_file_close(&s->file);
    errand_free(s->taken);
    for (errand *e = s->settled.first, *next; e; e = next) {
        next = e->next;
        errand_free(e);
    }
    id_map_free_with_values(&s->ids);
    id_map_free(&s->batch_ids);
    free(s->batch.items);
    pthread_cond_destroy(&s->stirred);
    pthread_mutex_destroy(&s->mutex);
    free(s);
}

store *store_open(const store_def *def, error *err)
{
    store *s = NEW(store, 1);
    s->def = *def;
    pthread_mutex_init(&s->mutex, NULL);
    pthread_cond_init(&s->stirred, NULL);
    if (state_file_open(&s->file, def, err) && state_file_read(&s->file, note_row, s, err) &&
        state_file_accept(&s->file, err)) {
        s->tick = s->written_tick = s->file.tick;
        if (pthread_create(&s->thread, NULL, serve, s) == 0)
            return s;
        error_at(err, def->path, 0, "no thread could be started to write it; raise the limit on processes");
    }
    release(s);
    return NULL;
}

void store_close(store *s)
{
    if (!s)
        return;
    pthread_mutex_lock(&s->mutex);
    s->closing = true;
    pthread_cond_signal(&s->stirred);
    pthread_mutex_unlock(&s->mutex);
    pthread_join(s->thread, NULL);
    release(s);
}

bool store_load(store *s, store_visit *visit, void *context, error *err)
{
    return state_file_read(&s->file, visit, context, err);
}

uint64_t store_opening_tick(const store *s)
{
    return s->file.tick;
}

void store_reach_tick(store *s, uint64_t tick)
{
    pthread_mutex_lock(&s->mutex);
    s->tick = tick > s->tick ? tick : s->tick;
    if (tick_is_due(s))
        pthread_cond_signal(&s->stirred);
    pthread_mutex_unlock(&s->mutex);
}

bool store_find(store *s, uint64_t id, store_row *out)
{
    pthread_mutex_lock(&s->mutex);
    const stored_at *found = id_map_get(&s->ids, id);
    if (found)
        *out = (store_row){.sequence = found->sequence, .id = id, .tick = found->tick};
    pthread_mutex_unlock(&s->mutex);
    return found;
}

static void ask(store *s, store_result wish, const void *payload, size_t size)
{
    errand *e = memory_new(1, sizeof *e + size);
    e->result = wish;
    if (size)
        memcpy(e->payload, payload, size);
    e->result.row.data = e->payload;
    pthread_mutex_lock(&s->mutex);
    queue_join(&s->asked, e, e);
    pthread_cond_signal(&s->stirred);
    pthread_mutex_unlock(&s->mutex);
}

void store_append(store *s, const store_row *row, store_ticket ticket)
{
    ask(s, (store_result){STORE_APPEND, .ticket = ticket, .row = *row}, row->data, row->size);
}

void store_clear(store *s, store_ticket ticket)
{
    ask(s, (store_result){STORE_CLEAR, .ticket = ticket}, NULL, 0);
}

void store_backup(store *s, const char *path, store_ticket ticket)
{
    ask(s, (store_result){STORE_BACKUP, .ticket = ticket}, path, strlen(path) + 1);
}

bool store_take(store *s, store_result *out)
{
    errand_free(s->taken);
    pthread_mutex_lock(&s->mutex);
    s->taken = s->settled.first;
    if (s->taken)
        s->settled.first = s->taken->next;
    pthread_mutex_unlock(&s->mutex);
    if (s->taken)
        *out = s->taken->result;
    return s->taken;
}
