/* The certificate and key that the daemon shows over TLS. */
#pragma once

#include <openssl/types.h>

#include "proto/base/error.h"

/* Reads a chain in PEM, with the daemon's own certificate first. `key_path` is NULL if the key is in the same
 * file. Returns NULL on failure. Free the result with SSL_CTX_free(). */
SSL_CTX *certificate_load(const char *path, const char *key_path, error *err);

/* Says when it expires. Returns false if clients would refuse it now because of its dates. */
bool certificate_is_current(const SSL_CTX *certificate, const char *path, error *description);
