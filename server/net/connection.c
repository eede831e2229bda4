#include "server/net/connection.h"

#include <inttypes.h>
#include <stdio.h>

#include "proto/base/clock.h"
#include "proto/wire/answer.h"

#define HELLO_WITHIN_S 10.0
#define LINGER_S 5.0
#define LINGER_WHEN_STOPPING_S 0.5

enum {
    CONGESTED_BYTES = 1 << 20,
    MAX_UNSENT_BYTES = 256 << 20,
    LETTERS_PER_MARK = 256,
    MAX_MARKS_OUT = 2,
};

typedef struct pending_write {
    uv_write_t request;
    buffer data;
} pending_write;

static uv_stream_t *stream_of(connection *c)
{
    return (uv_stream_t *)&c->tcp;
}

static bool is_closed(connection *c)
{
    return uv_is_closing((uv_handle_t *)&c->tcp);
}

static size_t unsent_bytes(connection *c)
{
    return uv_stream_get_write_queue_size(stream_of(c));
}

static void on_closed(uv_handle_t *handle)
{
    connection *c = handle->data;
    id_map_remove(&c->net->connections, c->id);
    websocket_free(c->websocket);
    buffer_free(&c->input);
    free(c);
}

static void set_congested(connection *c, bool congested)
{
    net *n = c->net;
    if (congested == c->congested)
        return;
    c->congested = congested;
    n->congested_connections = congested ? n->congested_connections + 1 : n->congested_connections - 1;
    if (n->def.stepped)
        mail_set_congested(n->def.mail, n->congested_connections > 0);
}

static void leave(connection *c)
{
    if (c->joined) {
        c->net->counts.connections--;
        mail_post_letter(c->net->def.mail, (letter){.kind = LETTER_LEAVE, .connection = c->id}, true);
    }
    c->joined = false;
    c->ending = true;
    set_congested(c, false);
}

static void close_now(connection *c)
{
    leave(c);
    if (!is_closed(c))
        uv_close((uv_handle_t *)&c->tcp, on_closed);
}

static void lend_room(uv_handle_t *handle, size_t wanted, uv_buf_t *room)
{
    (void)wanted;
    net *n = ((connection *)handle->data)->net;
    *room = uv_buf_init(n->read_room, sizeof n->read_room);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *room)
{
    connection *c = stream->data;
    if (size < 0)
        close_now(c);
    else if (size > 0 && !c->ending)
        connection_receive(c, (bytes){(const uint8_t *)room->base, (size_t)size});
}

/* A client that is behind on its answers, or ahead of the tick thread, waits in its own kernel buffers. One
 * that is ending is still read, because closing with bytes unread would reset it before it saw why. */
static void regulate(connection *c)
{
    if (is_closed(c))
        return;
    set_congested(c, c->joined && unsent_bytes(c) > CONGESTED_BYTES);
    const bool wanted = c->ending || (unsent_bytes(c) <= CONGESTED_BYTES && c->marks_out < MAX_MARKS_OUT);
    if (wanted == c->reading)
        return;
    c->reading = wanted;
    if ((wanted ? uv_read_start(stream_of(c), lend_room, on_read) : uv_read_stop(stream_of(c))) != 0)
        close_now(c);
}

void connection_accept(net *n)
{
    connection *c = NEW(connection, 1);
    *c = (connection){.net = n, .id = ++n->last_id, .progress_s = clock_now_s()};
    c->deadline_s = c->progress_s + HELLO_WITHIN_S;
    uv_tcp_init(&n->loop, &c->tcp);
    c->tcp.data = c;
    if (uv_accept((uv_stream_t *)&n->listener, stream_of(c)) != 0 || !id_map_put(&n->connections, c->id, c)) {
        close_now(c);
        return;
    }
    uv_tcp_nodelay(&c->tcp, 1);
    uv_tcp_keepalive(&c->tcp, 1, 60);
    regulate(c);
}

static void on_written(uv_write_t *finished, int status)
{
    pending_write *pending = (pending_write *)finished;
    connection *c = finished->handle->data;
    if (status == 0) {
        c->net->counts.bytes_sent += pending->data.size;
        regulate(c);
    } else {
        close_now(c);
    }
    buffer_free(&pending->data);
    free(pending);
}

