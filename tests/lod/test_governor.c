/* Real time on a pretended machine, whose tick takes as long as its joint-steps say. */
#include "tests/support/stage.h"

#define WOOD                                                                                                 \
    "sough: 1\nseed: 3\nwind: {speed: 6, canopy_height: 0}\nspecies: {one: {preset: oak, height: 16, "       \
    "variants: 1}}\n"                                                                                        \
    "stands: [{species: one, scatter: {size: [400, 400], per_hectare: 100}}]\n"

/* Ticks of 1/30 s, at the speed that the governor assumes of one slow thread. */
#define SLOW_MACHINE_JOINT_STEPS 400e3

enum {
    VIEWERS = 4
};

static stage open_real_time(void)
{
    ticker_def def = stage_def(WOOD);
    def.stepped = false;
    stage s = stage_open(def);
    s.joint_steps_a_tick = SLOW_MACHINE_JOINT_STEPS;
    return s;
}

TEST(test_a_greedy_viewer_is_loosened_and_nobody_else)
{
    stage s = open_real_time();
    stage_aim(&s, 0, camera_at(100, 2, -100));
    stage_run(&s, 90);
    camera greedy = camera_at(0, 30, 200);
    greedy.tolerance_px = 0.05f;
    stage_aim(&s, 1, greedy);
    view_options everything = view_default_options();
    everything.cut = 7;
    everything.leaves = LEAVES_ARTICULATED;
    stage_send(&s, 1, (request){REQUEST_OPTIONS, .options = everything});
    for (int tick = 0; tick < 120; tick++) {
        stage_run(&s, 1);
        assert_at_most(s.busy_share, 1);
        assert_true(stage_frame(&s, 0)->tolerance_px == 2);
        assert_int_equal(stage_frame(&s, 0)->tick, ticker_now(s.ticker));
    }
    assert_at_least(stage_frame(&s, 1)->tolerance_px, 0.1);
    stage_close(&s);
}

TEST(test_a_stated_bandwidth_is_held_without_hunting_and_given_back)
{
    stage s = open_real_time();
    /* At the default tolerance, a third of the stream would be little more than the frames' headers. */
    camera fine = camera_at(0, 2, 100);
    fine.tolerance_px = 1;
    stage_aim(&s, 0, fine);
    stage_run(&s, 120);
    s.seats[0].bytes = 0;
    stage_run(&s, 30);
    view_options limited = view_default_options();
    limited.max_kbit_s = (float)s.seats[0].bytes / 125 / 3;
    stage_send(&s, 0, (request){REQUEST_OPTIONS, .options = limited});
    for (int tick = 0; tick < 300; tick++) {
        stage_run(&s, 1);
        /* Trees that are still blending out must not drive it to the loosest. */
        assert_at_most(stage_frame(&s, 0)->tolerance_px, 20);
    }

    s.seats[0].bytes = 0;
    const uint64_t first_frame = stage_frame(&s, 0)->number;
    float least_px = INFINITY, most_px = 0;
    for (int tick = 0; tick < 600; tick++) {
        stage_run(&s, 1);
        least_px = minf(least_px, stage_frame(&s, 0)->tolerance_px);
        most_px = maxf(most_px, stage_frame(&s, 0)->tolerance_px);
    }
    print_message("%.0f of %.0f kbit/s, at %.1f to %.1f px\n", (double)s.seats[0].bytes / 125 / 20,
                  limited.max_kbit_s, least_px, most_px);
    assert_between((double)s.seats[0].bytes / 125 / 20 / limited.max_kbit_s, 0.5, 1);
    assert_at_least(stage_frame(&s, 0)->number - first_frame, 590);
    assert_at_least(least_px, 1.1);
    assert_at_most(most_px / least_px, 2); /* gusts alone move the cost by about that */

    limited.max_kbit_s = 0;
    stage_send(&s, 0, (request){REQUEST_OPTIONS, .options = limited});
    stage_run(&s, 300);
    assert_true(stage_frame(&s, 0)->tolerance_px == 1);
    stage_close(&s);
}

TEST(test_a_silent_viewer_is_skipped_and_then_costs_nothing)
{
    stage s = open_real_time();
    stage_aim(&s, 0, camera_at(0, 2, 100));
    stage_run(&s, 60);
    assert_at_least(ticker_stats(s.ticker).joints_simulated, 1000);
    s.seats[0].silent = true;
    stage_run(&s, 90);
    assert_at_most(stage_frame(&s, 0)->number, 63);
    assert_int_equal(ticker_stats(s.ticker).joints_simulated, 0);
    s.seats[0].silent = false;
    stage_run(&s, 300);
    assert_true(stage_frame(&s, 0)->tolerance_px == 2);
    assert_at_least(ticker_stats(s.ticker).joints_simulated, 1000);
    stage_close(&s);
}

TEST(test_an_overloaded_tick_is_shared_fairly_and_recovers)
{
    stage s = open_real_time();
    s.joint_steps_a_tick = 25e3;
    for (int i = 0; i < VIEWERS; i++)
        stage_aim(&s, i, camera_at(-150 + 100 * (float)i, 2, 150));
    stage_run(&s, 90);
    stage_wind(&s, 12);
    stage_run(&s, 300);
    double busy = 0, tolerances_px[VIEWERS] = {0};
    for (int tick = 0; tick < 150; tick++) {
        stage_run(&s, 1);
        busy += s.busy_share / 150;
        for (int i = 0; i < VIEWERS; i++)
            tolerances_px[i] += stage_frame(&s, i)->tolerance_px / 150;
    }
    print_message("%.2f busy at %.1f, %.1f, %.1f and %.1f px\n", busy, tolerances_px[0], tolerances_px[1],
                  tolerances_px[2], tolerances_px[3]);
    assert_between(busy, 0.5, 0.9);
    for (int i = 0; i < VIEWERS; i++)
        assert_between(tolerances_px[i], maxf(2.5f, 0.5f * (float)tolerances_px[0]), 2 * tolerances_px[0]);
    stage_wind(&s, 2);
    stage_run(&s, 900);
    for (int i = 0; i < VIEWERS; i++)
        assert_true(stage_frame(&s, i)->tolerance_px == 2);
    stage_close(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_greedy_viewer_is_loosened_and_nobody_else),
        cmocka_unit_test(test_a_stated_bandwidth_is_held_without_hunting_and_given_back),
        cmocka_unit_test(test_a_silent_viewer_is_skipped_and_then_costs_nothing),
        cmocka_unit_test(test_an_overloaded_tick_is_shared_fairly_and_recovers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
