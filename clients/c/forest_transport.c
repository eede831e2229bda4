#include "clients/c/forest_transport.h"

#include "proto/base/heap.h"

typedef struct forest_transport {
    transport base;
    sough_forest *forest;
    const forest_port *port;
    uint64_t client;
    double last_render_tick; /* for after it has left, when the forest may be gone */
} forest_transport;

static bool open_session(transport *base, const dial_target *target, bool has_token, error *err)
{
    (void)target, (void)has_token, (void)err;
    forest_transport *t = (forest_transport *)base;
    t->client = t->port->join(t->forest);
    return base->is_open = true;
}

static void close_session(transport *base)
{
    forest_transport *t = (forest_transport *)base;
    if (!base->is_open)
        return;
    base->is_open = false;
    t->last_render_tick = t->port->render_tick;
    t->port->leave(t->forest, t->client);
}

static void destroy(transport *base)
{
    close_session(base);
    memory_free(base);
}

static ptrdiff_t send_all(transport *base, buffer *output, error *err)
{
    const forest_transport *t = (const forest_transport *)base;
    const size_t size = output->size;
    if (size > 0 && !t->port->send(t->forest, t->client, (bytes){output->data, size}, err))
        return -1;
    output->size = 0;
    return (ptrdiff_t)size;
}

static ptrdiff_t receive_all(transport *base, buffer *input)
{
    const forest_transport *t = (const forest_transport *)base;
    if (t->port->end_code) {
        base->end_code = t->port->end_code;
        base->end_reason = t->port->end_reason;
        return -1;
    }
    const bytes messages = t->port->receive(t->forest, t->client);
    buffer_append(input, messages.data, messages.size);
    return (ptrdiff_t)messages.size;
}

static system_socket no_socket(const transport *base, bool has_output, bool *wants_to_write)
{
    (void)base, (void)has_output;
    *wants_to_write = false;
    return SYSTEM_NO_SOCKET;
}

static double render_tick(const transport *base)
{
    const forest_transport *t = (const forest_transport *)base;
    return base->is_open ? t->port->render_tick : t->last_render_tick;
}

transport *forest_transport_new(sough_forest *forest, error *err)
{
    static const transport_calls calls = {open_session, close_session, destroy,    send_all,
                                          receive_all,  no_socket,     render_tick};
    if (forest_port_of(forest)->version != FOREST_PORT_VERSION) {
        error_set(err, "libsough and libsough_core are of different versions; link both from one release");
        return NULL;
    }
    forest_transport *t = memory_try(sizeof *t);
    if (!t) {
        error_set(err, "out of memory");
        return NULL;
    }
    *t = (forest_transport){{&calls, .is_in_process = true}, forest, .port = forest_port_of(forest)};
    return &t->base;
}
