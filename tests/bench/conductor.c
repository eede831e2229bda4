#include "tests/bench/conductor.h"

#include <stdlib.h>
#include <string.h>

#include "proto/base/clock.h"

static void note_breaks(conductor *c, const sough_event *event)
{
    const sough_happening *all = event->data;
    for (size_t i = 0; c->broken && i < event->data_size / sizeof *all; i++)
        if (all[i].kind == SOUGH_BROKE && all[i].tree < c->tree_count) {
            c->broken_count += !c->broken[all[i].tree];
            c->broken[all[i].tree] = 1;
        }
}

/* Returns false if there was none. */
static bool next_event(conductor *c, sough_event *event)
{
    *event = (sough_event){.size = sizeof *event};
    if (!sough_poll(c->client, event)) {
        sough_wait(c->client, 0.01);
        return false;
    }
    if (event->kind == SOUGH_EVENT_CLOSED) {
        fprintf(stderr, "bench: %s\n", event->text);
        daemon_stop(c->daemon);
        exit(1);
    }
    if (event->kind == SOUGH_EVENT_HAPPENINGS)
        note_breaks(c, event);
    return true;
}

conductor conductor_join(const daemon_run *d)
{
    sough_client_def def = sough_default_client_def();
    def.address = "127.0.0.1";
    def.port = (uint16_t)strtol(strrchr(d->address, ':') + 1, NULL, 10);
    def.reconnect = false;
    conductor c = {.daemon = d, .client = sough_connect(&def)};
    sough_event event;
    while (!next_event(&c, &event) || event.kind != SOUGH_EVENT_WELCOME)
        continue;
    return c;
}

void conductor_edit(conductor *c, sough_edit_def edit)
{
    uint64_t request;
    c->edits += sough_edit(c->client, &edit, &request) == SOUGH_OK;
}

json_t *conductor_await(conductor *c, uint64_t request)
{
    sough_event event;
    while (!next_event(c, &event) || event.request != request)
        continue;
    if (event.kind == SOUGH_EVENT_REFUSED)
        fprintf(stderr, "bench: %s\n", event.text);
    return json_loads(event.text, 0, NULL);
}

json_t *conductor_listen(conductor *c, double seconds)
{
    sough_event event;
    for (const double end_s = clock_now_s() + seconds; clock_now_s() < end_s;)
        next_event(c, &event);
    uint64_t request = 0;
    sough_request_stats(c->client, &request);
    return conductor_await(c, request);
}
