/* Trees that are simulated only because a query has reached them. They follow the wind's past to whatever
 * tick is asked about, and are kept for a while in case more queries follow. */
#pragma once

#include <sys/queue.h>

#include "lod/detail/tree_lod.h"
#include "proto/base/id_map.h"

typedef struct probes {
    id_map by_tree;
    TAILQ_HEAD(, probe) by_age; /* the longest unasked first */
    size_t joints;              /* that they simulate */
    plant_scratch scratch;
} probes;

/* `all` must not move afterwards. */
void probes_open(probes *all);
void probes_close(probes *all);

/* Drops those that no query has reached lately. */
void probes_sweep(probes *all, const weather *w);
void probes_forget_tree(probes *all, uint32_t tree);

typedef struct probe_request {
    float accuracy_m;    /* wanted, and then had */
    float catch_up_work; /* that may be spent on it, and then what is left */
    float work;          /* that it took in all */
} probe_request;

/* A tree's pose at a tick of the last second or so. The result is good until the next call, and has detail 0
 * if a lean is enough, or is all that can be afforded. */
const pose_source *probes_pose(probes *all, const forecast *o, uint32_t tree, uint64_t tick,
                               probe_request *request);
