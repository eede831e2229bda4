#include "server/access/signed_token.h"

#include <jansson.h>
#include <nettle/base64.h>
#include <nettle/memops.h>
#include <string.h>

enum {
    SIGNATURE_CHARS = 43 /* 256 bits in base64url, without padding */
};

static const credential *find_signer(const keyring *k, bytes signed_part, const uint8_t *signature)
{
    const credential *signer = NULL;
    for (size_t i = 0; i < k->count; i++) {
        if (k->items[i].role != ROLE_NONE)
            continue;
        struct hmac_sha256_ctx hmac = k->items[i].signer;
        uint8_t digest[SHA256_DIGEST_SIZE];
        hmac_sha256_update(&hmac, signed_part.size, signed_part.data);
        hmac_sha256_digest(&hmac, sizeof digest, digest);
        struct base64_encode_ctx base64;
        char expected[BASE64_ENCODE_LENGTH(sizeof digest) + BASE64_ENCODE_FINAL_LENGTH];
        base64url_encode_init(&base64);
        base64_encode_final(&base64,
                            expected + base64_encode_update(&base64, expected, sizeof digest, digest));
        if (memeql_sec(expected, signature, SIGNATURE_CHARS))
            signer = &k->items[i];
    }
    return signer;
}

static json_t *decode(const uint8_t *start, const uint8_t *end)
{
    struct base64_decode_ctx base64;
    uint8_t text[BASE64_DECODE_LENGTH(WIRE_MAX_TOKEN_BYTES)];
    size_t size;
    base64url_decode_init(&base64);
    if (!base64_decode_update(&base64, &size, text, (size_t)(end - start), (const char *)start))
        return NULL;
    return json_loadb((const char *)text, size, JSON_REJECT_DUPLICATES, NULL);
}

static const char *text_of(const json_t *object, const char *key, const char *otherwise)
{
    const json_t *value = json_object_get(object, key);
    return !value ? otherwise : json_is_string(value) ? json_string_value(value) : "";
}

static bool read_claims(const json_t *header, const json_t *claims, double now_unix_s, pass *out, error *err)
{
    const char *player = text_of(claims, "sub", "");
    const json_t *expiry = json_object_get(claims, "exp");
    const role granted = role_named(text_of(claims, "role", "view"));
    if (strcmp(text_of(header, "alg", ""), "HS256") != 0 || json_object_get(header, "crit"))
        return error_set(err, "the token's header must have \"alg\": \"HS256\", and no \"crit\"");
    if (!player[0] || strlen(player) >= sizeof out->name || !json_is_number(expiry))
        return error_set(err, "a signed token needs \"exp\", and a \"sub\" of 1 to %zu bytes",
                         sizeof out->name - 1);
    /* A key that leaks from a game's back end must not open the daemon's controls. */
    if (granted != ROLE_VIEW && granted != ROLE_INTERACT)
        return error_set(err, "a signed token's \"role\" must be view or interact");
    if (strcmp(text_of(claims, "aud", "sough"), "sough") != 0)
        return error_set(err, "the token is for another service; set \"aud\" to \"sough\", or leave it out");
    if (json_number_value(json_object_get(claims, "nbf")) > now_unix_s)
        return error_set(err, "the token is not valid yet; check both machines' clocks");
    if (json_number_value(expiry) <= now_unix_s)
        return error_set(err, "the token has expired; get a new one");
    out->role = granted;
    out->expires_unix_s = json_number_value(expiry);
    memcpy(out->name, player, strlen(player) + 1);
    return true;
}

bool signed_token_verify(const keyring *k, bytes token, double now_unix_s, pass *out, error *err)
{
    const bool fits = token.size > SIGNATURE_CHARS && token.size <= WIRE_MAX_TOKEN_BYTES;
    const bytes signed_part = {token.data, fits ? token.size - SIGNATURE_CHARS - 1 : 0};
    const uint8_t *end = token.data + signed_part.size, *dot = memchr(token.data, '.', signed_part.size);
    const credential *signer = dot && *end == '.' ? find_signer(k, signed_part, end + 1) : NULL;
    if (!signer)
        return error_set(err, "the token is not one that this daemon knows");
    out->is_signed = true;
    out->source = signer->secret;
    json_t *header = decode(token.data, dot), *claims = decode(dot + 1, end);
    const bool valid = read_claims(header, claims, now_unix_s, out, err);
    json_decref(header);
    json_decref(claims);
    return valid;
}
