/* A trial's figures as JSON, and held against the user's thresholds. */
#pragma once

#include <jansson.h>

#include "clients/cli/load/trial.h"

typedef enum threshold {
    THRESHOLD_FRAME_RATE,
    THRESHOLD_ON_TIME,
    THRESHOLD_AGE,
    THRESHOLD_BANDWIDTH,
    THRESHOLD_TOLERANCE,
    THRESHOLD_ERRORS,
    THRESHOLD_COUNT,
} threshold;

/* Says on standard error what went wrong, and whether the generator was the limit. A threshold that is NaN is
 * not set. The result's `missed` lists the keys that missed theirs, as one that could not be measured does.
 */
json_t *verdict_of(const figures *f, const double thresholds[THRESHOLD_COUNT]);

static inline bool verdict_passed(const json_t *verdict)
{
    return json_array_size(json_object_get(verdict, "missed")) == 0;
}
