/* This daemon's place among others that serve the same forest. No call from the tick thread or the loop waits
 * for the network: threads of the cluster's own, in nats/, do that. */
#pragma once

#include "server/cluster/roster.h"
#include "server/cluster/shared_clock.h"
#include "server/cluster/shared_inputs.h"
#include "server/log/file_log.h"
#include "server/report/journal.h"
#include "sim/scene/scene.h"

#define CLUSTER_DEFAULT_NAME "forest"

/* An edit applies this long after it is sent, which is time for every daemon to have it. */
#define CLUSTER_EDIT_LEAD_S 0.1

enum {
    CLUSTER_SNAPSHOT_EVERY = 4096
};

/* All borrowed. The paths of files and `login` may be NULL. */
typedef struct cluster_def {
    const char *urls, *login, *name;
    const char *credentials_path, *ca_path, *certificate_path, *key_path;
    const char *state_folder; /* for the record of the forests that this daemon has served */
    int64_t snapshot_every;   /* messages */
    const scene *scene;
    double rate_hz;
    journal *journal;

    /* Its path is of a state file to begin a new cluster from. The rest also serves for backups, and its
     * `wake` is called whenever the log has something to take. */
    file_log_def file;

    /* Makes a snapshot of the forest that a log holds. */
    bool (*condense)(void *context, edit_log *log, buffer *out, error *err);
    void *context;
} cluster_def;

typedef struct cluster {
    edit_log *log; /* closed by cluster_leave() */
    shared_clock clock;
    roster roster;
    shared_inputs inputs;
    char own_host[64]; /* as NATS sees us */
} cluster;

/* Joins the cluster, or begins it, and fetches its forest. Returns NULL and says why if it cannot. */
cluster *cluster_join(const cluster_def *def, error *err);

/* Once the tick thread and the loop have ended. */
void cluster_leave(cluster *c);

static inline uint64_t cluster_lead_ticks(const cluster *c)
{
    return 1 + (uint64_t)ceil(CLUSTER_EDIT_LEAD_S * c->clock.rate_hz - 1e-6);
}
