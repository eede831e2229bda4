/* A tree whose state goes non-finite. */
#include "tests/support/check.h"

#include "tests/support/stage.h"

#include "sim/model/dynamics.h"

/* The replica refuses any number that is not finite, and the stage then fails the test. */
static void run_with_a_poisoned_model(pose_encoding encoding)
{
    stage s = stage_open(stage_def("sough: 1\nwind: {speed: 8}\ntrees: [{species: birch}]\n"));
    s.encoding = encoding;
    stage_aim(&s, 0, camera_at(0, 6, 15));
    stage_pin(&s, 0, (pin){.tree = 0});
    stage_run(&s, 20);
    assert_int_equal(ticker_read_vitals(s.ticker).trees_reset, 0);

    const lane_layout *lanes = &s.scene->models[0].model->dynamics->lanes;
    const int32_t slot = lanes->plan->slots[s.scene->models[0].model->skeleton.joint_count - 1];
    float *poisoned = &lanes->rows[slot / TREE_LANES].stiffness_nm[slot % TREE_LANES];
    const float sound = *poisoned;
    *poisoned = NAN;
    stage_run(&s, 10);
    *poisoned = sound;
    const uint64_t resets = ticker_read_vitals(s.ticker).trees_reset;
    assert_in_range(resets, 1, 10);

    stage_run(&s, 30);
    const vec3 before_m = stage_drawn_m(&s, 0, 0, 20);
    stage_run(&s, 10);
    assert_between(vec3_distance(before_m, stage_drawn_m(&s, 0, 0, 20)), 1e-4, 2);
    assert_true(stage_detail(&s, 0, 0) >= 1);
    assert_int_equal(ticker_read_vitals(s.ticker).trees_reset, resets);
    stage_close(&s);
}

TEST(test_it_is_reset_and_counted_and_never_streamed)
{
    run_with_a_poisoned_model(ENCODING_PLAIN);
    run_with_a_poisoned_model(ENCODING_COMPACT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_it_is_reset_and_counted_and_never_streamed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
