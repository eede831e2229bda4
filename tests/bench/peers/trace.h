/* One tree's tips, tick by tick, as a wind rises from a calm and then blows. */
#pragma once

#include "sim/model/model.h"
#include "tests/bench/peers/peer.h"

enum {
    TRACE_RATE_HZ = 30,
    TRACE_TICKS = 9 * TRACE_RATE_HZ,
};

typedef struct trace {
    vec3 *tips_m; /* each tip at each tick; NULL if the solver diverged */
    double cpu_s; /* for each simulated second */
} trace;

/* Each takes `steps` steps a tick. The caller frees tips_m. Sough's time includes sampling the wind and
 * working out drag and springs. A peer is given those for nothing. */
trace trace_sough(const tree_model *model, int steps);
trace trace_peer(const tree_model *model, const peer *p, int steps);

/* RMS over the tips once the wind has risen: between two traces, and of one about its mean. */
double trace_gap_m(const tree_model *model, const trace *a, const trace *b);
double trace_swing_m(const tree_model *model, const trace *t);
