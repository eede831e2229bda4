#include "tests/support/stage.h"

#define HEADER                                                                                               \
    "sough: 1\nseed: 3\nwind: {speed: 5}\nspecies: {one: {preset: birch, height: 14, variants: 1}}\n"
#define ONE_TREE HEADER "trees: [{species: one, at: [0, 0], heading: 0}]\n"
#define TWO_TREES                                                                                            \
    HEADER "trees: [{species: one, at: [0, 0], heading: 0}, {species: one, at: [7, 0], heading: 0}]\n"

static float levels_of(const stage *s)
{
    return (float)s->scene->models[0].model->skeleton.level_count;
}

static uint32_t trunk_top(const stage *s)
{
    return s->scene->models[0].model->skeleton.level_end[0] - 1;
}

TEST(test_the_nearest_viewer_decides_and_each_gets_only_what_it_needs)
{
    stage s = stage_open(stage_def(ONE_TREE));
    stage_aim(&s, 0, camera_at(0, 7, 5));
    stage_aim(&s, 1, camera_at(0, 7, 45));
    stage_aim(&s, 2, camera_at(0, 7, -30)); /* with its back to the tree */
    stage_run(&s, 60);
    assert_true(stage_detail(&s, 0, 0) == levels_of(&s));
    assert_between(stage_detail(&s, 1, 0), 1, levels_of(&s) - 1);
    assert_int_equal(stage_frame(&s, 2)->record_count, 0);
    assert_int_equal(ticker_stats(s.ticker).joints_simulated, s.scene->models[0].model->skeleton.joint_count);

    stage_leave(&s, 0);
    stage_run(&s, 1);
    assert_int_equal(ticker_stats(s.ticker).joints_simulated, stage_frame(&s, 1)->records[0].joint_count);
    stage_leave(&s, 1);
    const uint64_t steps = ticker_stats(s.ticker).joint_steps;
    stage_run(&s, 10);
    assert_int_equal(ticker_stats(s.ticker).joint_steps, steps);
    stage_close(&s);
}

TEST(test_zoom_and_tolerance_and_wind_each_raise_the_cut)
{
    stage s = stage_open(stage_def(ONE_TREE));
    camera plain = camera_at(0, 7, 150), scope = plain, strict = plain;
    scope.fov_deg = 5;
    strict.tolerance_px = 0.2f;
    stage_aim(&s, 0, plain);
    stage_aim(&s, 1, scope);
    stage_aim(&s, 2, strict);
    stage_run(&s, 60);
    const float breezy = stage_detail(&s, 0, 0);
    assert_at_least(stage_detail(&s, 1, 0), breezy + 2);
    assert_at_least(stage_detail(&s, 2, 0), breezy + 2);

    stage_wind(&s, 20);
    stage_run(&s, 150);
    assert_at_least(stage_detail(&s, 0, 0), breezy + 1);
    stage_wind(&s, 0);
    stage_run(&s, 1800);
    assert_int_equal(ticker_stats(s.ticker).joints_simulated, 0);
    stage_close(&s);
}

TEST(test_switches_blend_and_do_not_flicker)
{
    stage s = stage_open(stage_def(ONE_TREE));
    float last = -1, heading = 0;
    int reversals = 0;
    /* Out from 4 m to 400 m and back, at a steady rate of scale. */
    for (int tick = -900; tick <= 900; tick++) {
        stage_aim(&s, 0, camera_at(0, 7, 400 * powf(0.01f, fabsf((float)tick) / 900)));
        stage_run(&s, 1);
        const float detail = stage_detail(&s, 0, 0), change = last < 0 ? 0 : detail - last;
        /* A level in a quarter of a second. A crown in shapes is all there at 2, and eases by its track. */
        assert_at_most(fabsf(minf(detail, 2) - minf(detail - change, 2)), 1.0 / 7);
        reversals += change * heading < 0;
        heading = change != 0 ? change : heading;
        last = detail;
        if (tick == 0)
            assert_at_most(detail, 1);
    }
    assert_true(last == levels_of(&s));
    /* One is the turn for home. A gust may rightly undo a switch, but not each of them twice over. */
    assert_between(reversals, 1, 1 + 2 * levels_of(&s));
    stage_close(&s);
}

TEST(test_slack_does_not_hasten_a_blend)
{
    tree_lod lod = {.level_count = 1, .levels[0].loss_m = 0.1f};
    replicated_tree plain = {.lod = &lod, .allowed_m = 0.03f, .slack = 1}, slack = plain;
    slack.slack = 10;
    slack.allowed_m *= slack.slack;
    replicated_tree_blend(&plain, 1.0f / 30, false, false);
    replicated_tree_blend(&slack, 1.0f / 30, false, false);
    assert_between(plain.detail, 0.03, 0.1);
    assert_near(slack.detail, plain.detail, 1e-6);
}

