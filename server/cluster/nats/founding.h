/* Begins a cluster's forest, from its scene or from a state file, or checks that this daemon fits the one
 * there. */
#pragma once

#include "server/cluster/nats/archive.h"
#include "server/cluster/order.h"

typedef struct founding {
    const cluster_def *def;
    scene_traits traits;
    edit_log *file; /* or NULL */
    uint64_t file_fingerprint;
    buffer snapshot; /* of the file, once it is needed */
    manifest manifest;
} founding;

/* Reads any state file. The caller calls founding_free() whatever the result. */
bool founding_open(founding *f, const cluster_def *def, error *err);
void founding_free(founding *f);

/* Fills in the manifest. `log_position` was the log's last before this call, and the clock has been measured.
 */
broker_result founding_settle(founding *f, broker *b, shared_clock *clock, uint64_t log_position, error *err);
