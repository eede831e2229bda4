/* One HTTP request, from bytes to its response: a file of the viewer, or the upgrade to WebSocket. */
#pragma once

#include "proto/wire/framing.h"
#include "server/access/origin.h"
#include "server/web/site.h"

enum {
    HTTP_MAX_HEAD_BYTES = 16 << 10
};

typedef enum http_outcome {
    HTTP_INCOMPLETE,
    HTTP_REFUSED,  /* send the response and close */
    HTTP_BARRED,   /* likewise, because of its Host, its Origin, or a lack of TLS */
    HTTP_UPGRADED, /* send the response; the rest of the stream is WebSocket */
    HTTP_ASKED,    /* for a path, which the caller answers */
} http_outcome;

typedef enum http_transport {
    HTTP_PLAIN,
    HTTP_TLS,
    HTTP_LACKS_TLS, /* plain, to a daemon that needs TLS; only a probe is answered */
} http_transport;

typedef struct http_request {
    char path[1024];
    bool wants_body;
    bool is_proxied; /* it may have come from another machine, even if its socket is local */
    bytes bearer;    /* in the stream */
    error bar;       /* why it was barred */
} http_request;

/* `stream` is all that has arrived, and is moved past a whole request. */
http_outcome http_read(const origin_policy *policy, http_transport transport, bytes *stream,
                       http_request *out, buffer *response);

void http_answer(const http_request *asked, const char *status, const char *content_type, bytes body,
                 buffer *response);
void http_serve_file(const site *s, const http_request *asked, buffer *response);

/* `headers` is whole lines, or empty. */
void http_refuse(buffer *response, const char *status, const char *headers, const char *cure);
