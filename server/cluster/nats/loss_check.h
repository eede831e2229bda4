/* Keeps a daemon from starting again from its scene when NATS has lost the forest, as a server that ran alone
 * does when it joins others. It goes by this daemon's own record, and by asking the daemons that are running.
 */
#pragma once

#include "server/cluster/known_forests.h"
#include "server/cluster/nats/archive.h"

/* Zero it first. */
typedef struct loss_check {
    broker *broker;
    known_forests known;
    natsSubscription *answering; /* once this daemon knows of a forest */
    bool has_recorded;
} loss_check;

bool loss_check_start(loss_check *g, broker *b, const char *state_folder, error *err);

/* Succeeds if NATS holds a forest with its log, or if a new one may be begun. It makes nothing on NATS, since
 * an empty stream would be in the way of a backup that is being restored. */
broker_result loss_check_check(loss_check *g, error *err);

/* Refuses a forest that has taken the place of the one recorded, and records any other. */
broker_result loss_check_accept(loss_check *g, uint64_t world, error *err);

void loss_check_free(loss_check *g);
