/* A transport for local sway: a socket's, with the core between it and the client. */
#pragma once

#include "clients/c/transport.h"

/* NULL on failure. */
transport *local_transport_new(const sough_client_def *def, error *err);
