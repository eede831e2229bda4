/* A transport over TCP or TLS. A token that would leave this machine in the clear is held back, with all
 * else, until the daemon has answered a ping. One that needs TLS says goodbye instead. */
#pragma once

#include <openssl/types.h>

#include "clients/c/transport.h"

enum {
    TRANSPORT_NAME_CHARS = 256
};

typedef struct socket_transport {
    transport base;
    SSL_CTX *trust;                         /* NULL without TLS. With it, no connection is ever plain. */
    char server_name[TRANSPORT_NAME_CHARS]; /* if empty, a certificate must be for the address dialled */

    system_socket socket;
    char expected_name[TRANSPORT_NAME_CHARS];
    SSL *tls;
    buffer unsent; /* ready for the socket */
    bool has_heard;
} socket_transport;

/* NULL on failure. */
transport *socket_transport_new(const sough_client_def *def, error *err);
