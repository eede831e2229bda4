#include "server/web/http.h"

#include <http_parser.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "server/web/accept_key.h"

/* A head is parsed only once it is whole, so each of these arrives in one piece. */
typedef struct http_head {
    bytes target, field, upgrade, key, version;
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
    return 0;
}

static void append_head(buffer *response, const char *status, const char *more, const char *content_type,
                        size_t length)
{
    char head[512];
    const int size = snprintf(head, sizeof head,
                              "HTTP/1.1 %s\r\n%sContent-Type: %s\r\nContent-Length: %zu\r\n"
                              "Cache-Control: no-cache\r\nX-Content-Type-Options: nosniff\r\n"
                              "Connection: close\r\n\r\n",
                              status, more, content_type, length);
    buffer_append(response, head, (size_t)size);
}

static http_outcome refuse(buffer *response, const char *status, const char *more)
{
    append_head(response, status, more, "text/plain", strlen(status));
    buffer_append(response, status, strlen(status));
    return HTTP_ANSWERED;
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

static http_outcome serve_file(const site *s, bytes target, bool with_body, buffer *response)
{
    char path[1024];
    snprintf(path, sizeof path, "%.*s", (int)target.size, target.size ? (const char *)target.data : "");
    path[strcspn(path, "?#")] = '\0';
    const site_file *file = site_find(s, strcmp(path, "/") == 0 ? "/index.html" : path);
    if (!file)
        return refuse(response, "404 Not Found", "");
    append_head(response, "200 OK", "", file->content_type, file->body.size);
    if (with_body)
        buffer_append(response, file->body.data, file->body.size);
    return HTTP_ANSWERED;
}

http_outcome http_respond(const site *s, bytes *stream, buffer *response)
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
    if (parser.http_errno != HPE_OK)
        return refuse(response, "400 Bad Request", "");
    if (!end)
        return size < HTTP_MAX_HEAD_BYTES ? HTTP_INCOMPLETE
                                          : refuse(response, "431 Request Header Fields Too Large", "");
    *stream = (bytes){stream->data + size, stream->size - size};
    if (parser.method != HTTP_GET && parser.method != HTTP_HEAD)
        return refuse(response, "405 Method Not Allowed", "Allow: GET, HEAD\r\n");
    if (parser.method == HTTP_GET && parser.upgrade && is_word(head.upgrade, "websocket"))
        return upgrade(&head, response);
    return serve_file(s, head.target, parser.method == HTTP_GET, response);
}
