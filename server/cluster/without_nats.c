/* Stands in for nats/ in a build without it. */
#include "server/cluster/cluster.h"

#ifndef SOUGH_HAS_NATS

cluster *cluster_join(const cluster_def *def, error *err)
{
    (void)def;
    error_set(err, "this soughd was built without nats.c; install it and build again, or leave out --nats");
    return NULL;
}

void cluster_leave(cluster *c)
{
    (void)c;
}

#endif
