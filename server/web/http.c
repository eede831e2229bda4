#include "server/web/http.h"

#include <http_parser.h>
#include <nettle/base64.h>
#include <nettle/sha1.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "util/text/text.h"

enum {
    WEBSOCKET_KEY_CHARS = 24,
    WEBSOCKET_ACCEPT_CHARS = 28,
};

/* A head is parsed only once it is whole, so each of these arrives in one piece. */
typedef struct http_head {
    bytes target, field, upgrade, key, version, host, origin, authorization;
    bool doubled; /* Host or Origin, which a proxy and we might then read differently */
    bool forwarded;
} http_head;

static bool is_word(bytes text, const char *word)
{
    return text.size == strlen(word) && strncasecmp((const char *)text.data, word, text.size) == 0;
}

static int on_target(http_parser *parser, const char *text, size_t size)
{
    ((http_head *)parser->data)->target = (bytes){(const uint8_t *)text, size};
    return 0;
}

static int on_field(http_parser *parser, const char *text, size_t size)
{
    ((http_head *)parser->data)->field = (bytes){(const uint8_t *)text, size};
    return 0;
}

static bool is_added_by_proxies(bytes field)
{
    const size_t prefix_size = strlen("x-forwarded-");
    return is_word(field, "forwarded") || is_word(field, "via") || is_word(field, "x-real-ip") ||
           (field.size > prefix_size && is_word((bytes){field.data, prefix_size}, "x-forwarded-"));
}

static int on_value(http_parser *parser, const char *text, size_t size)
{
    http_head *head = parser->data;
    const bytes value = {(const uint8_t *)text, size};
    if (is_word(head->field, "upgrade"))
        head->upgrade = value;
    else if (is_word(head->field, "sec-websocket-key"))
        head->key = value;
    else if (is_word(head->field, "sec-websocket-version"))
        head->version = value;
    else if (is_word(head->field, "authorization"))
        head->authorization = value;
    head->forwarded |= is_added_by_proxies(head->field);
    bytes *single = is_word(head->field, "host")     ? &head->host
                    : is_word(head->field, "origin") ? &head->origin
                                                     : NULL;
    if (single) {
        head->doubled |= single->data != NULL;
        *single = value;
    }
    return 0;
}

static void append_head(buffer *response, const char *status, const char *more, const char *content_type,
                        size_t length)
{
    char head[512];
    const int size = snprintf(head, sizeof head,
                              "HTTP/1.1 %s\r\n%sContent-Type: %s\r\nContent-Length: %zu\r\n"
                              "Cache-Control: no-cache\r\nX-Content-Type-Options: nosniff\r\n"
                              "Referrer-Policy: no-referrer\r\nConnection: close\r\n\r\n",
                              status, more, content_type, length);
    buffer_append(response, head, (size_t)size);
}

void http_answer(const http_request *asked, const char *status, const char *content_type, bytes body,
                 buffer *response)
{
    append_head(response, status, "", content_type, body.size);
    if (asked->wants_body)
        buffer_append(response, body.data, body.size);
}

void http_refuse(buffer *response, const char *status, const char *headers, const char *cure)
{
    char text[600];
    const int size = snprintf(text, sizeof text, "%s%s%s\n", status, cure[0] ? ": " : "", cure);
    append_head(response, status, headers, "text/plain; charset=utf-8", (size_t)size);
    buffer_append(response, text, (size_t)size);
}

static http_outcome refuse(buffer *response, const char *status, const char *headers)
{
    http_refuse(response, status, headers, "");
    return HTTP_REFUSED;
}

static http_outcome bar(http_request *out, bytes value, const char *option, buffer *response)
{
    char text[128];
    snprintf(text, sizeof text, "%.*s", (int)value.size, (const char *)value.data);
    error_set(&out->bar, "%s is not allowed; name it in soughd's %s", text_quote(text).text, option);
    http_refuse(response, "403 Forbidden", "", out->bar.text);
    return HTTP_BARRED;
}

/* The answer to a handshake's key (RFC 6455, section 4.2.2). */
static void websocket_accept_key(const char *key, char out[WEBSOCKET_ACCEPT_CHARS + 1])
{
    static const char suffix[] = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
    struct sha1_ctx hash;
    uint8_t digest[SHA1_DIGEST_SIZE];
    sha1_init(&hash);
    sha1_update(&hash, WEBSOCKET_KEY_CHARS, (const uint8_t *)key);
    sha1_update(&hash, sizeof suffix - 1, (const uint8_t *)suffix);
    sha1_digest(&hash, sizeof digest, digest);
    base64_encode_raw(out, sizeof digest, digest);
    out[WEBSOCKET_ACCEPT_CHARS] = '\0';
}

