/* Begins a cluster's forest, from its scene or from a state file, or checks that this daemon fits the one
 * there. */
#pragma once

#include "server/cluster/log_order.h"
#include "server/cluster/nats/archive.h"

typedef struct bootstrap {
    const cluster_def *def;
    scene_traits traits;
    edit_log *file; /* or NULL */
    uint64_t file_fingerprint;
    buffer snapshot; /* of the file, once it is needed */
    manifest manifest;
} bootstrap;

/* Reads any state file. The caller calls bootstrap_free() whatever the result. */
bool bootstrap_open(bootstrap *f, const cluster_def *def, error *err);
void bootstrap_free(bootstrap *f);

/* Fills in the manifest. `log_position` was the log's last before this call, and the clock has been measured.
 */
broker_result bootstrap_agree(bootstrap *f, broker *b, shared_clock *clock, uint64_t log_position,
                              error *err);
