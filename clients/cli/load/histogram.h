/* Percentiles of any number of values, in constant memory. A zeroed one is empty. */
#pragma once

#include <stdint.h>

enum {
    HISTOGRAM_BINS = 4096
};

typedef struct histogram {
    uint64_t count;
    double sum, least, most;
    uint64_t bins[HISTOGRAM_BINS];
} histogram;

void histogram_add(histogram *h, double value);

/* `share` is like 0.99. Exact at 0 and 1, and elsewhere under 1% too high. Both are NaN if it is empty. */
double histogram_percentile(const histogram *h, double share);
double histogram_mean(const histogram *h);
