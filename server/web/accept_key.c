#include "server/web/accept_key.h"

#include <nettle/base64.h>
#include <nettle/sha1.h>

void websocket_accept_key(const char *key, char out[WEBSOCKET_ACCEPT_CHARS + 1])
{
    static const char suffix[] = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
    struct sha1_ctx hash;
    uint8_t digest[SHA1_DIGEST_SIZE];
    sha1_init(&hash);
    sha1_update(&hash, WEBSOCKET_KEY_CHARS, (const uint8_t *)key);
    sha1_update(&hash, sizeof suffix - 1, (const uint8_t *)suffix);
    sha1_digest(&hash, sizeof digest, digest);
    base64_encode_raw(out, sizeof digest, digest);
    out[WEBSOCKET_ACCEPT_CHARS] = '\0';
}
