#include "proto/tls/stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>

bool tls_begins_with(uint8_t first_byte)
{
    return first_byte == SSL3_RT_HANDSHAKE || first_byte == SSL3_RT_ALERT;
}

const char *tls_take_reason(void)
{
    const unsigned long code = ERR_get_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    ERR_clear_error();
    return reason ? reason : "no reason was given";
}

SSL_CTX *tls_context_new(bool is_server)
{
    SSL_CTX *context = SSL_CTX_new(is_server ? TLS_server_method() : TLS_client_method());
    if (!context)
        return NULL;
    if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION)
        SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    /* Connections last long, so resuming one would save little, and would skip a renewed certificate. */
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    return context;
}

SSL *tls_stream_new(SSL_CTX *context, bool is_server)
{
    SSL *stream = SSL_new(context);
    if (!stream)
        return NULL;
    SSL_set_bio(stream, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    if (!SSL_get_rbio(stream) || !SSL_get_wbio(stream)) {
        SSL_free(stream);
        return NULL;
    }
    (is_server ? SSL_set_accept_state : SSL_set_connect_state)(stream);
    return stream;
}

bool tls_feed(SSL *stream, bytes records)
{
    size_t stored;
    return records.size == 0 || BIO_write_ex(SSL_get_rbio(stream), records.data, records.size, &stored);
}

static void take_records(SSL *stream, buffer *records)
{
    const size_t size = BIO_ctrl_pending(SSL_get_wbio(stream));
    uint8_t *room = size ? buffer_extend(records, size) : NULL;
    if (room)
        BIO_read(SSL_get_wbio(stream), room, (int)size);
}

tls_status tls_read(SSL *stream, buffer *plain, buffer *records, error *err)
{
    uint8_t piece[SSL3_RT_MAX_PLAIN_LENGTH];
    int size;
    /* SSL_get_error() would take an older failure, such as the game's own, for this one. */
    ERR_clear_error();
    while ((size = SSL_read(stream, piece, sizeof piece)) > 0)
        buffer_append(plain, piece, (size_t)size);
    const int outcome = SSL_get_error(stream, size);
    take_records(stream, records);
    if (outcome == SSL_ERROR_WANT_READ)
        return TLS_OPEN;
    if (outcome == SSL_ERROR_ZERO_RETURN)
        return TLS_CLOSED;
    error_set(err, "TLS failed: %s", tls_take_reason());
    return TLS_FAILED;
}

void tls_write(SSL *stream, bytes plain, buffer *records)
{
    /* A record at a time, because OpenSSL's own buffer never shrinks. */
    for (size_t done = 0; done < plain.size && !records->failed; done += SSL3_RT_MAX_PLAIN_LENGTH) {
        const size_t left = plain.size - done;
        const int size = left < SSL3_RT_MAX_PLAIN_LENGTH ? (int)left : SSL3_RT_MAX_PLAIN_LENGTH;
        records->failed = SSL_write(stream, plain.data + done, size) != size;
        take_records(stream, records);
    }
    ERR_clear_error();
}

void tls_close(SSL *stream, buffer *records)
{
    if (SSL_is_init_finished(stream))
        SSL_shutdown(stream);
    ERR_clear_error();
    take_records(stream, records);
}
