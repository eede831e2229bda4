/* One end of a TLS connection, as a translator between plain bytes and records. It touches no socket, so it
 * never waits. A function that runs out of memory marks the buffer that it writes as failed. */
#pragma once

#include <openssl/types.h>

#include "proto/base/buffer.h"
#include "proto/base/error.h"
#include "proto/wire/framing.h"

typedef enum tls_status {
    TLS_OPEN,
    TLS_CLOSED, /* by the peer, in good order */
    TLS_FAILED,
} tls_status;

/* Whether a stream that begins with this byte is TLS. No message and no HTTP request does. */
bool tls_begins_with(uint8_t first_byte);

/* The settings that both ends use. NULL if out of memory. Free it with SSL_CTX_free(). */
SSL_CTX *tls_context_new(bool is_server);

/* Keeps its own reference to `context`. NULL if out of memory. Free it with SSL_free(). */
SSL *tls_stream_new(SSL_CTX *context, bool is_server);

/* Stores records from the peer for tls_read(). Returns false if out of memory. */
bool tls_feed(SSL *stream, bytes records);

/* Advances the handshake, and appends all that can be decrypted to `plain`, also before a failure. Appends
 * what is owed to the peer to `records`. */
tls_status tls_read(SSL *stream, buffer *plain, buffer *records, error *err);

/* Only after the handshake. */
void tls_write(SSL *stream, bytes plain, buffer *records);

/* Appends the record that tells the peer that nothing was cut off. */
void tls_close(SSL *stream, buffer *records);

/* OpenSSL's words for the first cause of this thread's last failure, which it then forgets. */
const char *tls_take_reason(void);
