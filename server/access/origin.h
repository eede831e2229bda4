/* Which pages may use the daemon. A browser lets any page open a WebSocket to loopback, and a page whose own
 * name has been rebound to loopback even counts as the same origin. */
#pragma once

#include <stdbool.h>

#include "proto/wire/framing.h"

/* Lists with commas between, in which "*" is everything. Either may be NULL. */
typedef struct origin_policy {
    const char *hosts, *origins;
} origin_policy;

/* Each takes a header's value, whose `data` is NULL if it was not sent, as no browser would do. */
bool origin_admits_host(const origin_policy *p, bytes host);
bool origin_admits_page(const origin_policy *p, bytes origin, bytes host);

/* Whether a request was addressed to loopback. With any host listed none counts as such: a name means that a
 * proxy is in front, and a stranger can have the proxy pass on "Host: localhost". */
bool origin_is_local(const origin_policy *p, bytes host);
