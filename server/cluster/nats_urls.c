#include "server/cluster/nats_urls.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_PORT "4222"
#define HOST_CHARS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

static bool copy_secret(const char *from, size_t size, bool is_escaped, char out[SERVERS_SECRET_CHARS])
{
    size_t length = 0;
    for (size_t i = 0; i < size; i++) {
        if (length + 1 == SERVERS_SECRET_CHARS)
            return false;
        const bool is_escape = is_escaped && from[i] == '%' && i + 2 < size &&
                               isxdigit((unsigned char)from[i + 1]) && isxdigit((unsigned char)from[i + 2]);
        out[length++] =
            (char)(is_escape ? strtol((char[]){from[i + 1], from[i + 2], '\0'}, NULL, 16) : from[i]);
        i += is_escape ? 2 : 0;
    }
    out[length] = '\0';
    return true;
}

static bool take_login(const char *login, size_t size, bool is_escaped, server_list *out)
{
    const char *colon = memchr(login, ':', size);
    out->has_password = colon;
    return copy_secret(login, colon ? (size_t)(colon - login) : size, is_escaped, out->user) &&
           (!colon || copy_secret(colon + 1, size - (size_t)(colon + 1 - login), is_escaped, out->password));
}

static bool is_host_and_port(const char *at, const char *end)
{
    const size_t bracket = *at == '[';
    const size_t length = strspn(at + bracket, bracket ? "0123456789abcdefABCDEF:." : HOST_CHARS);
    const char *port = at + length + 2 * bracket;
    if (length == 0 || length > 255 || (bracket && at[length + 1] != ']'))
        return false;
    if (port == end)
        return true;
    const size_t digits = *port == ':' ? strspn(port + 1, "0123456789") : 0;
    return digits > 0 && digits <= 5 && port + 1 + digits == end && strtol(port + 1, NULL, 10) <= 65535;
}

/* With a secret about, a piece with no scheme may be the rest of a password that held a comma. */
static bool take_url(const char *at, const char *end, bool needs_scheme, server_list *out)
{
    const bool is_tls = strncmp(at, "tls://", 6) == 0, is_plain = strncmp(at, "nats://", 7) == 0;
    at += is_tls ? 6 : is_plain ? 7 : 0;
    out->secure |= is_tls;
    const char *sign = memrchr(at, '@', (size_t)(end - at));
    if ((needs_scheme && !is_tls && !is_plain) || (sign && !take_login(at, (size_t)(sign - at), true, out)))
        return false;
    at = sign ? sign + 1 : at;
    end -= end > at && end[-1] == '/';
    if (!is_host_and_port(at, end))
        return false;
    snprintf(out->urls[out->count++], sizeof *out->urls, "%s://%.*s", is_tls ? "tls" : "nats",
             (int)(end - at), at);
    return true;
}

bool servers_parse(const char *urls, const char *login, server_list *out, error *err)
{
    *out = (server_list){.count = 0};
    if (login && !take_login(login, strlen(login), false, out))
        return error_set(err, "SOUGH_NATS_LOGIN is too long; give USER:PASSWORD or a token");
    for (const char *at = urls, *end = urls; *end || out->count == 0; at = end + 1) {
        end = at + strcspn(at, ",");
        if (out->count == SERVERS_MOST)
            return error_set(err, "--nats lists over %d servers; a few are enough to find the rest",
                             SERVERS_MOST);
        if (!take_url(at, end, strchr(urls, '@'), out))
            return error_set(
                err,
                "URL %d of --nats is not like nats://[USER:PASSWORD@]HOST[:PORT] or the same with "
                "tls://; in a password, write a comma as %%2C",
                out->count + 1);
    }
    return true;
}

server_address servers_address_of(const char *url)
{
    const char *host = strstr(url, "://") + 3;
    const bool is_bracketed = *host == '[';
    host += is_bracketed;
    const size_t length = strcspn(host, is_bracketed ? "]" : ":");
    const char *colon = strchr(host + length, ':');
    server_address out;
    snprintf(out.host, sizeof out.host, "%.*s", (int)length, host);
    snprintf(out.port, sizeof out.port, "%s", colon ? colon + 1 : DEFAULT_PORT);
    return out;
}
