/* What the evaluation forgives in cloth, and what it does not. */
#include "clients/cli/eval/flapping.h"
#include "tests/support/check.h"

typedef struct wave {
    float size_m, hz, phase_cycles;
} wave;

static vec3 point_m(wave w, int tick)
{
    return (vec3){w.size_m * sinf((float)(2 * PI) * (w.hz * (float)tick / 30 + w.phase_cycles)), 0, 0};
}

/* RMS, at a pixel to the metre. */
static float error_px(wave drawn, wave full)
{
    flapping f = flapping_open(1);
    float sum_px2 = 0;
    for (int tick = 0; tick < 450; tick++) {
        const vec3 drawn_m = point_m(drawn, tick), full_m = point_m(full, tick);
        vec3 error_m;
        const float out_px = flapping_split(
            &f, &(flapping_tick){&drawn_m, &full_m, &(float){1}, 1.0f / 30, tick == 0}, &error_m);
        sum_px2 += tick < 150 ? 0 : out_px * out_px + vec3_dot(error_m, error_m);
    }
    flapping_close(&f);
    return sqrtf(sum_px2 / 300);
}

TEST(test_flapping_may_be_out_of_phase_but_not_missing_and_a_sway_may_be_neither)
{
    const wave flap = {1, 5, 0}, sway = {1, 0.7f, 0};
    assert_at_most(error_px((wave){1, 5, 0.5f}, flap), 0.4);
    assert_at_least(error_px((wave){0}, flap), 0.6);
    assert_near(error_px((wave){1, 0.7f, 0.5f}, sway), sqrt(2), 0.1);
    assert_near(error_px((wave){0}, sway), sqrt(0.5), 0.05);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_flapping_may_be_out_of_phase_but_not_missing_and_a_sway_may_be_neither)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
