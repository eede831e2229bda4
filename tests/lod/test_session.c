/* A session takes a client's bytes, and gives bytes back. */
#include "tests/support/stage.h"

#define ONE_TREE "sough: 1\ntrees: [{species: birch, height: 6}]\n"

static const request greeting = {REQUEST_HELLO, .hello = {.protocol = WIRE_PROTOCOL}};

TEST(test_it_takes_one_hello_first_and_only_whole_messages)
{
    stage s = stage_open(stage_def(ONE_TREE));
    session *client = session_open(&s.host->sessions, 1);
    const request look = {REQUEST_CAMERA, .camera = camera_at(0, 2, 10)};
    error err = {0};
    assert_false(session_ask(client, (client_rights){0}, &look, &err));
    assert_mentions(err.text, "hello must be the first");

    buffer both = {0};
    wire_write_request(&both, &greeting);
    wire_write_request(&both, &look);
    assert_false(session_receive(client, (client_rights){0}, (bytes){both.data, both.size - 1}, &err));
    assert_mentions(err.text, "cut short");
    assert_false(session_receive(client, (client_rights){0}, (bytes){both.data, both.size}, &err));
    assert_mentions(err.text, "come once");
    buffer_free(&both);
    stage_close(&s);
}

TEST(test_requests_wait_for_a_step_but_another_clients_stats_do_not)
{
    stage s = stage_open(stage_def(ONE_TREE));
    stage_seat(&s, 1);
    stage_seat(&s, 2);
    stage_send(&s, 1, (request){REQUEST_STEP, .step_ticks = 3});
    stage_aim(&s, 1, camera_at(0, 2, 10));
    const size_t before = s.seats[2].bytes;
    stage_ask(&s, 2, (request){.kind = REQUEST_STATS});
    assert_true(s.seats[2].bytes > before);
    while (host_step_is_due(s.host)) {
        assert_int_equal(ticker_stats(s.ticker).viewers, 0);
        host_tick(s.host, 0);
        host_serve(s.host, true);
    }
    assert_int_equal(ticker_now(s.ticker), 3);
    assert_int_equal(ticker_stats(s.ticker).viewers, 1);
    stage_close(&s);
}

TEST(test_an_edit_outlives_the_session_that_sent_it)
{
    for (int stepped = 0; stepped < 2; stepped++) {
        ticker_def def = stage_def(ONE_TREE);
        def.stepped = stepped;
        stage s = stage_open(def);
        stage_seat(&s, 1);
        const request remove = {REQUEST_EDIT, .edit = edit_of_tree(EDIT_REMOVE, 0)};
        assert_true(session_ask(s.seats[1].session, (client_rights){0}, &remove, &(error){0}));
        stage_leave(&s, 1);
        stage_run(&s, 1);
        assert_int_equal(ticker_stats(s.ticker).trees, 0);
        assert_int_equal(s.host->sessions.by_id.count, 0);
        stage_close(&s);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_it_takes_one_hello_first_and_only_whole_messages),
        cmocka_unit_test(test_requests_wait_for_a_step_but_another_clients_stats_do_not),
        cmocka_unit_test(test_an_edit_outlives_the_session_that_sent_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
