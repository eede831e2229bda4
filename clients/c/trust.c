#include "clients/c/trust.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <stdlib.h>

#include "clients/c/system.h"
#include "proto/tls/stream.h"

static bool add_given_roots(SSL_CTX *trust, const char *ca_pem, error *err)
{
    BIO *text = BIO_new_mem_buf(ca_pem, -1);
    STACK_OF(X509_INFO) *items = text ? PEM_X509_INFO_read_bio(text, NULL, NULL, "") : NULL;
    X509_STORE *store = SSL_CTX_get_cert_store(trust);
    int added = 0;
    for (int i = 0; i < sk_X509_INFO_num(items); i++) {
        X509 *certificate = sk_X509_INFO_value(items, i)->x509;
        added += certificate && X509_STORE_add_cert(store, certificate);
    }
    sk_X509_INFO_pop_free(items, X509_INFO_free);
    BIO_free(text);
    /* So that an intermediate, or the daemon's own certificate, serves as well as a root. */
    X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
    return added > 0 || error_set(err, "the CA is not certificates in PEM; give whole blocks of text that "
                                       "begin \"-----BEGIN CERTIFICATE-----\"");
}

/* A store that is missing adds nothing, and every certificate is then refused as untrusted. */
static void add_system_roots(SSL_CTX *trust)
{
    const char *store = system_root_store();
    if (store)
        SSL_CTX_load_verify_store(trust, store);
    /* Parsing the whole bundle would stop a game for several frames. From a folder OpenSSL reads only the
     * root that a handshake needs. */
    const char *folder = getenv(X509_get_default_cert_dir_env());
    SSL_CTX_set_default_verify_dir(trust);
    if (getenv(X509_get_default_cert_file_env()) ||
        !system_has_hashed_roots(folder ? folder : X509_get_default_cert_dir()))
        SSL_CTX_set_default_verify_file(trust);
}

SSL_CTX *trust_open(const char *ca_pem, error *err)
{
    SSL_CTX *trust = tls_context_new(false);
    if (!trust) {
        error_set(err, "cannot start OpenSSL: %s", tls_take_reason());
        return NULL;
    }
    SSL_CTX_set_verify(trust, SSL_VERIFY_PEER, NULL);
    if (!ca_pem) {
        add_system_roots(trust);
    } else if (!add_given_roots(trust, ca_pem, err)) {
        SSL_CTX_free(trust);
        trust = NULL;
    }
    ERR_clear_error();
    return trust;
}

SSL *trust_new_stream(SSL_CTX *trust, const char *name, error *err)
{
    SSL *stream = tls_stream_new(trust, false);
    if (stream) {
        SSL_set_hostflags(stream, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
        if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(stream), name) ||
            (X509_VERIFY_PARAM_set1_host(SSL_get0_param(stream), name, 0) &&
             SSL_set_tlsext_host_name(stream, name)))
            return stream;
    }
    error_set(err, "cannot begin TLS with %s: %s", name, tls_take_reason());
    SSL_free(stream);
    return NULL;
}

void trust_explain(const SSL *stream, const char *name, error *err)
{
    const long result = SSL_get_verify_result(stream);
    if (result == X509_V_ERR_HOSTNAME_MISMATCH || result == X509_V_ERR_IP_ADDRESS_MISMATCH)
        error_set(err, "the server's certificate is not for %s; use a name that it lists", name);
    else if (result == X509_V_ERR_CERT_HAS_EXPIRED)
        error_set(err, "the certificate of %s has expired; renew it, or check this machine's clock", name);
    else if (result == X509_V_ERR_CERT_NOT_YET_VALID)
        error_set(err, "the certificate of %s is not valid yet; check this machine's clock", name);
    else if (result != X509_V_OK)
        error_set(err,
                  "the certificate of %s is not trusted (%s); give the client the CA that signed it, and the "
                  "daemon its whole chain",
                  name, X509_verify_cert_error_string(result));
}
