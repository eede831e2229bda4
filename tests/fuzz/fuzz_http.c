/* An HTTP request, and the WebSocket frames that follow an upgrade, in pieces of a few bytes. */
#include "server/web/http.h"
#include "server/web/websocket.h"
#include "tests/fuzz/target.h"

enum {
    MOST_MESSAGE_BYTES = 256
};

static void unwrap(bytes frames, buffer *answers)
{
    websocket *ws = websocket_new(MOST_MESSAGE_BYTES);
    buffer messages = {0};
    for (size_t at = 0, piece = 1; at < frames.size; at += piece++) {
        const size_t left = frames.size - at;
        if (!websocket_unwrap(ws, (bytes){frames.data + at, piece < left ? piece : left}, &messages, answers))
            break;
    }
    bytes rest = {messages.data, messages.size}, body;
    framing_status status;
    while ((status = framing_take(&rest, MOST_MESSAGE_BYTES, &body)) == FRAMING_WHOLE) {
    }
    FUZZ_REQUIRE(rest.size == 0 || (status == FRAMING_TOO_LARGE && rest.size == WIRE_PREFIX_BYTES));
    websocket_close(ws, answers);
    websocket_free(ws);
    buffer_free(&messages);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    site pages = {0};
    site_load_placeholder(&pages);
    bytes stream = {data, size};
    buffer response = {0};
    http_request asked;
    const http_outcome outcome = http_read(&(origin_policy){"a.example,b.example", "https://c.example/"},
                                           HTTP_PLAIN, &stream, &asked, &response);
    if (outcome == HTTP_ASKED)
        http_serve_file(&pages, &asked, &response);
    if (outcome == HTTP_UPGRADED)
        unwrap(stream, &response);
    FUZZ_REQUIRE((outcome == HTTP_INCOMPLETE) == (response.size == 0));
    buffer_free(&response);
    site_free(&pages);
    return 0;
}
