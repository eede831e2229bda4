/* What the tick thread does around each tick only as one of a cluster. */
#pragma once

#include "lod/session/host.h"
#include "server/cluster/cluster.h"
#include "server/driver/tick_clock.h"

/* How long before a tick its inputs close. */
double cluster_input_lead_s(const tick_clock *p);

/* Then: tells the others of this daemon's colliders, waits until the tick is due, and takes in theirs. */
void cluster_exchange_inputs(cluster *c, session_host *h, const tick_clock *p);

/* After a tick: keeps to the cluster's clock, skipping ticks if it is far behind. */
void cluster_follow_clock(cluster *c, ticker *t, tick_clock *p);
