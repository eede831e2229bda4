/* Compact frames, after a sound welcome, tile, model and shapes. Each has a 16-bit length before it. */
#include <stdio.h>

#include "clients/c/replica.h"
#include "proto/wire/msgpack_write.h"
#include "tests/fuzz/target.h"

static void feed_preamble(replica *r)
{
    uint8_t preamble[16384];
    FILE *file = fopen("tests/fuzz/corpus/compact.preamble", "rb");
    FUZZ_REQUIRE(file);
    FUZZ_REQUIRE(replica_feed(r, preamble, fread(preamble, 1, sizeof preamble, file)) && replica_tree(r, 0));
    fclose(file);
}

static bool feed_frame(replica *r, uint64_t tick, bytes compact)
{
    buffer message = {0};
    packer p = pack_begin(&message, "frame");
    put_unsigned(&p, "frame", tick);
    put_unsigned(&p, "tick", tick);
    put_float(&p, "tolerance_px", 2);
    put_float(&p, "wind_speed", 5);
    put_float(&p, "wind_direction", 270);
    put_text(&p, "leaves", "automatic");
    put_bin(&p, "compact", compact.data, compact.size);
    pack_end(&p);
    const bool fed = replica_feed(r, message.data, message.size);
    buffer_free(&message);
    return fed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    replica r = {0};
    feed_preamble(&r);
    for (uint64_t tick = 1; size >= 2; tick++) {
        const size_t claimed = (size_t)data[0] << 8 | data[1],
                     length = claimed < size - 2 ? claimed : size - 2;
        if (!feed_frame(&r, tick, (bytes){data + 2, length}))
            break;
        drawn_pose posed;
        FUZZ_REQUIRE(replica_pose(&r, 0, (double)tick - 0.5, &posed) && replica_hinges(&r, &posed));
        for (uint32_t i = 0; i < posed.skeleton->joint_count; i++)
            FUZZ_REQUIRE(vec3_is_finite(posed.bends[i]));
        data += 2 + length;
        size -= 2 + length;
    }
    replica_free(&r);
    return 0;
}
