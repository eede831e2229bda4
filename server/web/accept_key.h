/* The answer to a WebSocket handshake's key (RFC 6455, section 4.2.2). */
#pragma once

enum {
    WEBSOCKET_KEY_CHARS = 24,
    WEBSOCKET_ACCEPT_CHARS = 28,
};

/* `key` has WEBSOCKET_KEY_CHARS. `out` ends with a NUL. */
void websocket_accept_key(const char *key, char out[WEBSOCKET_ACCEPT_CHARS + 1]);
