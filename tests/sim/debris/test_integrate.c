#include "sim/debris/integrate.h"
#include "tests/support/check.h"

/* A unit oscillator: from (1, 0) it goes round as (cos t, -sin t). */
static void oscillate(const void *context, const float *restrict state, float *restrict rates)
{
    (void)context;
    rates[0] = state[1];
    rates[1] = -state[0];
}

static const equations oscillator = {oscillate, NULL, 2};

static double error_after(const float *state, double time_s)
{
    return hypot(state[0] - cos(time_s), state[1] + sin(time_s));
}

static double order_of(integrate_method method, int steps)
{
    double errors[2];
    for (int i = 0; i < 2; i++, steps *= 2) {
        float state[2] = {1, 0};
        for (int step = 0; step < steps; step++)
            integrate_step(method, oscillator, state, 2.0f / (float)steps);
        errors[i] = error_after(state, 2);
    }
    return log2(errors[0] / errors[1]);
}

/* Each takes steps short enough for its leading error to rule, and long enough for that to dwarf rounding. */
TEST(test_orders_are_one_two_and_four)
{
    assert_near(order_of(INTEGRATE_EULER, 128), 1, 0.05);
    assert_near(order_of(INTEGRATE_MIDPOINT, 32), 2, 0.05);
    assert_near(order_of(INTEGRATE_RK4, 4), 4, 0.05);
}

TEST(test_adaptive_step_spends_what_the_tolerance_needs)
{
    float loose[2] = {1, 0}, tight[2] = {1, 0}, easy[2] = {1, 0};
    const int loose_steps = integrate_adaptive(oscillator, loose, 6, 1e-3f);
    const int tight_steps = integrate_adaptive(oscillator, tight, 6, 1e-5f);
    assert_true(tight_steps > 2 * loose_steps);
    /* The tolerance is for each step, and an oscillator's errors at worst add up. */
    assert_at_most(error_after(loose, 6), 1e-3 * loose_steps);
    assert_at_most(error_after(tight, 6), 1e-5 * tight_steps);
    assert_int_equal(integrate_adaptive(oscillator, easy, 0.05f, 1e-5f), 1);
}

TEST(test_adaptive_step_ends_on_a_state_that_is_not_finite)
{
    float state[2] = {NAN, 0};
    assert_at_most(integrate_adaptive(oscillator, state, 1, 1e-5f), 2 * INTEGRATE_MAX_STEPS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_orders_are_one_two_and_four),
        cmocka_unit_test(test_adaptive_step_spends_what_the_tolerance_needs),
        cmocka_unit_test(test_adaptive_step_ends_on_a_state_that_is_not_finite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
