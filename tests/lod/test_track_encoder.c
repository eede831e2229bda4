/* What an encoder can tell of its past. */
#include "tests/support/check.h"

#include "lod/detail/track_encoder.h"

enum {
    VALUES = 21,
    LAST_TICK = 100,
    RECALLED_TICKS = 54
};

/* It restarts with finer quanta after this tick, on a span that began before it. */
#define RESTART_TICK 84

static track_encoder encoded_sines(float drawn[LAST_TICK + 1][VALUES])
{
    track_encoder enc = track_encoder_open(track_of(VALUES, 0, 0, 0), 1, 30);
    track_scratch scratch = {0};
    float values[VALUES] = {0}, misses[TRACK_PARTS];
    for (uint64_t tick = 0; tick < LAST_TICK; tick += 4) {
        if (tick == 0 || tick == RESTART_TICK) {
            enc.broadcast.track.parts[0].exponent = tick ? -30 : -24;
            track_encoder_restart(&enc, tick ? tick - 3 : 0, values, tick + 1);
        }
        for (int i = 0; i < VALUES; i++)
            values[i] = sinf(0.1f * (float)(tick + 4) + (float)i);
        track_encoder_advance(&enc, &(track_goal){values, tick == RESTART_TICK ? 7 : 4, 0.7f}, &scratch,
                              misses);
        assert_int_equal(enc.broadcast.advance_bits == 0, tick == 0 || tick == RESTART_TICK);
        for (uint64_t at = tick + 1; at <= tick + 4; at++)
            track_sample(&enc.broadcast.track, at, drawn[at]);
    }
    track_scratch_free(&scratch);
    return enc;
}

TEST(test_it_recalls_exactly_what_was_drawn_even_with_only_its_log)
{
    float drawn[LAST_TICK + 1][VALUES], values[VALUES];
    track_encoder enc = encoded_sines(drawn);
    assert_near(drawn[80][3], sinf(0.1f * 80 + 3), 0.012);
    for (int round = 0; round < 2; round++) {
        for (uint64_t tick = LAST_TICK - RECALLED_TICKS; tick <= LAST_TICK; tick++) {
            assert_int_equal(track_encoder_recall(&enc, tick, tick, values),
                             tick > RESTART_TICK ? RESTART_TICK + 1 : 0);
            assert_memory_equal(values, drawn[tick], sizeof values);
        }
        track_encoder_keep_only_log(&enc);
        assert_null(enc.broadcast.track.from);
    }
    track_encoder_close(&enc);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_it_recalls_exactly_what_was_drawn_even_with_only_its_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
