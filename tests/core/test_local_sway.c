/* Local sway through the public calls, against a scripted daemon that plays a recorded stream. */
#include "tests/support/scripted.h"

#include <sough_core.h>

#include "proto/wire/compress.h"
#include "proto/wire/local_sway.h"
#include "tests/support/counted_memory.h"
#include "util/text/text.h"

enum {
    LAST_TICK = 10
};

static void open_local(script *s, sough_client_def def)
{
    def.local_sway = sough_sway_locally();
    def.timeout_s = 600;
    open_script_with(s, def);
    sough_camera view = sough_default_camera();
    memcpy(view.eye_m, (float[]){0, 3, 8}, sizeof view.eye_m);
    view.view_distance_m = 20;
    if (s->client)
        sough_set_camera(s->client, &view);
}

static bytes sample(void)
{
    bytes stream;
    stream.data = text_load_bytes("tests/samples/local-1/server.bin", 1, &stream.size, &(error){0});
    assert_non_null(stream.data);
    return stream;
}

/* Returns the last event: the last frame, or the connection's end. */
static sough_event play(script *s, bytes stream)
{
    assert_int_equal(send(s->server, stream.data, stream.size, MSG_NOSIGNAL), stream.size);
    sough_event e = {.size = sizeof e};
    while (!(e.kind == SOUGH_EVENT_FRAME && e.tick == LAST_TICK) && e.kind != SOUGH_EVENT_CLOSED &&
           e.kind != SOUGH_EVENT_DISCONNECTED)
        while (!sough_poll(s->client, &e))
            sough_wait(s->client, 60);
    return e;
}

static void assert_has_the_changes(const sough_client *client)
{
    sough_info info = {.size = sizeof info};
    sough_tree_state tree = {.size = sizeof tree};
    sough_get_info(client, &info);
    assert_true(info.local && info.wind_speed_m_s == 9 && info.trees_streamed > 0);
    assert_int_equal(sough_get_tree(client, 500, &tree), SOUGH_OK);
    assert_int_equal(sough_get_tree(client, 1, &tree), SOUGH_NOT_HELD);
    assert_int_equal(sough_get_tree(client, 90017, &tree), SOUGH_OK);
    assert_true(tree.piece_count > 0);
}

TEST(test_a_recorded_stream_plays_and_a_reconnect_needs_no_scene)
{
    script s;
    const bytes stream = sample();
    open_local(&s, sough_default_client_def());
    expect_knock(&s, 0);
    assert_true(expect_request(&s, REQUEST_HELLO).hello.solver > 0);
    assert_int_equal(play(&s, stream).kind, SOUGH_EVENT_FRAME);
    assert_has_the_changes(s.client);

    shutdown(s.server, SHUT_RDWR);
    expect(&s, SOUGH_EVENT_DISCONNECTED);
    expect_knock(&s, 1);
    buffer without_scene = {0};
    for (bytes rest = stream, body; framing_take(&rest, rest.size, &body) == FRAMING_WHOLE;)
        if (!memmem(body.data, body.size, "scene_part", 10))
            buffer_append(&without_scene, body.data - WIRE_PREFIX_BYTES, body.size + WIRE_PREFIX_BYTES);
    assert_int_equal(play(&s, (bytes){without_scene.data, without_scene.size}).kind, SOUGH_EVENT_FRAME);
    assert_has_the_changes(s.client);
    buffer_free(&without_scene);
    free((void *)stream.data);
    close_script(&s);
}

TEST(test_a_scene_that_cannot_be_opened_is_streamed_on_the_next_connection)
{
    script s;
    open_local(&s, sough_default_client_def());
    expect_knock(&s, 0);
    const bytes junk = {(const uint8_t *)"junk", 4};
    const listed_part listed = {wire_hash(junk), junk.size};
    wire_write_welcome(
        &s.stream,
        &(welcome){.rate_hz = 30, .tile_m = 64, .scene = {(const uint8_t *)&listed, sizeof listed}});
    expect(&s, SOUGH_EVENT_WELCOME);
    expect_request(&s, REQUEST_HELLO);
    expect_request(&s, REQUEST_SCENE_PART);
    wire_write_scene_slice(&s.stream, &(scene_slice){.content = junk});
    assert_string_equal(expect(&s, SOUGH_EVENT_DISCONNECTED).code, "not_local");

    expect_knock(&s, 1);
    assert_int_equal(expect_request(&s, REQUEST_HELLO).hello.solver, 0);
    welcome_it(&s);
    expect_request(&s, REQUEST_CAMERA);
    sample_tile(&s.stream);
    expect(&s, SOUGH_EVENT_TILE);
    close_script(&s);
}

