/* TLS on the daemon's sockets: the certificate in force, and the records that arrive. */
#pragma once

#include "server/net/connection.h"

/* Each does nothing if no certificate was named. A reload that fails keeps the old one, and logs why. */
bool encryption_load(net *n, error *err);
void encryption_reload(net *n);

/* Whether this client must be refused because it came without TLS. */
bool encryption_is_missing(const connection *c);

/* Takes bytes from the socket, and passes on what they hold. The first byte says whether they are TLS. */
void encryption_receive(connection *c, bytes data);

/* Takes a connection that is closing out of the queue of handshakes. */
void encryption_forget(connection *c);
