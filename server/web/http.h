/* One HTTP request, from bytes to its response: a file of the viewer, or the upgrade to WebSocket. */
#pragma once

#include "proto/wire/framing.h"
#include "server/web/site.h"

enum {
    HTTP_MAX_HEAD_BYTES = 16 << 10
};

typedef enum http_outcome {
    HTTP_INCOMPLETE,
    HTTP_ANSWERED, /* send the response and close */
    HTTP_UPGRADED, /* send the response; the rest of the stream is WebSocket */
} http_outcome;

/* `stream` is all that has arrived. On an upgrade it is moved past the request. */
http_outcome http_respond(const site *s, bytes *stream, buffer *response);
