#include "server/access/keyring.h"

#include <nettle/memops.h>
#include <stdio.h>
#include <string.h>

#include "server/access/signed_token.h"
#include "util/text/text.h"

#define BLANKS " \t\r"

static fingerprint fingerprint_of(bytes secret)
{
    struct sha256_ctx hash;
    fingerprint out;
    sha256_init(&hash);
    if (secret.size)
        sha256_update(&hash, secret.size, secret.data);
    sha256_digest(&hash, sizeof out.bytes, out.bytes);
    return out;
}

/* Digests are compared, and all of them, so neither a secret's length nor its place shows in the time. */
static const credential *find(const keyring *k, const fingerprint *wanted)
{
    size_t place = 0;
    for (size_t i = 0; i < k->count; i++)
        place |= (i + 1) * (size_t)memeql_sec(&k->items[i].secret, wanted, sizeof *wanted);
    return place ? &k->items[place - 1] : NULL;
}

static bool is_plain(const char *secret)
{
    for (; *secret; secret++)
        if (*secret <= ' ' || *secret > '~' || strchr("\"',;", *secret))
            return false;
    return true;
}

static bool read_line(keyring *k, char *line, const char *path, int number, error *err)
{
    char *rest;
    const char *kind = strtok_r(line, BLANKS, &rest);
    if (!kind || kind[0] == '#')
        return true;
    const char *secret = strtok_r(NULL, BLANKS, &rest);
    credential c = {.role = role_named(kind)};
    if (!secret || (c.role == ROLE_NONE && strcasecmp(kind, "sign") != 0))
        return error_at(err, path, number,
                        "write view, touch, interact, admin or sign, a space, and the secret");
    const size_t size = strlen(secret);
    const size_t least = c.role ? KEYRING_LEAST_TOKEN_CHARS : KEYRING_LEAST_KEY_CHARS;
    if (size < least || size > WIRE_MAX_TOKEN_BYTES || !is_plain(secret))
        return error_at(err, path, number,
                        "a secret is %zu to %d ASCII characters, with no quote, comma or semicolon; make one "
                        "with \"openssl rand -hex 32\"",
                        least, WIRE_MAX_TOKEN_BYTES);
    c.secret = fingerprint_of((bytes){(const uint8_t *)secret, size});
    if (find(k, &c.secret))
        return error_at(err, path, number, "this secret is listed twice; give each line its own");
    hmac_sha256_set_key(&c.signer, size, (const uint8_t *)secret);
    const char *name = strtok_r(NULL, BLANKS, &rest), *more = name ? strtok_r(NULL, BLANKS, &rest) : NULL;
    /* A name is logged, so the rest of a secret with spaces in it must not pass for one. */
    if (more && name[0] != '#' && more[0] != '#')
        return error_at(err, path, number,
                        "only a name of one word may follow the secret; put # before the rest");
    snprintf(c.name, sizeof c.name, "%s", name && name[0] != '#' ? name : "");
    LIST_PUSH(*k, c);
    return true;
}

/* Takes `text` over. */
static bool read_text(keyring *k, char *text, const char *path, error *err)
{
    const size_t before = k->count;
    bool read = true;
    int number = 0;
    for (char *cursor = text, *line; read && (line = text_next_line(&cursor));)
        read = read_line(k, line, path, ++number, err);
    free(text);
    return read && (k->count > before ||
                    error_at(err, path, 0, "holds no token; add a line such as \"view SECRET\""));
}

static char *lines_of(const char *variable)
{
    char *text = memory_copy(variable, strlen(variable) + 1, 1);
    for (char *at = text; (at = strchr(at, ';'));)
        *at = '\n';
    return text;
}

bool keyring_load(keyring *out, const char *path, const char *from_environment, error *err)
{
    *out = (keyring){0};
    char *text = path ? text_load(path, KEYRING_MAX_FILE_MIB, err) : NULL;
    if ((!path || (text && read_text(out, text, path, err))) &&
        (!from_environment || read_text(out, lines_of(from_environment), "SOUGH_TOKENS", err)))
        return true;
    free(out->items);
    *out = (keyring){0};
    return false;
}

bool keyring_admit(const keyring *k, bytes token, double now_unix_s, pass *out, error *err)
{
    *out = (pass){.role = k->count ? ROLE_NONE : ROLE_ADMIN, .expires_unix_s = INFINITY};
    if (k->count == 0)
        return true;
    if (token.size == 0)
        return error_set(err, "this daemon needs a token");
    out->source = fingerprint_of(token);
    const credential *listed = find(k, &out->source);
    if (!listed || listed->role == ROLE_NONE)
        return signed_token_verify(k, token, now_unix_s, out, err);
    out->role = listed->role;
    memcpy(out->name, listed->name, sizeof out->name);
    return true;
}

bool keyring_renew(const keyring *k, pass *p)
{
    const credential *listed = find(k, &p->source);
    if (!listed || p->is_signed != (listed->role == ROLE_NONE))
        return false;
    if (!p->is_signed)
        p->role = listed->role;
    return true;
}
