#include "tests/support/check.h"

#include <stdlib.h>
#include <string.h>

#include "clients/c/render_clock.h"
#include "clients/c/replica.h"
#include "proto/base/random.h"
#include "tests/support/stream.h"

typedef struct bench {
    replica replica;
    buffer stream;
} bench;

static int set_up(void **fixture)
{
    bench *b = *fixture = calloc(1, sizeof *b);
    if (b)
        b->replica.rate_hz = 30;
    return !b;
}

static int tear_down(void **fixture)
{
    bench *b = *fixture;
    replica_free(&b->replica);
    buffer_free(&b->stream);
    free(b);
    return 0;
}

/* A byte at a time, the hardest way for a stream to arrive. */
static bool feed(bench *b)
{
    bool sound = true;
    for (size_t i = 0; i < b->stream.size; i++)
        sound = replica_feed(&b->replica, b->stream.data + i, 1);
    b->stream.size = 0;
    return sound;
}

static bench *planted(void **fixture)
{
    bench *b = *fixture;
    sample_tile(&b->stream);
    sample_model(&b->stream);
    return b;
}

static drawn_pose pose_at(bench *b, uint64_t tree, double tick)
{
    drawn_pose posed;
    assert_true(feed(b));
    assert_true(replica_pose(&b->replica, tree, tick, &posed));
    return posed;
}

static void test_bends_are_interpolated_and_held_at_the_ends(void **fixture)
{
    bench *b = planted(fixture);
    sample_frame(&b->stream, 10, 0, 0);
    sample_frame(&b->stream, 14, 0.4f, 0);
    assert_near(pose_at(b, SAMPLE_TREE, 3).bends[0].z, 0, 0);
    assert_near(pose_at(b, SAMPLE_TREE, 99).bends[0].z, 0.4f, 0);
    const drawn_pose posed = pose_at(b, SAMPLE_TREE, 11);
    const double angle_rad = 2 * atan(0.1 / 2);
    assert_near(posed.joints[1].position_m.x, -10 - 2 * sin(angle_rad), 1e-5);
    assert_near(posed.joints[1].position_m.y, 2 * cos(angle_rad), 1e-5);
    assert_int_equal(replica_frame(&b->replica, 0)->number, 114);
}

static void test_a_tree_without_a_record_leans_downwind(void **fixture)
{
    bench *b = planted(fixture);
    sample_frame(&b->stream, 1, 0, 0);
    sample_frame(&b->stream, 2, 0, 6);
    assert_near(pose_at(b, SAMPLE_NEIGHBOUR, 1).joints[1].position_m.x, -20, 0);
    assert_null(replica_record(&b->replica, SAMPLE_NEIGHBOUR, 0));
    /* The load is 36 / sqrt(1.25), on a lean of 0.001, and the trunk is 4 m at this scale. */
    assert_near(pose_at(b, SAMPLE_NEIGHBOUR, 2).joints[1].position_m.x, -20 + 4 * 0.0322, 1e-3);
}

static void test_leaves_mix_from_particles_by_their_limbs_weight(void **fixture)
{
    bench *b = planted(fixture);
    sample_frame(&b->stream, 1, 0, 0);
    sample_frame(&b->stream, 2, 0.4f, 0);
    const drawn_pose posed = pose_at(b, SAMPLE_TREE, 1.5);
    const leaf_hinge *hinges = replica_hinges(&b->replica, &posed);
    assert_true(hinges[0].pitch == 0 && hinges[0].twist == 0);
    assert_near(hinges[1].pitch, 0.1, 1e-6);
    assert_near(hinges[1].twist, 0.1, 1e-6);
}

static void test_history_is_bounded_and_dropped_by_a_reset(void **fixture)
{
    bench *b = planted(fixture);
    for (uint64_t tick = 1; tick <= 40; tick++)
        sample_frame(&b->stream, tick, 0.01f * (float)tick, 1);
    assert_near(pose_at(b, SAMPLE_TREE, 0).bends[0].z, 0.01 * (41 - REPLICA_FRAMES_KEPT), 1e-6);
    assert_int_equal(b->replica.grids[0].tick, 41 - WIRE_GRIDS_KEPT);
    sample_frame(&b->stream, 40, -1, 1);
    assert_near(pose_at(b, SAMPLE_TREE, 30).bends[0].z, -1, 0);
    assert_int_equal(b->replica.grid_count, 1);
}

static void test_parts_are_joined_around_other_messages(void **fixture)
{
    bench *b = *fixture;
    buffer model = {0};
    sample_model(&model);
    wire_write_part(&b->stream, (bytes){model.data + WIRE_PREFIX_BYTES, 50}, false, false);
    sample_tile(&b->stream);
    assert_true(feed(b) && replica_tree(&b->replica, SAMPLE_TREE));
    assert_false(replica_pose(&b->replica, SAMPLE_TREE, 0, &(drawn_pose){0}));
    wire_write_part(&b->stream,
                    (bytes){model.data + WIRE_PREFIX_BYTES + 50, model.size - WIRE_PREFIX_BYTES - 50}, true,
                    false);
    assert_int_equal(pose_at(b, SAMPLE_TREE, 0).skeleton->level_count, 2);
    buffer_free(&model);
}

static void test_a_record_for_a_dropped_tile_is_a_fault(void **fixture)
{
    bench *b = planted(fixture);
    wire_write_drop_tile(&b->stream, -1, 0);
    assert_true(feed(b));
    assert_null(replica_tree(&b->replica, SAMPLE_TREE));
    sample_frame(&b->stream, 1, 0, 0);
    assert_false(feed(b));
    assert_non_null(strstr(b->replica.error.text, "before its tile"));
}

static void test_a_bend_that_is_not_finite_is_a_fault(void **fixture)
{
    bench *b = planted(fixture);
    sample_frame(&b->stream, 1, NAN, 0);
    assert_false(feed(b));
    assert_null(replica_frame(&b->replica, 0));
}

TEST(test_render_clock_is_even_under_jitter)
{
    render_clock clock = {0};
    random_stream random = random_seeded(3, 0);
    uint64_t next_tick = 1000;
    double arrival_tick = 1000, last = 0;
    /* A display at 4.8 times the tick rate, and frames up to 0.8 of a tick late. */
    for (int i = 0; i < 5000; i++) {
        const double now_tick = 1000 + i / 4.8;
        while (arrival_tick <= now_tick) {
            render_clock_frame(&clock, next_tick++);
            arrival_tick = (double)next_tick + random_between(&random, 0, 0.8f);
        }
        const double tick = render_clock_advance(&clock, 1 / 4.8);
        if (i > 0)
            assert_between(4.8 * (tick - last), 0.9, 1.1);
        assert_between(now_tick - tick, 1, 3);
        last = tick;
    }
    assert_near(render_clock_advance(&clock, 100), (double)next_tick - 1, 0);
    render_clock_frame(&clock, 1);
    assert_at_most(render_clock_advance(&clock, 0.2), 1);
}

#define WITH_BENCH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_BENCH(test_bends_are_interpolated_and_held_at_the_ends),
        WITH_BENCH(test_a_tree_without_a_record_leans_downwind),
        WITH_BENCH(test_leaves_mix_from_particles_by_their_limbs_weight),
        WITH_BENCH(test_history_is_bounded_and_dropped_by_a_reset),
        WITH_BENCH(test_parts_are_joined_around_other_messages),
        WITH_BENCH(test_a_record_for_a_dropped_tile_is_a_fault),
        WITH_BENCH(test_a_bend_that_is_not_finite_is_a_fault),
        cmocka_unit_test(test_render_clock_is_even_under_jitter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
