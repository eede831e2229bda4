#include "server/web/websocket.h"

#include <arpa/inet.h>
#include <string.h>
#include <wslay/wslay.h>

#include "proto/base/memory.h"

struct websocket {
    wslay_event_context_ptr context;
    buffer message;
    size_t most_message_bytes;
    bool in_control_frame, oversized;
    /* Lent for the length of one call. */
    bytes incoming;
    buffer *messages, *outgoing;
};

static ssize_t give_incoming(wslay_event_context_ptr context, uint8_t *room, size_t size, int flags,
                             void *user)
{
    (void)flags;
    websocket *ws = user;
    if (ws->incoming.size == 0) {
        wslay_event_set_error(context, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    size = size < ws->incoming.size ? size : ws->incoming.size;
    memcpy(room, ws->incoming.data, size);
    ws->incoming = (bytes){ws->incoming.data + size, ws->incoming.size - size};
    return (ssize_t)size;
}

static ssize_t take_outgoing(wslay_event_context_ptr context, const uint8_t *data, size_t size, int flags,
                             void *user)
{
    (void)context, (void)flags;
    buffer_append(((websocket *)user)->outgoing, data, size);
    return (ssize_t)size;
}

static void append_prefix(buffer *out, uint32_t size)
{
    buffer_append(out, &(uint32_t){htonl(size)}, sizeof size);
}

static void on_frame(wslay_event_context_ptr context, const struct wslay_event_on_frame_recv_start_arg *frame,
                     void *user)
{
    (void)context;
    websocket *ws = user;
    ws->in_control_frame = wslay_is_ctrl_frame(frame->opcode);
    if (!ws->in_control_frame && !ws->oversized &&
        frame->payload_length > ws->most_message_bytes - ws->message.size) {
        ws->oversized = true;
        append_prefix(ws->messages, UINT32_MAX);
    }
}

static void on_chunk(wslay_event_context_ptr context, const struct wslay_event_on_frame_recv_chunk_arg *chunk,
                     void *user)
{
    (void)context;
    websocket *ws = user;
    if (!ws->in_control_frame && !ws->oversized)
        buffer_append(&ws->message, chunk->data, chunk->data_length);
}

static void on_message(wslay_event_context_ptr context, const struct wslay_event_on_msg_recv_arg *message,
                       void *user)
{
    (void)context;
    websocket *ws = user;
    if (wslay_is_ctrl_frame(message->opcode) || ws->oversized)
        return;
    append_prefix(ws->messages, (uint32_t)ws->message.size);
    buffer_append(ws->messages, ws->message.data, ws->message.size);
    ws->message.size = 0;
}

websocket *websocket_new(size_t most_message_bytes)
{
    static const struct wslay_event_callbacks callbacks = {
        .recv_callback = give_incoming,
        .send_callback = take_outgoing,
        .on_frame_recv_start_callback = on_frame,
        .on_frame_recv_chunk_callback = on_chunk,
        .on_msg_recv_callback = on_message,
    };
    websocket *ws = NEW(websocket, 1);
    ws->most_message_bytes = most_message_bytes;
    if (wslay_event_context_server_init(&ws->context, &callbacks, ws) != 0)
        abort();
    /* Left to buffer, wslay would reserve whatever length a frame claims. */
    wslay_event_config_set_no_buffering(ws->context, 1);
    wslay_event_config_set_max_recv_msg_length(ws->context, UINT64_MAX);
    return ws;
}

void websocket_free(websocket *ws)
{
    if (!ws)
        return;
    wslay_event_context_free(ws->context);
    buffer_free(&ws->message);
    free(ws);
}

static void flush(websocket *ws, buffer *frames)
{
    ws->outgoing = frames;
    if (wslay_event_send(ws->context) != 0)
        frames->failed = true;
}

bool websocket_unwrap(websocket *ws, bytes frames, buffer *messages, buffer *answers)
{
    ws->incoming = frames;
    ws->messages = messages;
    const bool sound = wslay_event_recv(ws->context) == 0;
    flush(ws, answers);
    return sound && wslay_event_want_read(ws->context);
}

void websocket_wrap(websocket *ws, bytes messages, buffer *frames)
{
    for (bytes body; framing_take(&messages, SIZE_MAX, &body) == FRAMING_WHOLE;) {
        const struct wslay_event_msg message = {WSLAY_BINARY_FRAME, body.data, body.size};
        if (wslay_event_queue_msg(ws->context, &message) == WSLAY_ERR_NOMEM)
            frames->failed = true;
        flush(ws, frames);
    }
}

void websocket_close(websocket *ws, buffer *frames)
{
    (void)wslay_event_queue_close(ws->context, WSLAY_CODE_NORMAL_CLOSURE, NULL, 0);
    flush(ws, frames);
}