TEST(test_a_key_spans_the_whole_of_its_tree_s_step)
{
    stage s = stage_open(stage_def(ONE_TREE));
    camera c = camera_at(0, 7, 30);
    stage_aim(&s, 0, c);
    stage_run(&s, 60);
    int keys_within_a_step = 0;
    for (int round = 0; round < 6; round++) {
        c.tolerance_px = round % 2 ? 2.0f : 1.0f;
        stage_aim(&s, 0, c);
        stage_run(&s, 1);
        const replicated_tree *sent = relevancy_find(&s.ticker->viewers.items[0]->relevancy, 0)->replicated;
        const plant_span step = plant_last_step(sent->lod->plant);
        if (sent->drawn.first_tick == ticker_now(s.ticker)) {
            assert_int_equal(sent->drawn.wood->track.start_tick, step.start_tick);
            keys_within_a_step += step.start_tick + 1 < ticker_now(s.ticker);
        }
        stage_run(&s, 10 + round);
    }
    assert_at_least(keys_within_a_step, 1);
    stage_close(&s);
}

TEST(test_a_level_wakes_before_the_camera_arrives)
{
    stage s = stage_open(stage_def(ONE_TREE));
    stage_aim(&s, 1, camera_at(0, 7, 70));
    for (int tick = 0; tick <= 120; tick++) {
        stage_aim(&s, 0, camera_at(0, 7, 70 + (float)(120 - tick) * 1.3f));
        stage_run(&s, 1);
    }
    assert_at_least(stage_detail(&s, 0, 0), stage_detail(&s, 1, 0) + 0.5);
    stage_close(&s);
}

TEST(test_rms_is_reported_once_a_window_for_every_level)
{
    ticker_def def = stage_def(ONE_TREE);
    def.lod_window_ticks = 40;
    stage s = stage_open(def);
    stage_aim(&s, 0, camera_at(0, 7, 3));
    stage_run(&s, 45);
    int switches = 0;
    for (int tick = 0; tick < 200; tick++) {
        const float before_m = ticker_stats(s.ticker).level_rms_m[1];
        stage_run(&s, 1);
        switches += ticker_stats(s.ticker).level_rms_m[1] != before_m;
    }
    assert_int_equal(switches, 5);
    const forest_stats stats = ticker_stats(s.ticker);
    for (uint32_t level = 0; level < stats.level_count; level++)
        assert_between(stats.level_rms_m[level], 0.001, 1);
    assert_between(stats.leaf_rms_m, 0.001, 0.2);
    stage_close(&s);
}

TEST(test_the_speed_policy_prunes_by_movement)
{
    ticker_def def = stage_def(ONE_TREE);
    assert_true(policy_parse("speed", &def.policy, &(error){0}));
    stage by_speed = stage_open(def), by_error = stage_open(stage_def(ONE_TREE));
    stage_aim(&by_speed, 0, camera_at(0, 7, 4));
    stage_aim(&by_speed, 1, camera_at(0, 7, 300));
    stage_aim(&by_error, 0, camera_at(0, 7, 4));
    stage_run(&by_speed, 90);
    stage_run(&by_error, 90);
    assert_true(stage_detail(&by_speed, 0, 0) == levels_of(&by_speed));
    assert_at_most(stage_detail(&by_speed, 1, 0), 1);
    /* A trunk takes dozens of ticks to cross its swing. */
    assert_between(ticker_stats(by_speed.ticker).level_rms_m[0] /
                       ticker_stats(by_error.ticker).level_rms_m[0],
                   0.005, 0.3);
    stage_close(&by_error);
    stage_close(&by_speed);
}

TEST(test_like_trees_side_by_side_move_differently)
{
    stage s = stage_open(stage_def(TWO_TREES));
    stage_aim(&s, 0, camera_at(3, 7, 25));
    double apart_m2 = 0, moved_m2 = 0;
    vec3 last_m[2] = {0};
    for (int tick = 0; tick < 300; tick++) {
        stage_run(&s, 1);
        vec3 steps_m[2];
        for (int tree = 0; tree < 2; tree++) {
            const vec3 top_m = stage_drawn_m(&s, 0, (uint64_t)tree, trunk_top(&s));
            steps_m[tree] = tick ? vec3_sub(top_m, last_m[tree]) : VEC3_ZERO;
            last_m[tree] = top_m;
        }
        apart_m2 += pow(vec3_distance(steps_m[0], steps_m[1]), 2);
        moved_m2 += vec3_dot(steps_m[0], steps_m[0]);
    }
    assert_at_least(sqrt(apart_m2 / moved_m2), 0.5);
    stage_close(&s);
}

