#include "clients/cli/load/histogram.h"

#include <math.h>

#define SMALLEST 1e-4
#define BINS_PER_OCTAVE 100.0

void histogram_add(histogram *h, double value)
{
    const double bin = ceil(BINS_PER_OCTAVE * log2(fmax(value / SMALLEST, 1)));
    h->bins[(int)fmin(bin, HISTOGRAM_BINS - 1)]++;
    h->least = h->count ? fmin(h->least, value) : value;
    h->most = h->count ? fmax(h->most, value) : value;
    h->sum += value;
    h->count++;
}

double histogram_percentile(const histogram *h, double share)
{
    if (h->count == 0)
        return NAN;
    const double rank = ceil(share * (double)h->count);
    if (rank <= 1)
        return h->least;
    uint64_t below = 0;
    for (int bin = 0; bin < HISTOGRAM_BINS - 1; bin++) {
        below += h->bins[bin];
        if ((double)below >= rank)
            return fmin(SMALLEST * exp2(bin / BINS_PER_OCTAVE), h->most);
    }
    return h->most;
}

double histogram_mean(const histogram *h)
{
    return h->count ? h->sum / (double)h->count : NAN;
}