static http_outcome upgrade(const http_head *head, buffer *response)
{
    if (!is_word(head->version, "13"))
        return refuse(response, "426 Upgrade Required", "Sec-WebSocket-Version: 13\r\n");
    if (head->key.size != WEBSOCKET_KEY_CHARS)
        return refuse(response, "400 Bad Request", "");
    char accept[WEBSOCKET_ACCEPT_CHARS + 1], text[256];
    websocket_accept_key((const char *)head->key.data, accept);
    const int size = snprintf(text, sizeof text,
                              "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n"
                              "Connection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n",
                              accept);
    buffer_append(response, text, (size_t)size);
    return HTTP_UPGRADED;
}

void http_serve_file(const site *s, const http_request *asked, buffer *response)
{
    const site_file *file = site_find(s, strcmp(asked->path, "/") == 0 ? "/index.html" : asked->path);
    if (file)
        http_answer(asked, "200 OK", file->content_type, (bytes){file->body.data, file->body.size}, response);
    else
        http_refuse(response, "404 Not Found", "", "");
}

static http_outcome route(const origin_policy *policy, http_transport transport, const http_head *head,
                          bool upgrading, http_request *out, buffer *response)
{
    snprintf(out->path, sizeof out->path, "%.*s", (int)head->target.size,
             head->target.size ? (const char *)head->target.data : "");
    out->path[strcspn(out->path, "?#")] = '\0';
    const size_t scheme_size = strlen("bearer ");
    if (head->authorization.size > scheme_size &&
        is_word((bytes){head->authorization.data, scheme_size}, "bearer "))
        out->bearer = (bytes){head->authorization.data + scheme_size, head->authorization.size - scheme_size};

    /* A balancer's probe comes under any name, and learns one word. */
    const bool is_probe =
        !upgrading && (strcmp(out->path, "/healthz") == 0 || strcmp(out->path, "/readyz") == 0);
    if (!is_probe && transport == HTTP_LACKS_TLS) {
        error_set(&out->bar, "this daemon needs TLS; use https:// or wss://");
        http_refuse(response, "426 Upgrade Required", "Upgrade: TLS/1.2\r\n", out->bar.text);
        return HTTP_BARRED;
    }
    out->is_proxied = head->forwarded || !origin_is_local(policy, head->host);
    /* Over TLS a name cannot be rebound, because the browser has checked it against the certificate. */
    if (!is_probe && transport != HTTP_TLS && !origin_admits_host(policy, head->host))
        return bar(out, head->host, "--allow-host", response);
    if (upgrading && !origin_admits_page(policy, head->origin, head->host))
        return bar(out, head->origin, "--allow-origin", response);
    return upgrading ? upgrade(head, response) : HTTP_ASKED;
}

http_outcome http_read(const origin_policy *policy, http_transport transport, bytes *stream,
                       http_request *out, buffer *response)
{
    const size_t searched = stream->size < HTTP_MAX_HEAD_BYTES ? stream->size : HTTP_MAX_HEAD_BYTES;
    const uint8_t *end = memmem(stream->data, searched, "\r\n\r\n", 4);
    const size_t size = end ? (size_t)(end + 4 - stream->data) : searched;

    static const http_parser_settings settings = {
        .on_url = on_target, .on_header_field = on_field, .on_header_value = on_value};
    http_head head = {0};
    http_parser parser;
    http_parser_init(&parser, HTTP_REQUEST);
    parser.data = &head;
    http_parser_execute(&parser, &settings, (const char *)stream->data, size);
    if (parser.http_errno != HPE_OK || head.doubled)
        return refuse(response, "400 Bad Request", "");
    if (!end)
        return size < HTTP_MAX_HEAD_BYTES ? HTTP_INCOMPLETE
                                          : refuse(response, "431 Request Header Fields Too Large", "");
    *stream = (bytes){stream->data + size, stream->size - size};
    if (parser.method != HTTP_GET && parser.method != HTTP_HEAD)
        return refuse(response, "405 Method Not Allowed", "Allow: GET, HEAD\r\n");
    *out = (http_request){.wants_body = parser.method == HTTP_GET};
    return route(policy, transport, &head,
                 out->wants_body && parser.upgrade && is_word(head.upgrade, "websocket"), out, response);
}
