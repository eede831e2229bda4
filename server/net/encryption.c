#include "server/net/encryption.h"

#include <openssl/ssl.h>

#include "proto/tls/stream.h"
#include "server/access/certificate.h"

bool encryption_load(net *n, error *err)
{
    const char *path = n->def.certificate_path;
    SSL_CTX *fresh = path ? certificate_load(path, n->def.key_path, err) : NULL;
    if (!fresh)
        return !path;
    SSL_CTX_free(n->certificate);
    n->certificate = fresh;
    error dates;
    const journal_level level = certificate_is_current(fresh, path, &dates) ? JOURNAL_INFO : JOURNAL_ERROR;
    journal_write(n->def.journal, (journal_entry){level, .event = "certificate"}, "%s", dates.text);
    return true;
}

void encryption_reload(net *n)
{
    error err;
    if (encryption_load(n, &err))
        return;
    n->traffic.reloads_failed++;
    journal_write(n->def.journal, (journal_entry){JOURNAL_ERROR, .event = "certificate"},
                  "%s; the old certificate stays in force", err.text);
}

bool encryption_is_missing(const connection *c)
{
    return c->net->certificate && !c->tls && !c->net->def.trusted_network;
}

static void decrypt(connection *c)
{
    buffer plain = {0}, owed = {0};
    error err;
    const tls_status status = tls_read(c->tls, &plain, &owed, &err);
    connection_write_raw(c, owed);
    if (plain.size && !plain.failed && !c->ending && status != TLS_FAILED)
        connection_receive(c, (bytes){plain.data, plain.size});
    if (status == TLS_FAILED)
        connection_note(c, JOURNAL_WARN, "tls", NULL, err.text);
    if (status != TLS_OPEN || plain.failed)
        connection_end(c);
    buffer_free(&plain);
}

void encryption_forget(connection *c)
{
    if (c->awaits_handshake)
        TAILQ_REMOVE(&c->net->handshakes, c, among_handshakes);
    c->awaits_handshake = false;
}

/* A handshake costs milliseconds. One is done in each turn of the loop, so that frames go out between them
 * however many clients arrive at once. */
static void advance_oldest_handshake(uv_idle_t *handshaker)
{
    net *n = handshaker->data;
    connection *c = TAILQ_FIRST(&n->handshakes);
    if (!c) {
        uv_idle_stop(handshaker);
        return;
    }
    encryption_forget(c);
    decrypt(c);
    connection_regulate(c);
}

static void receive_records(connection *c, bytes records)
{
    if (!c->tls || !tls_feed(c->tls, records)) {
        connection_end(c);
    } else if (SSL_is_init_finished(c->tls)) {
        decrypt(c);
    } else if (!c->awaits_handshake) {
        c->awaits_handshake = true;
        TAILQ_INSERT_TAIL(&c->net->handshakes, c, among_handshakes);
        uv_idle_start(&c->net->handshaker, advance_oldest_handshake);
    }
}

void encryption_receive(connection *c, bytes data)
{
    const bool begins_tls = !c->has_spoken && tls_begins_with(data.data[0]);
    c->has_spoken = true;
    if (begins_tls && !c->net->certificate) {
        c->speaks_messages = true;
        connection_drop(c, "protocol",
                        "this daemon has no TLS; start it with --tls-cert, or connect without");
        return;
    }
    if (begins_tls)
        c->tls = tls_stream_new(c->net->certificate, true);
    if (begins_tls || c->tls)
        receive_records(c, data);
    else
        connection_receive(c, data);
}
