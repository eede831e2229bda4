/* What the tick thread tells the loop of itself, so that a probe is answered even while a tick is stuck. */
#pragma once

#include "lod/session/host.h"
#include "server/driver/tick_clock.h"

enum {
    TICK_BUCKETS = 9
};

/* The upper bound of a bucket of tick times: from 1 ms, doubling. */
static inline double tick_bucket_s(int bucket)
{
    return 0.001 * (1 << bucket);
}

typedef struct vitals {
    double taken_s; /* on clock_now_s() */
    forest_stats forest;
    ticker_vitals ticker;
    uint64_t ticks, late_ticks, edits;
    uint64_t ticks_within[TICK_BUCKETS];
    double ticks_s;
    double at_limit_s; /* for how long most cameras have had the loosest tolerance allowed */
    bool overloaded;
    float load;            /* the share of a tick that the viewers would take, if none were loosened */
    double most_tick_work; /* of any tick and the requests before it, in nominal ticks */
    double last_tick_work; /* host_work() at the end of the last */
    error write_problem;   /* empty unless the state file cannot be written */
    bool cut_off;
    uint64_t remote_clients;
} vitals;

void vitals_count_tick(vitals *v, const session_host *h, const tick_clock *p, double took_s);

/* Brings all the rest up to date, but for `remote_clients`. */
void vitals_read(vitals *v, const session_host *h, const tick_clock *p, double now_s);
