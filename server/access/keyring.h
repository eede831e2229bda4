/* The tokens that a daemon accepts, and the keys that sign its players' tokens. docs/security.md has the
 * format. No message from here ever quotes a secret. */
#pragma once

#include <nettle/hmac.h>

#include "proto/base/memory.h"
#include "server/access/role.h"

enum {
    KEYRING_LEAST_TOKEN_CHARS = 16,
    KEYRING_LEAST_KEY_CHARS = 32,
    KEYRING_MAX_FILE_MIB = 1,
    HOLDER_NAME_BYTES = 64,
};

typedef struct fingerprint {
    uint8_t bytes[SHA256_DIGEST_SIZE];
} fingerprint;

typedef struct credential {
    fingerprint secret;
    role role; /* ROLE_NONE for a signing key, which is no token itself */
    struct hmac_sha256_ctx signer;
    char name[HOLDER_NAME_BYTES];
} credential;

/* An empty one lets everybody in as admin. */
typedef LIST(credential) keyring;

/* What a token was found to be worth. */
typedef struct pass {
    role role;
    bool is_signed;
    fingerprint source; /* of the token, or of the key that signed it */
    double expires_unix_s;
    char name[HOLDER_NAME_BYTES]; /* the player, or the token's label */
} pass;

/* Reads the file and the text of SOUGH_TOKENS. Either may be NULL, but one that is given must hold something.
 * On success the caller frees `out->items`. */
bool keyring_load(keyring *out, const char *path, const char *from_environment, error *err);

/* Takes the same time whichever token, if any, matches. */
bool keyring_admit(const keyring *k, bytes token, double now_unix_s, pass *out, error *err);

/* Whether a pass from an earlier keyring still stands. Updates its role. */
bool keyring_renew(const keyring *k, pass *p);
