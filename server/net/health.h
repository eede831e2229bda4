/* /healthz, /readyz and /metrics. */
#pragma once

#include "server/net/net.h"
#include "server/web/http.h"

/* Returns false, and writes nothing, for any other path. */
bool health_respond(net *n, const http_request *asked, buffer *response);

/* Why /readyz fails, or NULL. */
const char *health_trouble(const net *n);

/* Takes the tick thread's latest vitals, and logs what has changed for the worse or the better. */
void health_refresh(net *n);
