/* An evaluation's results, for people. */
#pragma once

#include <stdio.h>

#include "clients/cli/eval/evaluation.h"
#include "clients/cli/eval/plot.h"

/* One policy: every setting that was tried, from the least cautious, and the one to report. */
typedef struct standing {
    const contender *tried, *chosen;
    size_t tried_count;
} standing;

typedef struct report {
    const char *scene_name, *path_name;
    float seconds, wind_m_s;
    size_t trees_sampled;
    double joint_steps_in_view;
    standing standings[PLOT_MAX_SERIES];
    size_t count;
} report;

void report_write_table(FILE *out, const report *r);

/* One page that needs no other file. */
void report_write_html(FILE *out, const report *r);
