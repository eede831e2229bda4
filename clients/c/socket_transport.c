#include "clients/c/socket_transport.h"

#include <openssl/ssl.h>
#include <stdio.h>
#include <string.h>

#include "clients/c/trust.h"
#include "proto/base/heap.h"
#include "proto/tls/stream.h"

enum {
    READ_BYTES = 64 << 10,
    ENCRYPTED_AT_ONCE_BYTES = 64 << 10,
};

static bool configure(socket_transport *t, const sough_client_def *def, error *err)
{
    const char *name = def->server_name;
    /* OpenSSL would take a leading dot for a wildcard. */
    if (name && (!name[0] || name[0] == '.' || strlen(name) >= sizeof t->server_name))
        return error_set(err, "the server's name is wrong; give one such as forest.example.com, or NULL");
    if (!def->tls && !name && !def->ca_pem)
        return true;
    snprintf(t->server_name, sizeof t->server_name, "%s", name ? name : "");
    t->trust = trust_open(def->ca_pem, err);
    return t->trust != NULL;
}

static bool is_loopback(const char *address)
{
    return strncmp(address, "127.", 4) == 0 || strcmp(address, "::1") == 0 ||
           strcmp(address, "localhost") == 0;
}

static bool begin_handshake(socket_transport *t, const char *address, error *err)
{
    snprintf(t->expected_name, sizeof t->expected_name, "%s", t->server_name[0] ? t->server_name : address);
    t->tls = trust_new_stream(t->trust, t->expected_name, err);
    return t->tls && tls_read(t->tls, &(buffer){0}, &t->unsent, err) == TLS_OPEN;
}

static bool open_socket(transport *base, const dial_target *target, bool has_token, error *err)
{
    socket_transport *t = (socket_transport *)base;
    t->has_heard = false;
    t->base.end_code = NULL;
    t->base.awaits_pong = has_token && !t->trust && !is_loopback(target->address);
    if (t->base.awaits_pong)
        wire_write_bare(&t->unsent, "ping");
    t->socket = system_connect(target->address, target->port, err);
    base->is_open = t->socket != SYSTEM_NO_SOCKET;
    return base->is_open && (!t->trust || begin_handshake(t, target->address, err));
}

static ptrdiff_t send_from(socket_transport *t, buffer *from, error *err)
{
    if (from->failed) {
        error_set(err, "out of memory");
        return -1;
    }
    const ptrdiff_t sent = from->size ? system_send(t->socket, from->data, from->size, err) : 0;
    if (sent > 0)
        buffer_consume(from, (size_t)sent);
    return sent;
}

static void close_socket(transport *base)
{
    socket_transport *t = (socket_transport *)base;
    /* One try, so that the daemon can log the alert that says why its certificate was refused. */
    if (t->tls) {
        tls_close(t->tls, &t->unsent);
        (void)send_from(t, &t->unsent, &(error){0});
    }
    system_close(t->socket);
    t->socket = SYSTEM_NO_SOCKET;
    base->is_open = false;
    SSL_free(t->tls);
    t->tls = NULL;
    buffer_free(&t->unsent);
}

static bool takes_output(const socket_transport *t)
{
    return !t->base.awaits_pong && !t->base.end_code && (!t->tls || SSL_is_init_finished(t->tls));
}

static ptrdiff_t send_some(transport *base, buffer *output, error *err)
{
    socket_transport *t = (socket_transport *)base;
    if (send_from(t, &t->unsent, err) < 0)
        return -1;
    if (t->unsent.size || !takes_output(t) || output->size == 0)
        return 0;
    if (!t->tls)
        return send_from(t, output, err);
    const size_t size = output->size < ENCRYPTED_AT_ONCE_BYTES ? output->size : ENCRYPTED_AT_ONCE_BYTES;
    tls_write(t->tls, (bytes){output->data, size}, &t->unsent);
    buffer_consume(output, size);
    return send_from(t, &t->unsent, err) < 0 ? -1 : (ptrdiff_t)size;
}

/* `records` may lie in the spare room of `input`. */
static void decrypt(socket_transport *t, bytes records, buffer *input)
{
    if (!t->has_heard && !tls_begins_with(records.data[0])) {
        t->base.end_code = "tls";
        error_set(&t->base.end_reason,
                  "the server does not speak TLS; start it with --tls-cert, or connect without TLS");
        return;
    }
    t->has_heard = true;
    input->failed |= !tls_feed(t->tls, records);
    const tls_status status = tls_read(t->tls, input, &t->unsent, &t->base.end_reason);
    if (status == TLS_CLOSED) {
        t->base.end_code = "network";
        error_set(&t->base.end_reason, "the server closed the connection");
    } else if (status == TLS_FAILED) {
        t->base.end_code = "tls";
        trust_explain(t->tls, t->expected_name, &t->base.end_reason);
    }
}

static ptrdiff_t receive_some(transport *base, buffer *input)
{
    socket_transport *t = (socket_transport *)base;
    if (t->base.end_code)
        return -1;
    uint8_t *room = buffer_extend(input, READ_BYTES);
    if (!room)
        return 0;
    const ptrdiff_t count = system_receive(t->socket, room, READ_BYTES, &t->base.end_reason);
    input->size -= READ_BYTES;
    if (count < 0)
        t->base.end_code = "network";
    else if (count > 0 && t->tls)
        decrypt(t, (bytes){room, (size_t)count}, input);
    else
        input->size += (size_t)count;
    return count;
}

static system_socket socket_to_wait_on(const transport *base, bool has_output, bool *wants_to_write)
{
    const socket_transport *t = (const socket_transport *)base;
    *wants_to_write = t->unsent.size > 0 || (has_output && takes_output(t));
    return t->socket;
}

static void destroy(transport *base)
{
    close_socket(base);
    SSL_CTX_free(((socket_transport *)base)->trust);
    memory_free(base);
}

transport *socket_transport_new(const sough_client_def *def, error *err)
{
    static const transport_calls calls = {open_socket,  close_socket,      destroy, send_some,
                                          receive_some, socket_to_wait_on, NULL};
    socket_transport *t = memory_try(sizeof *t);
    if (!t) {
        error_set(err, "out of memory");
        return NULL;
    }
    *t = (socket_transport){{.calls = &calls}, .socket = SYSTEM_NO_SOCKET};
    if (configure(t, def, err))
        return &t->base;
    destroy(&t->base);
    return NULL;
}
