/* The length prefix that cuts a stream of bytes into messages. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    WIRE_PREFIX_BYTES = 4,
    WIRE_MAX_REQUEST_BYTES = 64 << 10,  /* from a client */
    WIRE_MAX_MESSAGE_BYTES = 256 << 20, /* from a server */
};

typedef struct bytes {
    const uint8_t *data;
    size_t size;
} bytes;

typedef enum framing_status {
    FRAMING_WHOLE,
    FRAMING_PARTIAL,
    FRAMING_TOO_LARGE,
} framing_status;

/* If `stream` begins with a whole message, moves it, without its prefix, to `body`. */
static inline framing_status framing_take(bytes *stream, size_t limit, bytes *body)
{
    if (stream->size < WIRE_PREFIX_BYTES)
        return FRAMING_PARTIAL;
    const uint8_t *at = stream->data;
    const size_t size = (size_t)at[0] << 24 | (size_t)at[1] << 16 | (size_t)at[2] << 8 | at[3];
    if (size > limit)
        return FRAMING_TOO_LARGE;
    if (size > stream->size - WIRE_PREFIX_BYTES)
        return FRAMING_PARTIAL;
    *body = (bytes){at + WIRE_PREFIX_BYTES, size};
    *stream = (bytes){body->data + size, stream->size - WIRE_PREFIX_BYTES - size};
    return FRAMING_WHOLE;
}
