#include "tests/support/check.h"

#include "lod/session/receipts.h"
#include "server/driver/tick_clock.h"

TEST(test_late_wakes_do_not_add_up)
{
    tick_clock p;
    tick_clock_start(&p, 30, 100);
    for (int i = 0; i < 30 * 3600; i++)
        tick_clock_keep_time(&p, tick_clock_next_due_s(&p) + 0.02);
    assert_near(tick_clock_next_due_s(&p), 3700 + 1.0 / 30, 1e-9);
    assert_int_equal(p.late_ticks, 0);
}

TEST(test_a_short_delay_is_caught_up_and_a_long_one_given_up)
{
    tick_clock p;
    tick_clock_start(&p, 10, 0);
    tick_clock_keep_time(&p, 0.35);
    assert_near(tick_clock_next_due_s(&p), 0.2, 1e-9);
    tick_clock_keep_time(&p, 60);
    assert_near(tick_clock_next_due_s(&p), 60, 1e-9);
    assert_int_equal(p.late_ticks, 2);
}

TEST(test_percentiles_cover_recent_ticks)
{
    tick_clock p;
    tick_clock_start(&p, 10, 0);
    for (int ms = 100; ms >= 1; ms--)
        tick_clock_record(&p, 1e-3 * ms);
    assert_near(tick_clock_percentile_ms(&p, 0.99), 99, 1e-3);
    for (int i = 0; i < TICK_TIMES_KEPT; i++)
        tick_clock_record(&p, 0.002);
    assert_near(tick_clock_percentile_ms(&p, 1), 2, 1e-3);
}

TEST(test_a_receipt_is_kept_until_enough_later_ones_have_come)
{
    receipts all = {0};
    receipts_add(&all, (receipt){.id = 0, 1, 5});
    for (uint64_t id = 1; id <= RECEIPTS_KEPT; id++)
        receipts_add(&all, (receipt){id, id + 1, .tick = 9});
    receipts_add(&all, (receipt){1, 99, .tick = 50});
    assert_null(receipts_find(&all, 0));
    assert_true(receipts_find(&all, 1)->sequence == 2 && receipts_find(&all, 1)->tick == 9);
    receipts_add(&all, (receipt){.id = RECEIPTS_KEPT + 1});
    assert_null(receipts_find(&all, 1));
    assert_non_null(receipts_find(&all, 2));
    receipts_free(&all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_late_wakes_do_not_add_up),
        cmocka_unit_test(test_a_short_delay_is_caught_up_and_a_long_one_given_up),
        cmocka_unit_test(test_percentiles_cover_recent_ticks),
        cmocka_unit_test(test_a_receipt_is_kept_until_enough_later_ones_have_come),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
