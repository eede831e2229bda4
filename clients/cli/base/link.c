#include "clients/cli/base/link.h"

#include <stdlib.h>
#include <string.h>

#include "clients/cli/base/output.h"
#include "proto/base/clock.h"
#include "util/text/text.h"

#define WELCOME_WITHIN_S 15.0
#define TLS_SCHEME "tls://"

enum {
    MAX_CA_MIB = 4
};

static bool wait_for_event(sough_client *client, double deadline_s, sough_event *event)
{
    *event = (sough_event){.size = sizeof *event};
    while (!sough_poll(client, event)) {
        const double left_s = deadline_s - clock_now_s();
        if (left_s <= 0)
            return false;
        sough_wait(client, left_s);
    }
    return true;
}

sough_client *link_open(const host_port *daemon)
{
    return link_open_with(daemon, sough_default_client_def());
}

/* NULL if it is unset or empty. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

bool link_find(const host_port *daemon, link_target *out)
{
    const bool tls = strncasecmp(daemon->host, TLS_SCHEME, strlen(TLS_SCHEME)) == 0;
    *out = (link_target){.daemon.port = daemon->port, .tls = tls};
    const char *host = daemon->host + (tls ? strlen(TLS_SCHEME) : 0);
    host += host[0] == '[';
    memcpy(out->daemon.host, host, strcspn(host, "]"));
    const char *ca_path = tls ? variable("SOUGH_CA") : NULL;
    error err;
    if (strstr(host, "://"))
        error_set(&err, "%s is not an address; write HOST:PORT, or " TLS_SCHEME "HOST:PORT", daemon->host);
    else if (!sough_resolve(out->daemon.host, out->address))
        error_set(&err, "there is no host named %s", out->daemon.host);
    else if (!ca_path || (out->ca_pem = text_load(ca_path, MAX_CA_MIB, &err)))
        return true;
    output_failure("%s", err.text);
    return false;
}

sough_client *link_connect(const link_target *target, sough_client_def def)
{
    def.address = target->address;
    def.port = target->daemon.port;
    def.token = getenv("SOUGH_TOKEN");
    def.tls = target->tls;
    def.ca_pem = target->ca_pem;
    def.server_name = target->tls ? variable("SOUGH_SERVER_NAME") : NULL;
    if (target->tls && !def.server_name && strcmp(target->daemon.host, target->address) != 0)
        def.server_name = target->daemon.host;
    return sough_connect(&def);
}

static void print_failure(const link_target *target, const char *code, const char *text)
{
    const char *host = target->daemon.host;
    const unsigned port = target->daemon.port;
    if (strcmp(code, "network") == 0)
        output_failure("cannot reach %s:%u: %s; is soughd running there?", host, port, text);
    else if (strcmp(code, "tls") == 0)
        output_failure("%s:%u: %s%s", host, port, text,
                       strstr(text, "not trusted") ? " (SOUGH_CA names the CA's file)"
                       : strstr(text, "not for")   ? " (in the address, or in SOUGH_SERVER_NAME)"
                                                   : "");
    else if (strcmp(code, "invalid") == 0)
        output_failure("cannot connect to %s:%u: %s", host, port, text);
    else
        output_failure("%s:%u turned us away: %s%s", host, port, text,
                       strcmp(code, "unauthorized") == 0 ? "; put a token in SOUGH_TOKEN"
                       : strstr(text, "needs TLS")       ? " by writing " TLS_SCHEME "HOST:PORT"
                                                         : "");
}

sough_client *link_open_with(const host_port *daemon, sough_client_def def)
{
    link_target target;
    if (!link_find(daemon, &target))
        return NULL;
    def.reconnect = false;
    sough_client *client = link_connect(&target, def);
    free(target.ca_pem);
    sough_event event;
    const bool answered = client && wait_for_event(client, clock_now_s() + WELCOME_WITHIN_S, &event);
    if (answered && event.kind == SOUGH_EVENT_WELCOME)
        return client;
    print_failure(&target, answered ? event.code : "network", answered ? event.text : "no answer");
    sough_close(client);
    return NULL;
}

link_outcome link_next(sough_client *client, double deadline_s, sough_event *event)
{
    if (!wait_for_event(client, deadline_s, event))
        return LINK_TIMEOUT;
    if (event->kind != SOUGH_EVENT_CLOSED && event->kind != SOUGH_EVENT_REFUSED)
        return LINK_EVENT;
    output_failure("%s: %s", event->kind == SOUGH_EVENT_CLOSED ? "the connection ended" : "refused",
                   event->text);
    return LINK_FAILED;
}
