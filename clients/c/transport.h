/* The bytes of one connection after another, over TCP or over TLS. Nothing here waits. */
#pragma once

#include <openssl/types.h>

#include "clients/c/dialer.h"
#include "clients/c/system.h"

enum {
    TRANSPORT_READ_BYTES = 64 << 10,
    TRANSPORT_NAME_CHARS = 256,
};

typedef struct transport {
    SSL_CTX *trust;                         /* NULL without TLS. With it, no connection is ever plain. */
    char server_name[TRANSPORT_NAME_CHARS]; /* if empty, a certificate must be for the address dialled */

    system_socket socket;
    char expected_name[TRANSPORT_NAME_CHARS];
    SSL *tls;
    buffer unsent; /* ready for the socket */
    bool has_heard;
    bool awaits_pong;     /* see transport_open(); the caller clears it */
    const char *end_code; /* once nothing more will come: "network" or "tls" */
    error end_reason;
} transport;

/* `t` starts zeroed but for its socket, and must be freed even on failure. */
bool transport_configure(transport *t, const sough_client_def *def, error *err);
void transport_free(transport *t);

/* Begins to connect. A token that would leave this machine in the clear is held back, with all else, until
 * the daemon has answered a ping. One that needs TLS says goodbye instead. */
bool transport_open(transport *t, const dial_target *target, bool has_token, error *err);
void transport_close(transport *t);

/* Sends what it can, and removes that from `output`. Returns the bytes removed, or -1 on failure. */
ptrdiff_t transport_send(transport *t, buffer *output, error *err);

/* Appends what has come to `input`, which is marked as failed if memory runs out. Returns the bytes taken
 * from the socket, or -1 once the connection has ended, as `end_code` and `end_reason` say. */
ptrdiff_t transport_receive(transport *t, buffer *input);

bool transport_wants_to_write(const transport *t, bool has_output);
