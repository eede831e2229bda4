#include "clients/c/local_transport.h"

#include <math.h>

#include "clients/c/local_port.h"
#include "clients/c/socket_transport.h"
#include "proto/base/heap.h"

enum {
    MOST_UNSENT_BYTES = 1 << 20, /* past this, requests wait with the client, which then refuses more */
    /* Twenty bytes from a daemon can stand for a whole frame. So they go to the core in small pieces, and the
     * rest wait while the client has this much to read. */
    PIECE_BYTES = 128,
    ENOUGH_UNREAD_BYTES = 64 << 10,
};

typedef struct local_transport {
    transport base;
    transport *socket;
    const sough_local_sway *core;
    local_state *state;
    buffer unsent, arrived, unread;
    size_t passed_bytes;    /* of `arrived` */
    size_t uncounted_bytes; /* that the socket gave for those that still wait */
    bool has_just_delivered;
} local_transport;

static void exchange(local_transport *t, local_exchange x)
{
    t->core->exchange(t->state, &x);
    buffer_append(&t->unsent, x.to_daemon.data, x.to_daemon.size);
    buffer_append(&t->unread, x.to_client.data, x.to_client.size);
    t->base.due_s = t->passed_bytes < t->arrived.size ? system_now_s() : x.due_s;
    if (x.end_code && !t->base.end_code) {
        t->base.end_code = x.end_code;
        t->base.end_reason = x.end_reason;
    }
}

static bool open_connection(transport *base, const dial_target *target, bool has_token, error *err)
{
    transport *socket = ((local_transport *)base)->socket;
    const bool is_opened = socket->calls->open(socket, target, has_token, err);
    *base = (transport){base->calls, .is_open = socket->is_open, socket->awaits_pong};
    return is_opened;
}

static void close_connection(transport *base)
{
    local_transport *t = (local_transport *)base;
    t->socket->calls->close(t->socket);
    base->is_open = false;
    buffer_free(&t->unsent);
    buffer_free(&t->arrived);
    buffer_free(&t->unread);
    t->passed_bytes = t->uncounted_bytes = 0;
}

static void destroy(transport *base)
{
    local_transport *t = (local_transport *)base;
    close_connection(base);
    t->socket->calls->destroy(t->socket);
    if (t->state)
        t->core->close(t->state);
    memory_free(t);
}

static ptrdiff_t send_some(transport *base, buffer *output, error *err)
{
    local_transport *t = (local_transport *)base;
    if (output->size > 0 && t->unsent.size < MOST_UNSENT_BYTES && !base->end_code) {
        exchange(t, (local_exchange){.from_client = {output->data, output->size}});
        output->size = 0;
    }
    t->socket->awaits_pong = base->awaits_pong;
    return t->socket->calls->send(t->socket, &t->unsent, err);
}

/* Returns how many of the socket's bytes that accounts for, so that a backlog does not pass for silence. */
static size_t pass_some_to_core(local_transport *t)
{
    const size_t before = t->passed_bytes;
    size_t left = t->arrived.size - before;
    do {
        const bytes piece = {left ? t->arrived.data + t->passed_bytes : NULL,
                             left < PIECE_BYTES ? left : PIECE_BYTES};
        t->passed_bytes += piece.size;
        left -= piece.size;
        /* Ticks that take longer than their period would otherwise never let a game's polling end. */
        exchange(t, (local_exchange){.from_daemon = piece, .may_tick = left == 0 && !t->has_just_delivered});
    } while (left > 0 && t->unread.size < ENOUGH_UNREAD_BYTES && !t->base.end_code);
    const size_t passed = t->passed_bytes - before;
    const size_t counted = left > 0 && passed < t->uncounted_bytes ? passed : t->uncounted_bytes;
    t->uncounted_bytes -= counted;
    return counted;
}

static ptrdiff_t receive_some(transport *base, buffer *input)
{
    local_transport *t = (local_transport *)base;
    ptrdiff_t count = base->end_code ? -1 : 0;
    if (count == 0 && t->passed_bytes == t->arrived.size) {
        t->arrived.size = t->passed_bytes = 0;
        count = t->socket->calls->receive(t->socket, &t->arrived);
    }
    if (count >= 0) {
        t->uncounted_bytes += (size_t)count;
        count = (ptrdiff_t)pass_some_to_core(t);
    }
    input->failed |= t->arrived.failed || t->unread.failed;
    buffer_append(input, t->unread.data, t->unread.size);
    t->has_just_delivered = t->unread.size > 0;
    t->unread.size = 0;
    if (count < 0 && !base->end_code) {
        base->end_code = t->socket->end_code;
        base->end_reason = t->socket->end_reason;
    }
    /* What came before the end is read first. */
    return base->end_code && !t->has_just_delivered ? -1 : count > 0 ? count : 0;
}

static system_socket socket_to_wait_on(const transport *base, bool has_output, bool *wants_to_write)
{
    const local_transport *t = (const local_transport *)base;
    return t->socket->calls->socket(t->socket, has_output || t->unsent.size > 0, wants_to_write);
}

static double now_s(void *unused)
{
    (void)unused;
    return system_now_s();
}

transport *local_transport_new(const sough_client_def *def, error *err)
{
    static const transport_calls calls = {open_connection, close_connection,  destroy, send_some,
                                          receive_some,    socket_to_wait_on, NULL};
    if (def->local_sway->version != LOCAL_PORT_VERSION) {
        error_set(err, "libsough and libsough_core are of different versions; link both from one release");
        return NULL;
    }
    transport *socket = socket_transport_new(def, err);
    local_transport *t = socket ? memory_try(sizeof *t) : NULL;
    if (socket && !t) {
        error_set(err, "out of memory");
        socket->calls->destroy(socket);
    }
    if (!t)
        return NULL;
    *t = (local_transport){
        {.calls = &calls}, socket, def->local_sway, .state = def->local_sway->open(def, now_s, err)};
    if (t->state)
        return &t->base;
    destroy(&t->base);
    return NULL;
}
