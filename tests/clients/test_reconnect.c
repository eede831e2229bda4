/* The SDK from one connection to the next, against scripted servers on loopback. */
#include "tests/support/check.h"

#include <netinet/in.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "clients/c/client.h"
#include "proto/wire/asset.h"
#include "tests/support/scripted.h"

static void open_script(script *s, float timeout_s)
{
    sough_client_def def = sough_default_client_def();
    def.timeout_s = timeout_s;
    open_script_with(s, def);
}

TEST(test_inputs_models_and_edits_outlast_a_connection)
{
    script s;
    open_script(&s, 600);
    expect_knock(&s, 0);
    welcome_it(&s);
    const skeleton stick = {1, .joints = &(skeleton_joint){.parent = -1, .tip_m = {0, 2, 0}},
                            .air = {12, 5, 1, 1}};
    const uint64_t hash = 0x1234567890abcdef;
    buffer content = {0};
    wire_write_coded_model(&content, "stick", &stick);
    wire_write_asset(&s.stream, SAMPLE_MODEL, hash, &content);
    buffer_free(&content);
    sample_tile(&s.stream);
    expect(&s, SOUGH_EVENT_MODEL);
    expect(&s, SOUGH_EVENT_TILE);

    uint64_t pins, refused_pins, edit_request, step;
    const sough_camera view = sough_default_camera();
    sough_set_camera(s.client, &view);
    sough_set_pins(s.client, &(sough_pin){.tree = 8}, 1, &pins);
    sough_set_pins(s.client, &(sough_pin){.tree = 9}, 1, &refused_pins);
    sough_edit_wind(s.client, &(sough_wind_edit){sizeof(sough_wind_edit), 9, .direction_deg = NAN},
                    &edit_request);
    sough_step(s.client, 5, &step);
    assert_memory_equal(expect_request(&s, REQUEST_HELLO).hello.token.data, "first", 5);
    expect_request(&s, REQUEST_CAMERA);
    expect_request(&s, REQUEST_PINS);
    expect_request(&s, REQUEST_PINS);
    const uint64_t edit_id = expect_request(&s, REQUEST_EDIT).edit.id;
    wire_write_done(&s.stream, pins, 1);
    wire_write_error(&s.stream, refused_pins, "refused", "no");
    buffer_append(&s.stream, "\0\0\1\0half a message", 18);
    expect(&s, SOUGH_EVENT_REPLY);
    expect(&s, SOUGH_EVENT_REFUSED);
    shutdown(s.server, SHUT_WR);

    assert_string_equal(expect(&s, SOUGH_EVENT_DISCONNECTED).code, "network");
    const sough_event lost = expect(&s, SOUGH_EVENT_REFUSED);
    assert_true(lost.request == step && strcmp(lost.code, "disconnected") == 0);
    assert_int_equal(sough_list_trees(s.client, NULL, 0), 2);
    sough_set_token(s.client, "later");

    expect_knock(&s, 1);
    const request hello = expect_request(&s, REQUEST_HELLO);
    assert_memory_equal(hello.hello.token.data, "later", 5);
    assert_true(hello.hello.cached.size == 8 && memcmp(hello.hello.cached.data, &hash, 8) == 0);
    expect_request(&s, REQUEST_CAMERA);
    assert_int_equal(expect_request(&s, REQUEST_PINS).pins.items[0].tree, 8);
    const request retried = expect_request(&s, REQUEST_EDIT);
    assert_true(retried.id == edit_request && retried.edit.id == edit_id);
    welcome_it(&s);
    assert_int_equal(sough_list_trees(s.client, NULL, 0), 0);
    wire_write_cached(&s.stream, SAMPLE_MODEL, hash);
    assert_int_equal(expect(&s, SOUGH_EVENT_MODEL).model, SAMPLE_MODEL);
    close_script(&s);
}

TEST(test_a_goodbye_redirects_once_and_a_hopeless_one_closes)
{
    script s;
    open_script(&s, 600);
    char elsewhere[32];
    snprintf(elsewhere, sizeof elsewhere, "127.0.0.1:%u", s.ports[2]);
    expect_knock(&s, 0);
    wire_write_redirect(&s.stream, "full", "no room", elsewhere);
    assert_string_equal(expect(&s, SOUGH_EVENT_DISCONNECTED).code, "full");
    expect_knock(&s, 2);
    wire_write_goodbye(&s.stream, "shutdown", "stopping");
    expect(&s, SOUGH_EVENT_DISCONNECTED);
    expect_knock(&s, 1);
    wire_write_goodbye(&s.stream, "unauthorized", "who?");
    assert_string_equal(expect(&s, SOUGH_EVENT_CLOSED).text, "who?");
    assert_int_equal(sough_reset(s.client, NULL), SOUGH_CLOSED);
    close_script(&s);
}

static void name_door(const script *s, int door, char out[32])
{
    snprintf(out, 32, "127.0.0.1:%u", s->ports[door]);
}

TEST(test_a_client_is_placed_once_and_then_fails_over_to_the_peers_that_it_was_told_of)
{
    script s;
    open_script(&s, 600);
    char second[32], third[32];
    name_door(&s, 1, second);
    name_door(&s, 2, third);
    expect_knock(&s, 0);
    assert_true(expect_request(&s, REQUEST_HELLO).hello.movable);
    wire_write_redirect(&s.stream, "moved", "go there", second);
    assert_string_equal(expect(&s, SOUGH_EVENT_DISCONNECTED).code, "moved");
    expect_knock(&s, 1);
    assert_false(expect_request(&s, REQUEST_HELLO).hello.movable);
    welcome_it(&s);
    wire_write_peers(&s.stream, (const char *[]){"no port", third}, 2);
    wire_write_goodbye(&s.stream, "shutdown", "stopping");
    expect(&s, SOUGH_EVENT_DISCONNECTED);
    /* Then the one that it was sent to, and then those that it was given. */
    const int doors[] = {2, 1, 0};
    for (int i = 0; i < 3; i++) {
        expect_knock(&s, doors[i]);
        assert_false(expect_request(&s, REQUEST_HELLO).hello.movable);
        shutdown(s.server, SHUT_WR);
        expect(&s, SOUGH_EVENT_DISCONNECTED);
    }
    close_script(&s);
}

