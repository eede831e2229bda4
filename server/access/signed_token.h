/* A player's token: a JSON Web Token (RFC 7519) signed with HS256, which any back end has a library for. */
#pragma once

#include "server/access/keyring.h"

/* Tries every signing key. Nothing in the token is parsed until one of them has vouched for it. */
bool signed_token_verify(const keyring *k, bytes token, double now_unix_s, pass *out, error *err);
