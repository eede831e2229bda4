/* What an encoder can tell of its past. */
#include "tests/support/check.h"

#include "lod/detail/track_encoder.h"

enum {
    VALUES = 21,
    LAST_TICK = 100,
    RECALLED_TICKS = 30
};

TEST(test_a_feed_that_keeps_only_its_log_recalls_the_same_values)
{
    track_encoder f = track_encoder_open(VALUES, -6, 1, 30);
    encoder_scratch scratch = {0};
    float values[VALUES] = {0}, recalled[RECALLED_TICKS][VALUES];
    track_encoder_begin(&f, 0, values);
    for (uint64_t tick = 4; tick <= LAST_TICK; tick += 4) {
        for (int i = 0; i < VALUES; i++)
            values[i] = sinf(0.1f * (float)tick + (float)i);
        track_encoder_lead_to(&f, tick, values, &scratch);
    }
    for (uint64_t back = 0; back < RECALLED_TICKS; back++)
        track_encoder_recall(&f, LAST_TICK + 1 - back, recalled[back]);
    assert_at_most(fabsf(recalled[21][3] - sinf(0.1f * (LAST_TICK - 20) + 3)), 0.03);

    track_encoder_keep_only_log(&f);
    assert_null(f.broadcast.track.from);
    for (uint64_t back = 0; back < RECALLED_TICKS; back++) {
        track_encoder_recall(&f, LAST_TICK + 1 - back, values);
        for (int i = 0; i < VALUES; i++)
            assert_true(values[i] == recalled[back][i]);
    }
    track_encoder_close(&f);
    encoder_scratch_free(&scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_feed_that_keeps_only_its_log_recalls_the_same_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
