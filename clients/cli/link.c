#include "clients/cli/link.h"

#include <stdlib.h>
#include <string.h>

#include "clients/cli/output.h"
#include "proto/base/clock.h"

#define WELCOME_WITHIN_S 15.0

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

sough_client *link_open_with(const host_port *daemon, sough_client_def def)
{
    char address[SOUGH_ADDRESS_CHARS];
    if (!sough_resolve(daemon->host, address)) {
        output_failure("there is no host named %s", daemon->host);
        return NULL;
    }
    def.address = address;
    def.port = daemon->port;
    def.token = getenv("SOUGH_TOKEN");
    def.reconnect = false;
    sough_client *client = sough_connect(&def);
    sough_event event;
    const bool answered = client && wait_for_event(client, clock_now_s() + WELCOME_WITHIN_S, &event);
    if (answered && event.kind == SOUGH_EVENT_WELCOME)
        return client;
    if (answered && strcmp(event.code, "network") != 0)
        output_failure("%s:%u turned us away: %s%s", daemon->host, daemon->port, event.text,
                       strcmp(event.code, "unauthorized") == 0 ? "; put a token in SOUGH_TOKEN" : "");
    else
        output_failure("cannot reach %s:%u: %s; is soughd running there?", daemon->host, daemon->port,
                       answered ? event.text : "no answer");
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
