/* The value of --nats, with its secret taken out, so that nothing that is shown or logged can hold it. */
#pragma once

#include "proto/base/error.h"

enum {
    SERVERS_MOST = 16,
    SERVERS_URL_CHARS = 288,
    SERVERS_SECRET_CHARS = 1024,
};

typedef struct server_list {
    char urls[SERVERS_MOST][SERVERS_URL_CHARS];
    int count;
    bool secure;
    char user[SERVERS_SECRET_CHARS]; /* or a token, if there is no password */
    char password[SERVERS_SECRET_CHARS];
    bool has_password;
} server_list;

/* `urls` has commas between them. `login`, which may be NULL, is USER:PASSWORD or a token, for when they hold
 * neither. An error repeats no part of either. */
bool servers_parse(const char *urls, const char *login, server_list *out, error *err);

typedef struct server_address {
    char host[256], port[6];
} server_address;

/* `url` is one of a server_list's. */
server_address servers_address_of(const char *url);
