/* The server's side of the SDK's connection, played by a test in the same thread. */
#pragma once

#include "tests/support/check.h"

#include <netinet/in.h>
#include <sough.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/wire/answer.h"
#include "proto/wire/request.h"
#include "tests/support/stream.h"

enum {
    DOORS = 3
};

typedef struct script {
    int doors[DOORS], door_count, server;
    uint32_t ports[DOORS];
    sough_client *client;
    buffer stream;
    unpacker unpacker;
    uint8_t body[1024];
    pin pins[WIRE_MAX_PINS];
} script;

static inline void open_script_with(script *s, sough_client_def def)
{
    *s = (script){.door_count = DOORS, .server = -1};
    for (int i = 0; i < DOORS; i++) {
        s->doors[i] = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
        struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
        assert_true(bind(s->doors[i], (struct sockaddr *)&address, sizeof address) == 0 &&
                    listen(s->doors[i], 1) == 0);
        assert_int_equal(getsockname(s->doors[i], (struct sockaddr *)&address, &(socklen_t){sizeof address}),
                         0);
        s->ports[i] = ntohs(address.sin_port);
    }
    def.port = s->ports[0];
    def.fallbacks = &(sough_endpoint){"127.0.0.1", s->ports[1]};
    def.fallback_count = 1;
    def.token = "first";
    s->client = sough_connect(&def);
}

static inline void close_script(script *s)
{
    sough_close(s->client);
    for (int i = 0; i < s->door_count; i++)
        close(s->doors[i]);
    close(s->server);
    buffer_free(&s->stream);
    unpacker_free(&s->unpacker);
}

static inline void poll_quietly(script *s)
{
    assert_false(sough_poll(s->client, &(sough_event){.size = sizeof(sough_event)}));
}

static inline void expect_knock(script *s, int door)
{
    if (s->server >= 0)
        close(s->server);
    for (poll_quietly(s); (s->server = accept(s->doors[door], NULL, NULL)) < 0; poll_quietly(s))
        sough_wait(s->client, 0.05);
}

static inline sough_event expect(script *s, sough_event_kind kind)
{
    assert_true(!s->stream.size ||
                write(s->server, s->stream.data, s->stream.size) == (ssize_t)s->stream.size);
    s->stream.size = 0;
    sough_event event = {.size = sizeof event};
    while (!sough_poll(s->client, &event))
        sough_wait(s->client, 60);
    assert_int_equal(event.kind, kind);
    return event;
}

static inline request expect_request(script *s, request_kind kind)
{
    poll_quietly(s);
    uint32_t prefix;
    assert_int_equal(recv(s->server, &prefix, sizeof prefix, MSG_WAITALL), sizeof prefix);
    assert_in_range(ntohl(prefix), 1, sizeof s->body);
    assert_int_equal(recv(s->server, s->body, ntohl(prefix), MSG_WAITALL), ntohl(prefix));
    fields f;
    error err;
    request r = {0};
    assert_true(unpack_message(&s->unpacker, (bytes){s->body, ntohl(prefix)}, &f, &err) &&
                wire_read_request(&f, s->pins, &r));
    assert_int_equal(r.kind, kind);
    return r;
}

static inline void welcome_it(script *s)
{
    wire_write_welcome(&s->stream, &(welcome){.rate_hz = 30, .tile_m = 64, .trees = 2});
    expect(s, SOUGH_EVENT_WELCOME);
}
