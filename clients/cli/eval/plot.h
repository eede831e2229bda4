/* Line plots as SVG. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum {
    PLOT_MAX_SERIES = 16
};

typedef struct plot_point {
    double x, y;
} plot_point;

typedef struct plot_series {
    const char *name;
    const plot_point *points;
    size_t count;
} plot_series;

typedef struct plot {
    const char *title, *x_label, *y_label;
    bool logarithmic; /* both axes, and each point is then marked */
    double rule_y;    /* a dashed line across */
    const char *rule_label;
    plot_series series[PLOT_MAX_SERIES];
    size_t series_count;
} plot;

void plot_write(FILE *out, const plot *p);

/* Writes any text so that it stays text in HTML or SVG. */
void markup_write_text(FILE *out, const char *text);
