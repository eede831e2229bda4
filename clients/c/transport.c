#include "clients/c/transport.h"

#include <openssl/ssl.h>
#include <stdio.h>
#include <string.h>

#include "clients/c/trust.h"
#include "proto/tls/stream.h"

enum {
    ENCRYPTED_AT_ONCE_BYTES = 64 << 10
};

bool transport_configure(transport *t, const sough_client_def *def, error *err)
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

void transport_free(transport *t)
{
    transport_close(t);
    SSL_CTX_free(t->trust);
}

static bool is_loopback(const char *address)
{
    return strncmp(address, "127.", 4) == 0 || strcmp(address, "::1") == 0 ||
           strcmp(address, "localhost") == 0;
}

static bool begin_handshake(transport *t, const char *address, error *err)
{
    snprintf(t->expected_name, sizeof t->expected_name, "%s", t->server_name[0] ? t->server_name : address);
    t->tls = trust_new_stream(t->trust, t->expected_name, err);
    return t->tls && tls_read(t->tls, &(buffer){0}, &t->unsent, err) == TLS_OPEN;
}

bool transport_open(transport *t, const dial_target *target, bool has_token, error *err)
{
    t->has_heard = false;
    t->end_code = NULL;
    t->awaits_pong = has_token && !t->trust && !is_loopback(target->address);
    if (t->awaits_pong)
        wire_write_bare(&t->unsent, "ping");
    t->socket = system_connect(target->address, target->port, err);
    return t->socket != SYSTEM_NO_SOCKET && (!t->trust || begin_handshake(t, target->address, err));
}

static ptrdiff_t send_from(transport *t, buffer *from, error *err)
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

void transport_close(transport *t)
{
    /* One try, so that the daemon can log the alert that says why its certificate was refused. */
    if (t->tls) {
        tls_close(t->tls, &t->unsent);
        (void)send_from(t, &t->unsent, &(error){0});
    }
    system_close(t->socket);
    t->socket = SYSTEM_NO_SOCKET;
    SSL_free(t->tls);
    t->tls = NULL;
    buffer_free(&t->unsent);
}

static bool takes_output(const transport *t)
{
    return !t->awaits_pong && !t->end_code && (!t->tls || SSL_is_init_finished(t->tls));
}

ptrdiff_t transport_send(transport *t, buffer *output, error *err)
{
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
static void decrypt(transport *t, bytes records, buffer *input)
{
    if (!t->has_heard && !tls_begins_with(records.data[0])) {
        t->end_code = "tls";
        error_set(&t->end_reason,
                  "the server does not speak TLS; start it with --tls-cert, or connect without TLS");
        return;
    }
    t->has_heard = true;
    input->failed |= !tls_feed(t->tls, records);
    const tls_status status = tls_read(t->tls, input, &t->unsent, &t->end_reason);
    if (status == TLS_CLOSED) {
        t->end_code = "network";
        error_set(&t->end_reason, "the server closed the connection");
    } else if (status == TLS_FAILED) {
        t->end_code = "tls";
        trust_explain(t->tls, t->expected_name, &t->end_reason);
    }
}

ptrdiff_t transport_receive(transport *t, buffer *input)
{
    if (t->end_code)
        return -1;
    uint8_t *room = buffer_extend(input, TRANSPORT_READ_BYTES);
    if (!room)
        return 0;
    const ptrdiff_t count = system_receive(t->socket, room, TRANSPORT_READ_BYTES, &t->end_reason);
    input->size -= TRANSPORT_READ_BYTES;
    if (count < 0)
        t->end_code = "network";
    else if (count > 0 && t->tls)
        decrypt(t, (bytes){room, (size_t)count}, input);
    else
        input->size += (size_t)count;
    return count;
}

bool transport_wants_to_write(const transport *t, bool has_output)
{
    return t->unsent.size > 0 || (has_output && takes_output(t));
}
