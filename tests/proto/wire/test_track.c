#include <stdlib.h>

#include "proto/base/random.h"
#include "proto/base/vec.h"
#include "proto/wire/track.h"
#include "tests/support/check.h"

enum {
    COUNT = 90,
    FIRST_COUNT = 20
};

typedef struct stored_track {
    track track;
    int32_t values[2 * COUNT];
} stored_track;

static void open_track(stored_track *s)
{
    *s = (stored_track){track_of(FIRST_COUNT, 0, 1, COUNT - FIRST_COUNT - 1), {0}};
    s->track.end_tick = 1;
    s->track.from = s->values;
    s->track.to = s->values + COUNT;
    for (int part = 0; part < TRACK_PARTS; part++)
        s->track.parts[part].exponent = (part ? -3 : -1) * TRACK_EXPONENTS_AN_OCTAVE;
}

static float advance(stored_track *s, const float *targets, uint32_t span_ticks, float dead_zone,
                     bit_writer *out)
{
    int32_t symbols[COUNT];
    float misses[TRACK_PARTS];
    track_advance(&s->track, &(track_goal){targets, span_ticks, dead_zone}, symbols, out, misses);
    return misses[0] + misses[1] + misses[2] + misses[3];
}

static void assert_same(const stored_track *a, const stored_track *b)
{
    assert_memory_equal(a->values, b->values, sizeof a->values);
    assert_memory_equal(a->track.parts, b->track.parts, sizeof a->track.parts);
    assert_int_equal(a->track.start_tick, b->track.start_tick);
    assert_int_equal(a->track.end_tick, b->track.end_tick);
}

TEST(test_followers_and_late_joiners_hold_exactly_the_writers_numbers)
{
    stored_track writer, follower, joiner;
    bit_writer bits = {0};
    for (uint64_t seed = 0; seed < 40; seed++) {
        random_stream random = random_seeded(seed, 0);
        open_track(&writer);
        open_track(&follower);
        open_track(&joiner);
        /* From nearly all zeros to far past the limit. */
        const float size = powf(10, (float)seed / 5 - 0.5f);
        for (int span = 0; span < 30; span++) {
            float targets[COUNT];
            for (int i = 0; i < COUNT; i++)
                targets[i] = size / 8 *
                             (sinf(0.03f * (float)(writer.track.end_tick * (i % 7))) +
                              random_between(&random, -0.1f, 0.1f));
            bits_clear(&bits);
            const float dead_zone = seed % 2 ? 0.6f : 1.3f;
            float missed =
                advance(&writer, targets, 1 + (uint32_t)(random_next(&random) % 9), dead_zone, &bits);
            track_write_key(&writer.track, writer.track.end_tick, &bits);
            bit_reader in = {.from = bits_finish(&bits)};
            track_read_advance(&follower.track, &in);
            track_read_key(&joiner.track, writer.track.end_tick, &in);
            assert_false(in.faulty);
            assert_int_equal((in.position + 7) / 8, in.from.size);
            assert_same(&writer, &follower);
            assert_same(&writer, &joiner);
            for (int i = 0; i < COUNT; i++) {
                const float wanted =
                    clampf((i < FIRST_COUNT ? 2.0f : 8.0f) * targets[i], -TRACK_LIMIT, TRACK_LIMIT);
                assert_near(writer.track.to[i], wanted, dead_zone + 0.13);
                missed -= powf((float)writer.track.to[i] - wanted, 2);
            }
            assert_near(missed, 0, size < 1e5f ? 0.2 : 5);
        }
    }
    buffer_free(&bits.words);
}

TEST(test_no_rotation_is_exactly_none_and_costs_four_bits_a_part)
{
    stored_track t;
    bit_writer bits = {0};
    float targets[COUNT] = {37.4f, -900}, values[COUNT];
    open_track(&t);
    advance(&t, targets, 3, 0.6f, &bits);
    targets[0] = targets[1] = 0;
    advance(&t, targets, 3, 0.6f, &bits);
    bits_clear(&bits);
    advance(&t, targets, 3, 0.6f, &bits);
    assert_int_equal(8 * bits.words.size + bits.pending_count, 1 + 3 * 4);
    track_sample(&t.track, t.track.end_tick - 1, values);
    for (int i = 0; i < COUNT; i++)
        assert_true(values[i] == 0);
    buffer_free(&bits.words);
}

TEST(test_random_bits_are_refused_or_stay_in_range)
{
    random_stream random = {7};
    int refused = 0;
    for (int round = 0; round < 20000; round++) {
        uint64_t words[8];
        for (int i = 0; i < 8; i++)
            words[i] = random_next(&random) & (round % 2 ? random_next(&random) : UINT64_MAX);
        stored_track t;
        open_track(&t);
        bit_reader in = {.from = {(const uint8_t *)words, sizeof words}};
        track_read_key(&t.track, 1000, &in);
        track_read_advance(&t.track, &in);
        refused += in.faulty;
        for (int i = 0; i < 2 * COUNT; i++)
            assert_at_most(abs(t.values[i]), TRACK_LIMIT);
    }
    assert_between(refused, 1000, 19999);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_followers_and_late_joiners_hold_exactly_the_writers_numbers),
        cmocka_unit_test(test_no_rotation_is_exactly_none_and_costs_four_bits_a_part),
        cmocka_unit_test(test_random_bits_are_refused_or_stay_in_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
