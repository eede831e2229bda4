/* Who is let in, what each may ask, and for how long. A function that returns false has already said why. */
#pragma once

#include "server/net/connection.h"

/* Makes room for a socket that has just been accepted. */
void admission_of_socket(connection *c);

/* What a token, which may be empty, is worth. It tells the client nothing. See http_request for `is_proxied`.
 */
bool admission_check_token(const net *n, bytes token, bool is_proxied, pass *out, error *err);

bool admission_of_hello(connection *c, const request *r);

/* Counts a message against the client's rate. */
bool admission_charge(connection *c, double cost);

/* NULL if the request may go ahead, or else an error's code, with the message in `err`. */
const char *admission_refusal(connection *c, const request *r, error *err);

/* The first camera or pin is what costs, so a daemon with no time to spare still answers other requests. */
bool admission_of_viewer(connection *c, const request *r);

/* Why a newcomer would be turned away, as a goodbye's code, or NULL. */
const char *admission_obstacle(const net *n);

/* Reads the tokens again, and ends the connections that were let in by one that has gone. */
void admission_reload(net *n);