TEST(test_a_scene_larger_than_any_is_not_downloaded)
{
    script s;
    open_local(&s, sough_default_client_def());
    expect_knock(&s, 0);
    const listed_part listed[] = {{1, 3000000000}, {1, 3000000000}};
    wire_write_welcome(
        &s.stream,
        &(welcome){.rate_hz = 30, .tile_m = 64, .scene = {(const uint8_t *)listed, sizeof listed}});
    expect(&s, SOUGH_EVENT_WELCOME);
    const sough_event end = expect(&s, SOUGH_EVENT_DISCONNECTED);
    assert_string_equal(end.code, "not_local");
    assert_non_null(strstr(end.text, "it takes 6 GB"));
    close_script(&s);
}

TEST(test_after_it_runs_out_of_memory_the_next_connection_is_streamed)
{
    script s;
    counted_memory memory = {0};
    sough_forest_def own = sough_default_forest_def();
    own.allocator = counted_allocator(&memory);
    sough_client_def def = sough_default_client_def();
    def.local_def = &own;
    open_local(&s, def);
    expect_knock(&s, 0);
    expect_request(&s, REQUEST_HELLO);
    memory.failing = memory.asked + 1;
    const bytes stream = sample();
    const sough_event end = play(&s, stream);
    assert_int_equal(end.kind, SOUGH_EVENT_DISCONNECTED);
    assert_string_equal(end.code, "no_memory");

    expect_knock(&s, 1);
    assert_int_equal(expect_request(&s, REQUEST_HELLO).hello.solver, 0);
    welcome_it(&s);
    sample_tile(&s.stream);
    expect(&s, SOUGH_EVENT_TILE);
    free((void *)stream.data);
    close_script(&s);
    assert_int_equal(memory.held_bytes, 0);
}

/* Sends them all at once, and returns how many bytes that took. */
static size_t play_ticks(script *s, uint64_t first, uint64_t last)
{
    s->stream.size = 0;
    for (uint64_t tick = first; tick <= last; tick++)
        wire_write_sway(&s->stream, &(sway_news){.tick = tick});
    assert_int_equal(send(s->server, s->stream.data, s->stream.size, MSG_NOSIGNAL), s->stream.size);
    for (sough_event e = {.size = sizeof e}; first <= last;) {
        while (!sough_poll(s->client, &e))
            sough_wait(s->client, 60);
        assert_int_not_equal(e.kind, SOUGH_EVENT_DISCONNECTED);
        if (e.kind == SOUGH_EVENT_FRAME)
            assert_int_equal(e.tick, first++);
    }
    return s->stream.size;
}

/* As when a stepped daemon went on while the game was not polling. */
TEST(test_a_backlog_of_ticks_is_simulated_a_little_at_a_time)
{
    script s;
    counted_memory memory = {0};
    sough_client_def def = sough_default_client_def();
    def.allocator = counted_allocator(&memory);
    open_local(&s, def);
    expect_knock(&s, 0);
    const bytes stream = sample();
    assert_int_equal(play(&s, stream).kind, SOUGH_EVENT_FRAME);
    size_t sent_bytes = stream.size + play_ticks(&s, LAST_TICK + 1, 30);
    const long warm_bytes = memory.held_bytes;
    sent_bytes += play_ticks(&s, 31, 2000);
    assert_at_most(memory.most_bytes - warm_bytes, 1 << 20);
    sough_info info = {.size = sizeof info};
    sough_get_info(s.client, &info);
    assert_int_equal(info.bytes_received, sent_bytes);
    free((void *)stream.data);
    close_script(&s);
}

/* Returns whether it got to the end. */
static bool play_with(counted_memory *memory, bytes stream)
{
    script s;
    sough_client_def def = sough_default_client_def();
    def.reconnect = false;
    def.allocator = counted_allocator(memory);
    open_local(&s, def);
    sough_event e = {.size = sizeof e};
    if (s.client && !sough_poll(s.client, &e)) {
        while ((s.server = accept(s.doors[0], NULL, NULL)) < 0) {
        }
        e = play(&s, stream);
    }
    if (e.kind == SOUGH_EVENT_CLOSED)
        assert_non_null(strstr(e.text, "memory"));
    close_script(&s);
    assert_int_equal(memory->held_bytes, 0);
    return e.kind == SOUGH_EVENT_FRAME;
}

TEST(test_any_allocation_may_fail_and_nothing_leaks)
{
    const bytes stream = sample();
    counted_memory whole = {0};
    assert_true(play_with(&whole, stream));
    for (long failing = 1; failing <= whole.asked; failing += getenv("SOUGH_THOROUGH") ? 1 : 1 + failing / 8)
        play_with(&(counted_memory){.failing = failing}, stream);
    print_message("%ld allocations\n", (long)whole.asked);
    free((void *)stream.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_recorded_stream_plays_and_a_reconnect_needs_no_scene),
        cmocka_unit_test(test_a_scene_that_cannot_be_opened_is_streamed_on_the_next_connection),
        cmocka_unit_test(test_a_scene_larger_than_any_is_not_downloaded),
        cmocka_unit_test(test_after_it_runs_out_of_memory_the_next_connection_is_streamed),
        cmocka_unit_test(test_a_backlog_of_ticks_is_simulated_a_little_at_a_time),
        cmocka_unit_test(test_any_allocation_may_fail_and_nothing_leaks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
