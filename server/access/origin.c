#include "server/access/origin.h"

#include <arpa/inet.h>
#include <string.h>

enum {
    MAX_HEADER_CHARS = 300
};

static bool to_text(bytes header, char text[MAX_HEADER_CHARS])
{
    if (header.size >= MAX_HEADER_CHARS || memchr(header.data, 0, header.size))
        return false;
    memcpy(text, header.data, header.size);
    text[header.size] = '\0';
    return true;
}

static bool is_listed(const char *list, const char *word)
{
    while (list && *(list += strspn(list, ", "))) {
        const size_t length = strcspn(list, ", ");
        /* An origin copied from the address bar ends in a slash. */
        const size_t compared = length - (list[length - 1] == '/');
        if ((length == 1 && *list == '*') ||
            (strlen(word) == compared && strncasecmp(list, word, compared) == 0))
            return true;
        list += length;
    }
    return false;
}

typedef enum host_kind {
    HOST_FAULTY,
    HOST_LOOPBACK,
    HOST_NUMERIC,
    HOST_NAMED,
} host_kind;

/* Leaves the host, without its port, in `text`. */
static host_kind read_host(bytes host, char text[MAX_HEADER_CHARS])
{
    if (!host.data)
        return HOST_LOOPBACK;
    if (!to_text(host, text))
        return HOST_FAULTY;
    const bool bracketed = text[0] == '[';
    text[strcspn(text, bracketed ? "]" : ":")] = '\0';
    struct in6_addr address;
    if (inet_pton(bracketed ? AF_INET6 : AF_INET, text + bracketed, &address) != 1)
        return strcasecmp(text, "localhost") == 0 ? HOST_LOOPBACK : HOST_NAMED;
    const bool is_loopback =
        bracketed ? IN6_IS_ADDR_LOOPBACK(&address) : address.s6_addr[0] == IN_LOOPBACKNET;
    return is_loopback ? HOST_LOOPBACK : HOST_NUMERIC;
}

bool origin_admits_host(const origin_policy *p, bytes host)
{
    char text[MAX_HEADER_CHARS];
    const host_kind kind = read_host(host, text);
    /* A numeric address cannot be rebound. */
    return kind == HOST_NAMED ? is_listed(p->hosts, text) : kind != HOST_FAULTY;
}

bool origin_is_local(const origin_policy *p, bytes host)
{
    char text[MAX_HEADER_CHARS];
    return !p->hosts && read_host(host, text) == HOST_LOOPBACK;
}

bool origin_admits_page(const origin_policy *p, bytes origin, bytes host)
{
    char page[MAX_HEADER_CHARS], own[MAX_HEADER_CHARS];
    if (!origin.data)
        return true;
    if (!to_text(origin, page))
        return false;
    const char *scheme_end = strstr(page, "://");
    return is_listed(p->origins, page) ||
           (scheme_end && host.data && to_text(host, own) && strcasecmp(scheme_end + 3, own) == 0);
}
