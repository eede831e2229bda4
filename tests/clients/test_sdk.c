/* The SDK against a scripted server on loopback, in the same thread: a call that blocked would hang. */
#include "tests/support/check.h"

#include <netinet/in.h>
#include <sough.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/wire/answer.h"
#include "proto/wire/request.h"
#include "tests/support/scripted.h"

/* A bound socket on a port of its own, and a client that is connecting to it. */
static int bind_and_connect(bool listening, sough_client **client)
{
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    assert_int_equal(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    assert_true(!listening || listen(fd, 1) == 0);
    sough_client_def def = sough_default_client_def();
    def.port = ntohs(address.sin_port);
    def.reconnect = false;
    *client = sough_connect(&def);
    return fd;
}

static int set_up(void **fixture)
{
    script *s = *fixture = calloc(1, sizeof *s);
    if (!s)
        return 1;
    const int listener = bind_and_connect(true, &s->client);
    s->server = accept(listener, NULL, NULL);
    close(listener);
    expect_request(s, REQUEST_HELLO);
    welcome_it(s);
    return 0;
}

static int tear_down(void **fixture)
{
    script *s = *fixture;
    close_script(s);
    free(s);
    return 0;
}

static void test_a_stream_becomes_events_listings_and_poses(void **fixture)
{
    script *s = *fixture;
    sample_tile(&s->stream);
    assert_int_equal(expect(s, SOUGH_EVENT_TILE).tile_x, -1);
    sough_transform joints[3] = {[2].rotation = {9}}, leaves[2];
    assert_int_equal(sough_pose(s->client, SAMPLE_TREE, 0, joints, 3, NULL, 0), SOUGH_NOT_HELD);
    sample_model(&s->stream);
    sample_frame(&s->stream, 5, 2, 0);
    assert_int_equal(expect(s, SOUGH_EVENT_MODEL).model, SAMPLE_MODEL);
    assert_int_equal(expect(s, SOUGH_EVENT_FRAME).tick, 5);
    assert_int_equal(expect_request(s, REQUEST_ACK).acknowledged_frame, 105);

    uint32_t model_id;
    sough_model model = {.size = sizeof model};
    sough_tile ground = {.size = sizeof ground};
    sough_tree_state state = {.size = sizeof state};
    assert_int_equal(sough_list_trees(s->client, &state.tree, 1), 2);
    assert_int_equal(sough_list_models(s->client, &model_id, 1), 1);
    assert_int_equal(sough_get_model(s->client, model_id, &model), SOUGH_OK);
    assert_true(model.joints[1].tip_m[1] == 3 && model.leaves[1].flutter_hz == 4);
    assert_string_equal(model.species, "sapling");
    assert_int_equal(sough_get_tile(s->client, -1, 0, &ground), SOUGH_OK);
    assert_true(ground.ground_m[ground.ground_nodes * ground.ground_nodes - 1] == 5);
    assert_int_equal(sough_get_tree(s->client, SAMPLE_TREE, &state), SOUGH_OK);
    assert_true(state.detail == 1 && state.leaves_articulated == 1 && state.tree.position_m[2] == 20);

    /* A bend of 2 is a right angle. */
    assert_int_equal(sough_pose(s->client, SAMPLE_TREE, 5, joints, 3, leaves, 2), SOUGH_OK);
    assert_near(joints[1].position_m[0], -12, 1e-5);
    assert_near(leaves[1].position_m[0], -13, 1e-5);
    assert_near(joints[2].rotation[0], 9, 0);
}

static void test_only_the_latest_camera_goes_and_before_a_later_step(void **fixture)
{
    script *s = *fixture;
    sough_camera view = sough_default_camera();
    for (int i = 1; i <= 100; i++) {
        view.eye_m[0] = (float)i;
        assert_int_equal(sough_set_camera(s->client, &view), SOUGH_OK);
    }
    view.tolerance_px = 0;
    assert_int_equal(sough_set_camera(s->client, &view), SOUGH_INVALID);
    assert_non_null(strstr(sough_error(s->client), "tolerance_px"));
    uint64_t id;
    assert_int_equal(sough_step(s->client, 7, &id), SOUGH_OK);
    assert_near(expect_request(s, REQUEST_CAMERA).camera.eye_m.x, 100, 0);
    assert_int_equal(expect_request(s, REQUEST_STEP).id, id);
    wire_write_edit_receipt(&s->stream, id, 3, 7, EDIT_NO_ID);
    wire_write_error(&s->stream, 9, "refused", "no\033[2J");
    assert_string_equal(expect(s, SOUGH_EVENT_REPLY).text, "{\"tick\":7,\"sequence\":3}");
    assert_string_equal(expect(s, SOUGH_EVENT_REFUSED).text, "no [2J");
}

static void test_structs_of_other_versions_are_respected(void **fixture)
{
    script *s = *fixture;
    sough_camera older = sough_default_camera();
    older.size = offsetof(sough_camera, tolerance_px);
    older.tolerance_px = 50;
    assert_int_equal(sough_set_camera(s->client, &older), SOUGH_OK);
    assert_near(expect_request(s, REQUEST_CAMERA).camera.tolerance_px, 2, 0);
    sough_info info = {.size = offsetof(sough_info, tile_m), .tile_m = -1};
    assert_int_equal(sough_get_info(s->client, &info), SOUGH_OK);
    assert_true(info.open && info.tick_rate_hz == 30 && info.tile_m == -1);
    assert_int_equal(sough_get_info(s->client, &(sough_info){0}), SOUGH_INVALID);
}

static void test_a_camera_states_its_occlusion(void **fixture)
{
    script *s = *fixture;
    sough_camera view = sough_default_camera();
    view.occlusion = 0;
    view.leaf_opacity = 0.75f;
    assert_int_equal(sough_set_camera(s->client, &view), SOUGH_OK);
    const camera sent = expect_request(s, REQUEST_CAMERA).camera;
    assert_true(!sent.occlusion && sent.leaf_opacity == 0.75f);
    view.leaf_opacity = 1.5f;
    assert_int_equal(sough_set_camera(s->client, &view), SOUGH_INVALID);
    assert_string_equal(sough_error(s->client), "\"leaf_opacity\" is 1.5; set it from 0 to 1");
}

static void test_a_camera_of_release_0_1_0_gets_the_default_occlusion(void **fixture)
{
    script *s = *fixture;
    /* That release's struct, and after it whatever its program happens to keep there. */
    const struct {
        uint32_t size;
        float eye_m[3], forward[3], up[3], fov_deg, width_px, height_px, view_distance_m, tolerance_px;
        uint32_t beyond[2];
    } released = {60, {1, 2, 3}, {0, 0, -1}, {0, 1, 0}, 50, 640, 480, 90, 7, {0, UINT32_MAX}};
    sough_camera view;
    memcpy(&view, &released, sizeof released);
    assert_int_equal(sough_set_camera(s->client, &view), SOUGH_OK);
    const camera sent = expect_request(s, REQUEST_CAMERA).camera;
    assert_true(sent.tolerance_px == 7 && sent.occlusion);
    assert_near(sent.leaf_opacity, camera_default().leaf_opacity, 0);
}

static void test_a_server_that_never_reads_blocks_nothing(void **fixture)
{
    script *s = *fixture;
    sough_result result = SOUGH_OK;
    for (int i = 0; i < 10000000 && result == SOUGH_OK; i++) {
        result = sough_request_stats(s->client, NULL);
        if (i % 4096 == 0)
            assert_false(sough_poll(s->client, &(sough_event){.size = sizeof(sough_event)}));
    }
    assert_int_equal(result, SOUGH_BUSY);
}

static void test_an_edit_that_will_not_happen_is_an_event(void **fixture)
{
    script *s = *fixture;
    wire_write_cancelled(&s->stream, UINT64_MAX - 1, "it was cancelled");
    const sough_event event = expect(s, SOUGH_EVENT_CANCELLED);
    assert_int_equal(event.edit_id, UINT64_MAX - 1);
    assert_string_equal(event.text, "it was cancelled");
}

static void test_forces_tell_of_colliders_that_were_left_out(void **fixture)
{
    script *s = *fixture;
    wire_write_forces(&s->stream, 9, &(wire_force){0}, 1, 3);
    assert_int_equal(expect(s, SOUGH_EVENT_FORCES).left_out, 3);
}

static void test_a_goodbye_gives_its_reason_once(void **fixture)
{
    script *s = *fixture;
    wire_write_goodbye(&s->stream, "shutdown", "stopping");
    const sough_event event = expect(s, SOUGH_EVENT_CLOSED);
    assert_string_equal(event.code, "shutdown");
    assert_string_equal(event.text, "stopping");
    assert_false(sough_poll(s->client, &(sough_event){.size = sizeof event}));
    assert_int_equal(sough_reset(s->client, NULL), SOUGH_CLOSED);
    assert_int_equal(sough_socket(s->client, NULL), -1);
}

static void test_another_protocol_closes_the_client(void **fixture)
{
    script *s = *fixture;
    buffer_append(&s->stream, "HTTP/1.1 400", 12);
    assert_string_equal(expect(s, SOUGH_EVENT_CLOSED).code, "bad_stream");
}

TEST(test_a_refused_connection_is_an_event)
{
    script s = {0};
    s.server = bind_and_connect(false, &s.client);
    assert_string_equal(expect(&s, SOUGH_EVENT_CLOSED).code, "network");
    sough_close(s.client);
    close(s.server);
}

#define SCRIPTED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPTED(test_a_stream_becomes_events_listings_and_poses),
        SCRIPTED(test_only_the_latest_camera_goes_and_before_a_later_step),
        SCRIPTED(test_structs_of_other_versions_are_respected),
        SCRIPTED(test_a_camera_states_its_occlusion),
        SCRIPTED(test_a_camera_of_release_0_1_0_gets_the_default_occlusion),
        SCRIPTED(test_a_server_that_never_reads_blocks_nothing),
        SCRIPTED(test_an_edit_that_will_not_happen_is_an_event),
        SCRIPTED(test_forces_tell_of_colliders_that_were_left_out),
        SCRIPTED(test_a_goodbye_gives_its_reason_once),
        SCRIPTED(test_another_protocol_closes_the_client),
        cmocka_unit_test(test_a_refused_connection_is_an_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
