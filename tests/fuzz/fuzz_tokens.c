/* A token file, a client's token, and the header and claims of one that has been rightly signed. */
#include <nettle/base64.h>
#include <string.h>

#include "server/access/keyring.h"
#include "tests/fuzz/target.h"

#define KEY "0123456789abcdef0123456789abcdef"

static void append_encoded(buffer *out, const uint8_t *data, size_t size)
{
    struct base64_encode_ctx base64;
    base64url_encode_init(&base64);
    char *room = (char *)buffer_extend(out, BASE64_ENCODE_LENGTH(size) + BASE64_ENCODE_FINAL_LENGTH);
    size_t length = base64_encode_update(&base64, room, size, data);
    length += base64_encode_final(&base64, room + length);
    while (length > 0 && room[length - 1] == '=')
        length--;
    out->size = (size_t)((uint8_t *)room - out->data) + length;
}

/* The first line is the header, and the rest the claims. */
static buffer sign(const keyring *k, const uint8_t *data, size_t size)
{
    const uint8_t *line_end = memchr(data, '\n', size);
    const size_t head = line_end ? (size_t)(line_end - data) : size;
    buffer token = {0};
    append_encoded(&token, data, head);
    buffer_append(&token, ".", 1);
    append_encoded(&token, data + head, size - head);
    struct hmac_sha256_ctx hmac = k->items[0].signer;
    uint8_t digest[SHA256_DIGEST_SIZE];
    hmac_sha256_update(&hmac, token.size, token.data);
    hmac_sha256_digest(&hmac, sizeof digest, digest);
    buffer_append(&token, ".", 1);
    append_encoded(&token, digest, sizeof digest);
    return token;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    error err = {0};
    keyring k;
    const fuzz_file file = fuzz_file_open(data, size);
    if (fuzz_outcome(keyring_load(&k, file.path, NULL, &err), &err))
        FUZZ_REQUIRE(k.count > 0);
    free(k.items);
    fuzz_file_close(&file);

    pass found;
    FUZZ_REQUIRE(keyring_load(&k, NULL, "sign " KEY, &err));
    FUZZ_REQUIRE(!fuzz_outcome(keyring_admit(&k, (bytes){data, size}, 1000, &found, &err), &err));
    buffer token = sign(&k, data, size);
    if (fuzz_outcome(keyring_admit(&k, (bytes){token.data, token.size}, 1000, &found, &err), &err))
        FUZZ_REQUIRE(found.role < ROLE_ADMIN && found.expires_unix_s > 1000 && found.name[0]);
    buffer_free(&token);
    free(k.items);
    return 0;
}
