/* Which daemon of a cluster a client should use. Without a cluster these send nobody anywhere. */
#pragma once

#include "server/net/connection.h"

/* Tells the cluster how this daemon is, and the clients of any change in it. */
void placement_refresh(net *n);

/* Tells a client that has just said hello where else it could go. */
void placement_greet(connection *c);

/* At a client's first camera or pins. Returns false if it has been sent to another daemon. */
bool placement_of_viewer(connection *c);

/* Where a client that is turned away should try, or NULL. It may be in `room`. */
const char *placement_elsewhere(connection *c, char room[NODE_ADDRESS_CHARS]);

/* The answer to a `cluster` request. */
void placement_describe(net *n, uint64_t request_id, buffer *out);
