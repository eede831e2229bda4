/* Which certificates a client accepts, and why it refused one. */
#pragma once

#include <openssl/types.h>

#include "proto/base/error.h"

/* Trusts the certificates in `ca_pem`, or the system's if that is NULL. Returns NULL on failure. Free the
 * result with SSL_CTX_free(). */
SSL_CTX *trust_open(const char *ca_pem, error *err);

/* A stream that completes its handshake only with a certificate for `name`, which may be a numeric address.
 * Returns NULL on failure. */
SSL *trust_new_stream(SSL_CTX *trust, const char *name, error *err);

/* If the stream failed because of the server's certificate, replaces `err` with the cause and its cure. */
void trust_explain(const SSL *stream, const char *name, error *err);