TEST(test_events_that_came_before_their_answer_are_not_asked_for_again)
{
    script s;
    open_script(&s, 600);
    expect_knock(&s, 0);
    welcome_it(&s);
    sough_follow_happenings(s.client, 4, NULL);
    const forest_event events[] = {{.sequence = 90}, {.sequence = 5}, {.sequence = 6}};
    wire_write_events(&s.stream, events, 3);
    expect(&s, SOUGH_EVENT_HAPPENINGS);
    shutdown(s.server, SHUT_WR);
    expect(&s, SOUGH_EVENT_DISCONNECTED);
    sough_request_stats(s.client, NULL);
    expect_knock(&s, 1);
    expect_request(&s, REQUEST_HELLO);
    assert_int_equal(expect_request(&s, REQUEST_EVENTS).after_event, 6);
    expect_request(&s, REQUEST_STATS);
    close_script(&s);
}

TEST(test_a_silent_server_is_pinged_and_then_given_up)
{
    script s;
    open_script(&s, 0.5f);
    assert_non_null(strstr(expect(&s, SOUGH_EVENT_DISCONNECTED).text, "not answered"));
    expect_knock(&s, 1);
    welcome_it(&s);
    assert_non_null(strstr(expect(&s, SOUGH_EVENT_DISCONNECTED).text, "not answered"));
    const ssize_t size = recv(s.server, s.body, sizeof s.body, MSG_WAITALL);
    assert_true(size > 4 && memcmp(s.body + size - 4, "ping", 4) == 0);
    close_script(&s);
}

/* The client has said all that it will until it is answered, and would not keep a game's wait spinning. */
static void expect_only(script *s, uint8_t first_byte)
{
    poll_quietly(s);
    const ssize_t size = recv(s->server, s->body, sizeof s->body, 0);
    assert_true(size > 0 && s->body[0] == first_byte);
    assert_null(memmem(s->body, (size_t)size, "first", 5));
    bool wants_to_write;
    assert_true(sough_socket(s->client, &wants_to_write) >= 0);
    assert_false(wants_to_write);
}

TEST(test_tls_waits_for_no_server_and_never_drops_to_plain)
{
    enum {
        TLS_HANDSHAKE = 22
    };
    script s;
    sough_client_def def = sough_default_client_def();
    def.server_name = "forest.example.com";
    open_script_with(&s, def);
    char elsewhere[32];
    name_door(&s, 2, elsewhere);
    for (int attempt = 0; attempt < 3; attempt++) {
        expect_knock(&s, attempt % 2);
        assert_int_equal(sough_request_stats(s.client, NULL), SOUGH_OK);
        expect_only(&s, TLS_HANDSHAKE);
        wire_write_redirect(&s.stream, "moved", "come in the clear", elsewhere);
        assert_string_equal(expect(&s, SOUGH_EVENT_DISCONNECTED).code, "tls");
        expect(&s, SOUGH_EVENT_REFUSED);
    }
    close_script(&s);
}

TEST(test_a_token_for_another_machine_waits_until_a_plain_ping_is_answered)
{
    script s;
    sough_client_def def = sough_default_client_def();
    def.address = "0.0.0.0"; /* another machine's to the SDK, and loopback to Linux */
    /* A program built before TLS has a shorter struct, and whatever follows it is not a setting. */
    def.size = offsetof(sough_client_def, tls);
    def.tls = true;
    open_script_with(&s, def);
    expect_knock(&s, 0);
    expect_only(&s, 0);
    wire_write_bare(&s.stream, "pong");
    assert_int_equal(write(s.server, s.stream.data, s.stream.size), s.stream.size);
    sough_wait(s.client, 60);
    assert_memory_equal(expect_request(&s, REQUEST_HELLO).hello.token.data, "first", 5);
    close_script(&s);
}

TEST(test_the_wait_doubles_to_a_limit_and_a_steady_connection_resets_it)
{
    dialer d;
    error err;
    const sough_client_def def = sough_default_client_def();
    assert_true(dialer_open(&d, &def, &err));
    for (int i = 0; i < 2000; i++) {
        dialer_fail(&d, 0, 1, "", 0);
        assert_near(d.due_s, i < 5 ? 0.25 * (1 << i) : 8, 0);
    }
    dialer_fail(&d, 0, 60, "", 1023);
    assert_near(d.due_s, 0.125, 0.001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_inputs_models_and_edits_outlast_a_connection),
        cmocka_unit_test(test_a_goodbye_redirects_once_and_a_hopeless_one_closes),
        cmocka_unit_test(test_a_client_is_placed_once_and_then_fails_over_to_the_peers_that_it_was_told_of),
        cmocka_unit_test(test_events_that_came_before_their_answer_are_not_asked_for_again),
        cmocka_unit_test(test_a_silent_server_is_pinged_and_then_given_up),
        cmocka_unit_test(test_tls_waits_for_no_server_and_never_drops_to_plain),
        cmocka_unit_test(test_a_token_for_another_machine_waits_until_a_plain_ping_is_answered),
        cmocka_unit_test(test_the_wait_doubles_to_a_limit_and_a_steady_connection_resets_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
