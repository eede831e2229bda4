/* Rays and overlaps: against what a viewer was shown, or against trees caught up to an accuracy. A query is
 * worked on a little at a time, between ticks, and is answered for the one tick that it began with. */
#pragma once

#include "lod/tick/ticker.h"

typedef struct query_job query_job;

/* Borrows from the job. */
typedef struct query_answer {
    uint64_t tick;
    const wire_hit *hits;
    size_t count, total;
} query_answer;

typedef enum query_status {
    QUERY_UNFINISHED,
    QUERY_ANSWERED,
    QUERY_REFUSED,
} query_status;

/* Copies the query. */
query_job *query_job_new(const wire_query *asked);
void query_job_free(query_job *job);

/* Does about `most_work` more, and always makes some progress. It fills in `out` or `err` once it has ended.
 */
query_status ticker_work_on_query(ticker *t, query_job *job, float most_work, query_answer *out, error *err);