TEST(test_a_tree_too_far_to_simulate_sways_as_it_would_up_close)
{
    enum {
        TICKS = 1800,
        EVERY = 6,
        SAMPLES = TICKS / EVERY
    };
    stage s = stage_open(stage_def(HEADER "trees: [{species: one, at: [5, 6]}]\n"));
    camera far = camera_at(5, 7, 495);
    far.tolerance_px = 8;
    stage_aim(&s, 0, camera_at(5, 7, 40));
    stage_aim(&s, 1, far);
    double sums[2] = {0}, squares[2] = {0}, products = 0;
    for (int i = 0; i < SAMPLES; i++) {
        stage_run(&s, EVERY);
        assert_int_equal(stage_frame(&s, 1)->record_count, 0);
        const double east_m[2] = {stage_drawn_m(&s, 0, 0, trunk_top(&s)).x,
                                  stage_drawn_m(&s, 1, 0, trunk_top(&s)).x};
        for (int k = 0; k < 2; k++) {
            sums[k] += east_m[k] / SAMPLES;
            squares[k] += east_m[k] * east_m[k] / SAMPLES;
        }
        products += east_m[0] * east_m[1] / SAMPLES;
    }
    const double near_m = sqrt(squares[0] - sums[0] * sums[0]), far_m = sqrt(squares[1] - sums[1] * sums[1]);
    const double correlation = (products - sums[0] * sums[1]) / (near_m * far_m);
    print_message("from the grid it sways %.2f as far, with a correlation of %.2f\n", far_m / near_m,
                  correlation);
    assert_between(far_m / near_m, 0.5, 1.3);
    assert_at_least(correlation, 0.5);
    stage_close(&s);
}

TEST(test_pins_hold_trees_to_metres_with_no_camera)
{
    stage s = stage_open(stage_def(TWO_TREES));
    stage_pin(&s, 0, (pin){.tree = 1});
    stage_pin(&s, 1, (pin){.centre_m = {3, 7, 0}, .radius_m = 2, .tolerance_m = 0.25f});
    assert_false(stage_try(&s, 2, (request){REQUEST_PINS, .pins = {&(pin){.tree = 2}, 1}}));
    assert_mentions(s.seats[2].refusal.text, "no tree 2");

    const tree_model *model = s.scene->models[0].model;
    int within = 0;
    for (int tick = 0; tick < 600; tick += 6) {
        stage_run(&s, 6);
        double error_m2 = 0;
        for (uint32_t i = 0; i < 10; i++) {
            const uint32_t tip = model->tips[i * model->tip_count / 10];
            error_m2 +=
                pow(vec3_distance(stage_drawn_m(&s, 0, 1, tip), stage_drawn_m(&s, 1, 1, tip)), 2) / 10;
        }
        within += sqrt(error_m2) <= 0.25;
    }
    assert_at_least(within, 95);
    assert_int_equal(stage_frame(&s, 0)->record_count, 1);
    assert_true(stage_detail(&s, 0, 1) == levels_of(&s));
    assert_int_equal(stage_frame(&s, 1)->record_count, 2);
    assert_at_most(stage_detail(&s, 1, 1), levels_of(&s) - 1);
    assert_null(stage_frame(&s, 2));
    stage_close(&s);
}

TEST(test_leaves_swap_limb_by_limb_through_a_blend)
{
    stage s = stage_open(stage_def(ONE_TREE));
    const skeleton *tree = &s.scene->models[0].model->skeleton;
    float *weights = NEW(float, tree->limb_count);
    uint32_t most_limbs = 0;
    for (int tick = -300; tick <= 300; tick++) {
        stage_aim(&s, 0, camera_at(0, 8, 2.5f + fabsf((float)tick) / 10));
        stage_run(&s, 1);
        const tree_record *record = replica_record(&s.seats[0].replica, 0, 0);
        most_limbs = record->limb_count > most_limbs ? record->limb_count : most_limbs;
        for (const limb_record *limb = record->limbs;
             record->limb_count && limb < record->limbs + record->limb_count; limb++) {
            assert_at_most(fabsf(limb->weight - weights[limb->limb]), 0.1);
            weights[limb->limb] = limb->weight;
        }
    }
    assert_between(most_limbs, 1, tree->limb_count - 1);
    for (uint32_t limb = 0; limb < tree->limb_count; limb++)
        assert_at_most(weights[limb], 0.1);
    assert_int_equal(ticker_stats(s.ticker).leaves_articulated, 0);
    free(weights);
    stage_close(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_nearest_viewer_decides_and_each_gets_only_what_it_needs),
        cmocka_unit_test(test_zoom_and_tolerance_and_wind_each_raise_the_cut),
        cmocka_unit_test(test_switches_blend_and_do_not_flicker),
        cmocka_unit_test(test_slack_does_not_hasten_a_blend),
        cmocka_unit_test(test_a_key_spans_the_whole_of_its_tree_s_step),
        cmocka_unit_test(test_a_level_wakes_before_the_camera_arrives),
        cmocka_unit_test(test_rms_is_reported_once_a_window_for_every_level),
        cmocka_unit_test(test_the_speed_policy_prunes_by_movement),
        cmocka_unit_test(test_like_trees_side_by_side_move_differently),
        cmocka_unit_test(test_a_tree_too_far_to_simulate_sways_as_it_would_up_close),
        cmocka_unit_test(test_pins_hold_trees_to_metres_with_no_camera),
        cmocka_unit_test(test_leaves_swap_limb_by_limb_through_a_blend),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
