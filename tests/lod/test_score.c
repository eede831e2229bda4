/* How errors are summed into the contract's figures. */
#include "tests/support/check.h"

#include "clients/cli/eval/score.h"

/* A near band with no error has the rest of the pixels. */
static score score_far_band(float pixel_share, float share_over)
{
    const observation all[] = {
        {.is_past_grace = true, .kept = true, .weight.pixels = 1 - pixel_share},
        {.band = 2,
         .is_past_grace = true,
         .kept = true,
         .weight.pixels = pixel_share * (1 - share_over),
         .error_px = 1},
        {.band = 2, .is_past_grace = true, .weight.pixels = pixel_share * share_over, .error_px = 9},
    };
    score s = score_observations(all, COUNT_OF(all), 1, 30);
    assert_near(s.p95_px_by_second[0], s.p95_px, 0);
    free(s.p95_px_by_second);
    s.p95_px_by_second = NULL;
    return s;
}

TEST(test_one_band_s_pixels_break_the_contract_though_the_whole_picture_keeps_it)
{
    const score s = score_far_band(0.2f, 0.1f);
    assert_near(s.pixels_kept_share, 0.98, 1e-4);
    assert_near(s.pixels_p95_px, 1, 0);
    assert_near(s.kept_share, 0.9, 1e-4);
    assert_near(s.p95_px, 9, 0);
}

TEST(test_a_band_of_few_pixels_may_have_as_many_over_as_one_with_a_tenth)
{
    const score kept = score_far_band(0.01f, 0.4f), broken = score_far_band(0.01f, 0.6f);
    assert_near(kept.kept_share, 0.96, 1e-4);
    assert_near(kept.p95_px, 1, 0);
    assert_near(broken.kept_share, 0.94, 1e-4);
    assert_near(broken.p95_px, 9, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_one_band_s_pixels_break_the_contract_though_the_whole_picture_keeps_it),
        cmocka_unit_test(test_a_band_of_few_pixels_may_have_as_many_over_as_one_with_a_tenth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
