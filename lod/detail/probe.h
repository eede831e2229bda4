/* Trees that are simulated only because a query has reached them. They follow the wind's past to whatever
 * tick is asked about, and are kept for a while in case more queries follow. */
#pragma once

#include "lod/detail/watch.h"
#include "proto/base/id_map.h"

/* A zeroed one is ready. */
typedef struct probes {
    id_map by_tree;
    uint64_t swept_tick;
    plant_scratch scratch;
} probes;

void probes_close(probes *all);

/* Drops those that no query has reached lately. */
void probes_sweep(probes *all, const weather *w);

/* A tree's pose at a tick of the last second, within `accuracy_m` if `*budget` of cost, which it spends,
 * allows. Sets the accuracy that it has. The result is good until the next call, and has detail 0 if a lean
 * is enough. */
const pose_source *probes_pose(probes *all, const outlook *o, uint32_t tree, uint64_t tick, float *accuracy_m,
                               float *budget);
