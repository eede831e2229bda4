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

bool origin_admits_host(const origin_policy *p, bytes host)
{
    char text[MAX_HEADER_CHARS];
    if (!host.data)
        return true;
    if (!to_text(host, text))
        return false;
    /* A numeric address cannot be rebound. */
    const bool bracketed = text[0] == '[';
    text[strcspn(text, bracketed ? "]" : ":")] = '\0';
    struct in6_addr address;
    return inet_pton(bracketed ? AF_INET6 : AF_INET, text + bracketed, &address) == 1 ||
           strcasecmp(text, "localhost") == 0 || is_listed(p->hosts, text);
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