void connection_write(connection *c, buffer data)
{
    if (data.failed || data.size > INT32_MAX)
        close_now(c);
    if (c->ending || data.size == 0) {
        buffer_free(&data);
        return;
    }
    pending_write *pending = NEW(pending_write, 1);
    pending->data = data;
    const uv_buf_t piece = uv_buf_init((char *)data.data, (unsigned)data.size);
    if (uv_write(&pending->request, stream_of(c), &piece, 1, on_written) != 0) {
        buffer_free(&pending->data);
        free(pending);
        close_now(c);
    }
    c->bytes_queued += piece.len;
    regulate(c);
}

static void write_messages(connection *c, buffer messages)
{
    if (!c->websocket || messages.failed) {
        connection_write(c, messages);
        return;
    }
    buffer frames = {0};
    websocket_wrap(c->websocket, (bytes){messages.data, messages.size}, &frames);
    buffer_free(&messages);
    connection_write(c, frames);
}

void connection_send(connection *c, buffer messages)
{
    if (unsent_bytes(c) > MAX_UNSENT_BYTES)
        connection_drop(c, "stalled", "over 256 MiB are waiting to be read");
    write_messages(c, messages);
}

void connection_post(connection *c, letter l, bool urgent)
{
    l.connection = c->id;
    mail_post_letter(c->net->def.mail, l, urgent);
    if (++c->letters_since_mark < LETTERS_PER_MARK)
        return;
    c->letters_since_mark = 0;
    c->marks_out++;
    mail_post_letter(c->net->def.mail, (letter){.kind = LETTER_MARK, .connection = c->id}, true);
    regulate(c);
}

void connection_mark_returned(connection *c)
{
    c->marks_out--;
    regulate(c);
}

static void on_shut_down(uv_shutdown_t *finished, int status)
{
    if (status != 0)
        close_now(finished->handle->data);
}

void connection_end(connection *c)
{
    if (c->ending)
        return;
    leave(c);
    c->deadline_s = clock_now_s() + LINGER_S;
    if (uv_shutdown(&c->shutdown, stream_of(c), on_shut_down) != 0)
        close_now(c);
    regulate(c);
}

void connection_dismiss(connection *c, const char *code, const char *message)
{
    if (c->speaks_messages && !c->ending) {
        buffer goodbye = {0}, closing = {0};
        wire_write_goodbye(&goodbye, code, message);
        write_messages(c, goodbye);
        if (c->websocket)
            websocket_close(c->websocket, &closing);
        connection_write(c, closing);
    }
    connection_end(c);
    if (c->net->stopping)
        c->deadline_s = clock_now_s() + LINGER_WHEN_STOPPING_S;
}

void connection_drop(connection *c, const char *code, const char *message)
{
    if (c->ending)
        return;
    c->net->counts.clients_dropped++;
    fprintf(stderr, "soughd: dropped client %" PRIu64 " (%s): %s\n", c->id, code, message);
    connection_dismiss(c, code, message);
}

void connection_check_deadlines(connection *c, double now_s)
{
    const uint64_t written = c->bytes_queued - unsent_bytes(c);
    const bool moving = written != c->bytes_written;
    if (moving || unsent_bytes(c) == 0)
        c->progress_s = now_s;
    c->bytes_written = written;

    if (c->ending) {
        /* A large file on a slow link is given time for as long as it keeps moving. */
        if (moving && !c->net->stopping)
            c->deadline_s = now_s + LINGER_S;
        if (now_s > c->deadline_s)
            close_now(c);
    } else if (now_s - c->progress_s > c->net->def.stall_s) {
        error why;
        error_set(&why, "nothing was read for %g s", c->net->def.stall_s);
        connection_drop(c, "stalled", why.text);
    } else if (!c->joined && now_s > c->deadline_s) {
        /* Browsers open spare connections and never use them, which is no fault. */
        (c->speaks_messages ? connection_drop : connection_dismiss)(c, "timeout", "no hello came in 10 s");
    }
}
