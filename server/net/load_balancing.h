/* Which daemon of a cluster a client should use. Without a cluster these send nobody anywhere. */
#pragma once

#include "server/net/connection.h"

/* Tells the cluster how this daemon is, and the clients of any change in it. */
void load_balancing_refresh(net *n);

/* Tells a client that has just said hello where else it could go. */
void load_balancing_greet(connection *c);

/* At a client's first camera or pins. Returns false if it has been sent to another daemon. */
bool load_balancing_of_viewer(connection *c);

/* Where a client that is turned away should try, or NULL. It may be in `room`. */
const char *load_balancing_elsewhere(connection *c, char room[NODE_ADDRESS_CHARS]);

/* The answer to a `cluster` request. */
void load_balancing_describe(net *n, uint64_t request_id, buffer *out);
