#include "server/access/certificate.h"

#include <openssl/ssl.h>
#include <time.h>

#include "proto/tls/stream.h"

static bool read_files(SSL_CTX *context, const char *path, const char *key_path, error *err)
{
    /* With no password to try, OpenSSL would wait for one at the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
    /* The key comes first, so that one that does not match is dropped, and is found missing below. */
    const char *key_file = key_path ? key_path : path;
    const bool has_key = SSL_CTX_use_PrivateKey_file(context, key_file, SSL_FILETYPE_PEM) == 1;
    const char *key_reason = tls_take_reason();
    if (SSL_CTX_use_certificate_chain_file(context, path) != 1)
        return error_at(err, path, 0, "cannot use it as a certificate (%s); give --tls-cert a PEM file",
                        tls_take_reason());
    if (!has_key)
        return error_at(err, key_file, 0,
                        "cannot read a private key from it (%s); give --tls-key a PEM file with no password",
                        key_reason);
    if (SSL_CTX_check_private_key(context) == 1)
        return true;
    (void)tls_take_reason();
    return error_at(
        err, key_file, 0,
        "this key is not that of the first certificate in %s; give the pair that was made together", path);
}

SSL_CTX *certificate_load(const char *path, const char *key_path, error *err)
{
    SSL_CTX *context = tls_context_new(true);
    if (context ? read_files(context, path, key_path, err)
                : error_set(err, "cannot start OpenSSL: %s", tls_take_reason()))
        return context;
    SSL_CTX_free(context);
    return NULL;
}

bool certificate_is_current(const SSL_CTX *certificate, const char *path, error *description)
{
    const X509 *own = SSL_CTX_get0_certificate(certificate);
    const bool is_early = X509_cmp_current_time(X509_get0_notBefore(own)) > 0;
    struct tm date = {0};
    char text[32];
    ASN1_TIME_to_tm(is_early ? X509_get0_notBefore(own) : X509_get0_notAfter(own), &date);
    strftime(text, sizeof text, "%Y-%m-%d %H:%M UTC", &date);
    if (is_early)
        return error_at(description, path, 0, "clients will refuse it until %s; check this machine's clock",
                        text);
    if (X509_cmp_current_time(X509_get0_notAfter(own)) < 0)
        return error_at(description, path, 0, "it expired on %s; renew it, and send SIGHUP", text);
    error_at(description, path, 0, "this certificate is in force, and expires on %s", text);
    return true;
}
