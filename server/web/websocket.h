/* Translates between WebSocket frames and length-prefixed messages, so that the rest sees one protocol. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/wire/framing.h"

typedef struct websocket websocket;

websocket *websocket_new(size_t most_message_bytes);
void websocket_free(websocket *ws);

/* Appends each message that `frames` completes to `messages`, and any pong or close that is owed to
 * `answers`. An oversized message becomes a bare prefix that says so. Returns false once the peer has closed,
 * or has broken WebSocket's rules. */
bool websocket_unwrap(websocket *ws, bytes frames, buffer *messages, buffer *answers);

void websocket_wrap(websocket *ws, bytes messages, buffer *frames);
void websocket_close(websocket *ws, buffer *frames);
