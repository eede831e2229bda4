#include "tests/support/check.h"

#include "server/driver/pace.h"
#include "server/log/log.h"
#include "server/log/receipts.h"

TEST(test_late_wakes_do_not_add_up)
{
    pace p;
    pace_start(&p, 30, 100);
    for (int i = 0; i < 30 * 3600; i++)
        pace_keep_time(&p, pace_next_due_s(&p) + 0.02);
    assert_near(pace_next_due_s(&p), 3700 + 1.0 / 30, 1e-9);
    assert_int_equal(p.late_ticks, 0);
}

TEST(test_a_short_delay_is_caught_up_and_a_long_one_given_up)
{
    pace p;
    pace_start(&p, 10, 0);
    pace_keep_time(&p, 0.35);
    assert_near(pace_next_due_s(&p), 0.2, 1e-9);
    pace_keep_time(&p, 60);
    assert_near(pace_next_due_s(&p), 60, 1e-9);
    assert_int_equal(p.late_ticks, 2);
}

TEST(test_percentiles_cover_recent_ticks)
{
    pace p;
    pace_start(&p, 10, 0);
    for (int ms = 100; ms >= 1; ms--)
        pace_record(&p, 1e-3 * ms);
    assert_near(pace_percentile_ms(&p, 0.99), 99, 1e-3);
    for (int i = 0; i < PACE_TICKS_KEPT; i++)
        pace_record(&p, 0.002);
    assert_near(pace_percentile_ms(&p, 1), 2, 1e-3);
}

static log_entry submit(edit_log *log, uint64_t id, uint64_t tick)
{
    log_entry entry;
    log->append(log, &(log_entry){id, tick, {(const uint8_t *)"edit", 4}, .sender = {1, tick}});
    assert_true(log->take(log, &entry));
    assert_memory_equal(entry.data.data, "edit", 4);
    assert_false(log->take(log, &(log_entry){0}));
    assert_int_equal(entry.sender.request, tick);
    return entry;
}

TEST(test_a_retry_gets_the_first_answer_while_its_id_is_remembered)
{
    edit_log *log = memory_log_open();
    assert_int_equal(submit(log, 0, 5).tick, 5);
    assert_int_equal(submit(log, 1, 9).sequence, 2);
    for (uint64_t id = 2; id <= RECEIPTS_KEPT; id++)
        assert_int_equal(submit(log, id, 50).outcome, LOG_ACCEPTED);
    assert_int_equal(submit(log, 0, 50).outcome, LOG_ACCEPTED);
    const log_entry retry = submit(log, 1, 50);
    assert_true(retry.outcome == LOG_REPEATED && retry.sequence == 2 && retry.tick == 9);
    assert_int_equal(submit(log, RECEIPTS_KEPT + 1, 50).outcome, LOG_ACCEPTED);
    assert_false(log->knows(log, 1));
    log->clear(log);
    assert_true(log->take(log, &(log_entry){0}));
    assert_int_equal(submit(log, 7, 1).sequence, 1);
    log->close(log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_late_wakes_do_not_add_up),
        cmocka_unit_test(test_a_short_delay_is_caught_up_and_a_long_one_given_up),
        cmocka_unit_test(test_percentiles_cover_recent_ticks),
        cmocka_unit_test(test_a_retry_gets_the_first_answer_while_its_id_is_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
