#include "server/web/accept_key.h"

#include <stdint.h>
#include <string.h>

static uint32_t rotate_left(uint32_t word, int bits)
{
    return word << bits | word >> (32 - bits);
}

static uint32_t round_function(int round, uint32_t b, uint32_t c, uint32_t d)
{
    if (round < 20)
        return ((b & c) | (~b & d)) + 0x5a827999u;
    if (round < 40)
        return (b ^ c ^ d) + 0x6ed9eba1u;
    if (round < 60)
        return ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdcu;
    return (b ^ c ^ d) + 0xca62c1d6u;
}

/* SHA-1 guards nothing here: it only shows that the server speaks WebSocket. */
static void sha1_block(uint32_t state[5], const uint8_t *block)
{
    uint32_t words[80] = {0}, v[5];
    for (int i = 0; i < 64; i++)
        words[i / 4] = words[i / 4] << 8 | block[i];
    for (int i = 16; i < 80; i++)
        words[i] = rotate_left(words[i - 3] ^ words[i - 8] ^ words[i - 14] ^ words[i - 16], 1);
    memcpy(v, state, sizeof v);
    for (int i = 0; i < 80; i++) {
        const uint32_t next = rotate_left(v[0], 5) + round_function(i, v[1], v[2], v[3]) + v[4] + words[i];
        memcpy(v, (const uint32_t[]){next, v[0], rotate_left(v[1], 30), v[2], v[3]}, sizeof v);
    }
    for (int i = 0; i < 5; i++)
        state[i] += v[i];
}

void websocket_accept_key(const char *key, char out[WEBSOCKET_ACCEPT_CHARS + 1])
{
    /* The input is always 60 bytes, so its padding and its length in bits (0x1e0) are constants. */
    static const char suffix[] = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11\x80";
    uint8_t blocks[128] = {[126] = 0x01, 0xe0};
    memcpy(blocks, key, WEBSOCKET_KEY_CHARS);
    memcpy(blocks + WEBSOCKET_KEY_CHARS, suffix, sizeof suffix);
    uint32_t state[6] = {0x67452301u, 0xefcdab89u, 0x98badcfeu, 0x10325476u, 0xc3d2e1f0u};
    sha1_block(state, blocks);
    sha1_block(state, blocks + 64);

    static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (int i = 0; i < WEBSOCKET_ACCEPT_CHARS - 1; i++) {
        const uint64_t pair = (uint64_t)state[6 * i / 32] << 32 | state[6 * i / 32 + 1];
        out[i] = base64[pair >> (58 - 6 * i % 32) & 63];
    }
    out[WEBSOCKET_ACCEPT_CHARS - 1] = '=';
    out[WEBSOCKET_ACCEPT_CHARS] = '\0';
}
