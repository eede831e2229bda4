/* A client's rays or overlap. It is worked on a little at a time, between ticks, and is answered for the one
 * tick that it began with. */
#pragma once

#include "sim/rules/state.h"

typedef struct query_job {
    wire_query asked; /* without its rays; once it has begun, with a tick */
    bool has_begun;
    float posing_work; /* for whoever poses the trees: what it may yet spend on this job */
    size_t ray_count;
    ray *rays;
    query_hit *found;
    wire_hit *hits;
    float *light;
    query_progress progress;
} query_job;

/* Borrows from the job. */
typedef struct query_answer {
    uint64_t tick;
    const wire_hit *hits;
    size_t count, total;
    const float *light; /* in place of the hits, if that was asked for */
} query_answer;

typedef enum query_status {
    QUERY_UNFINISHED,
    QUERY_ANSWERED,
    QUERY_REFUSED,
} query_status;

/* Does beforehand what would make the first queries late. */
void rules_prepare_queries(world_rules *r);

/* Copies the query. */
query_job *query_job_new(const wire_query *asked);
void query_job_free(query_job *job);

/* Before each turn at it. Fails unless its tick is within `history_s`, or has only just ceased to be. */
bool query_job_check_tick(query_job *job, const world_rules *r, double history_s, error *err);

/* Whoever knows how the trees moved. */
typedef struct tree_poser {
    void *context;
    uint64_t id; /* posers that would answer differently have different ones */
    /* Fills in the tree's motion at the job's tick, its accuracy, and the work that this took. */
    void (*pose)(void *context, uint32_t tree, tree_pose *out);
    float sway_share; /* these three are as in a query_view */
    const placement *bent;
    size_t bent_count;
} tree_poser;

/* Does about `most_work` more, and always makes some progress. Fills in `out` or `err` once it has ended. */
query_status query_job_work(query_job *job, world_rules *r, const tree_poser *poser, float most_work,
                            query_answer *out, error *err);
