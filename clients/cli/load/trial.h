/* One run of a script against a daemon, from one thread. */
#pragma once

#include <sough.h>

#include "clients/cli/load/histogram.h"
#include "clients/cli/load/script.h"
#include "util/args/args.h"

typedef struct trial_def {
    host_port daemon;
    const script *script;
    size_t viewers, decoders;
    double seconds;
    double settle_s; /* of each viewer's life, which the figures leave out */
    float tolerance_px;
    bool occlusion;
    float leaf_opacity;
    bool roams; /* viewers go where a cluster sends them, and fail over */
    bool sways_locally;
    sough_saved_model shipped; /* a baked scene that every viewer has, or nothing */
} trial_def;

/* Hindered viewers count only in `hindered`, `dropped` and `errors`. */
typedef struct figures {
    histogram frames_per_s, kbit_s;    /* a value for each viewer */
    histogram age_ms, tolerance_px;    /* for each frame */
    histogram first_tree_s;            /* for each viewer that decodes */
    histogram outage_s;                /* for each connection that one of those loses */
    histogram decode_ms, fill_ms;      /* for each of their frames */
    histogram trees_drawn, rows_drawn; /* likewise */
    histogram pass_ms;                 /* for each pass of the generator's loop */
    uint64_t viewers, decoders, hindered;
    uint64_t local; /* viewers that the daemon let sway locally */
    uint64_t errors, dropped, moves, failovers;
    error first_error;
    uint64_t ticks, late_ticks;
    double tick_ms_p50, tick_ms_p99;
    double period_ms;
    double busy_share; /* of the generator's time, that it did not spend waiting */
} figures;

/* Fills `out`, which starts zeroed. Returns false, having printed why, if the run could not be made. */
bool trial_run(const trial_def *def, figures *out);
