/* What a client sends. Whatever is accepted must be accepted again once it has been written back. */
#include "proto/base/memory.h"
#include "server/access/role.h"
#include "tests/fuzz/target.h"

static bool accepts(unpacker *u, bytes body, pin *pins, request *r)
{
    error err;
    fields f;
    return fuzz_outcome(unpack_message(u, body, &f, &err) && wire_read_request(&f, pins, r), &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    unpacker u = {0};
    pin pins[WIRE_MAX_PINS];
    request r = {0}, again = {0};
    for (bytes stream = {data, size}, body;
         framing_take(&stream, WIRE_MAX_REQUEST_BYTES, &body) == FRAMING_WHOLE;) {
        if (!accepts(&u, body, pins, &r) || r.kind == REQUEST_UNKNOWN)
            continue;
        FUZZ_REQUIRE(request_rule_of(&r).needs != ROLE_NONE);
        buffer out = {0};
        wire_write_request(&out, &r);
        FUZZ_REQUIRE(
            accepts(&u, (bytes){out.data + WIRE_PREFIX_BYTES, out.size - WIRE_PREFIX_BYTES}, pins, &again));
        FUZZ_REQUIRE(again.kind == r.kind && again.id == r.id);
        buffer_free(&out);
    }
    unpacker_free(&u);
    return 0;
}
