#include "server/access/signed_token.h"

#include <jansson.h>
#include <nettle/base64.h>
#include <nettle/memops.h>
#include <string.h>

/* A back end sets "nbf" to its own present, so a clock that is at all fast would have a fresh token refused.
 * An expiry needs no leeway: a slow clock only shortens the token's life. */
#define CLOCK_LEEWAY_S 60.0

#define LEAST_MILLISECOND_DATE 1e12 /* 2001 in milliseconds, and the year 33658 in seconds */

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
    /* As reals, so that a 64-bit id in some claim of the game's own does not overflow. */
    return json_loadb((const char *)text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL);
}

/* Many libraries write null for a claim that was not set. */
static const json_t *claim_of(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static const char *text_of(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

static bool is_for_sough(const json_t *audience)
{
    for (size_t i = 0; i < json_array_size(audience); i++)
        if (strcmp(text_of(json_array_get(audience, i)), "sough") == 0)
            return true;
    return strcmp(text_of(audience), "sough") == 0;
}

static bool read_time(const json_t *value, const char *key, double *unix_s, error *err)
{
    *unix_s = json_number_value(value);
    if (!json_is_number(value))
        return error_set(err, "the token's \"%s\" must be a number of seconds since 1970, without quotes",
                         key);
    /* Such an expiry would otherwise never come. */
    if (*unix_s >= LEAST_MILLISECOND_DATE && *unix_s < 10 * LEAST_MILLISECOND_DATE)
        return error_set(err, "the token's \"%s\" is in milliseconds; give seconds since 1970", key);
    return true;
}

static bool check_times(const json_t *claims, double now_unix_s, double *expires_unix_s, error *err)
{
    const json_t *start = claim_of(claims, "nbf");
    double starts_unix_s = 0;
    if (!read_time(claim_of(claims, "exp"), "exp", expires_unix_s, err) ||
        (start && !read_time(start, "nbf", &starts_unix_s, err)))
        return false;
    if (starts_unix_s > now_unix_s + CLOCK_LEEWAY_S)
        return error_set(err, "the token is not valid for another %.0f s; check both machines' clocks",
                         starts_unix_s - now_unix_s);
    if (*expires_unix_s <= now_unix_s)
        return error_set(err, "the token expired %.0f s ago; get a new one", now_unix_s - *expires_unix_s);
    return true;
}

static bool read_claims(const json_t *header, const json_t *claims, double now_unix_s, pass *out, error *err)
{
    const char *player = text_of(claim_of(claims, "sub"));
    const json_t *asked_role = claim_of(claims, "role"), *audience = claim_of(claims, "aud");
    const role granted = asked_role ? role_named(text_of(asked_role)) : ROLE_VIEW;
    if (strcmp(text_of(claim_of(header, "alg")), "HS256") != 0 || json_object_get(header, "crit"))
        return error_set(err, "the token's header must have \"alg\": \"HS256\", and no \"crit\"");
    if (!json_is_object(claims))
        return error_set(err, "the token's claims must be a JSON object that has each name once");
    if (!player[0] || strlen(player) >= sizeof out->name)
        return error_set(err, "the token's \"sub\" must be a string of 1 to %zu bytes", sizeof out->name - 1);
    /* A key that leaks from a game's back end must not open the daemon's controls. */
    if (granted == ROLE_NONE || granted == ROLE_ADMIN)
        return error_set(err, "a signed token's \"role\" must be view, touch or interact");
    if (audience && !is_for_sough(audience))
        return error_set(err,
                         "the token is for another service; put \"sough\" in \"aud\", or leave that out");
    double expires_unix_s;
    if (!check_times(claims, now_unix_s, &expires_unix_s, err))
        return false;
    out->role = granted;
    out->expires_unix_s = expires_unix_s;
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
