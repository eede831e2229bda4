/* A forest in the process, through the public calls alone. */
#include "tests/support/embedded.h"
#include "util/text/text.h"

#define TICK_S (1.0 / 30)
#define SAVED_SAMPLE "tests/samples/saved-1/state.bin"

enum {
    MOST_JOINTS = 256,
    STATE_BYTES = 16384,
};

typedef struct game {
    buffer file;
    sough_forest *forest;
    sough_client *client;
} game;

static int bake(void **fixture)
{
    game *g = *fixture = NEW(game, 1);
    g->file = baked_from_text(SAPLINGS);
    return 0;
}

static int free_game(void **fixture)
{
    FREE_ALL(((game *)*fixture)->file.data, *fixture);
    return 0;
}

static sough_client *watch(sough_forest *forest, sough_camera view)
{
    sough_client *client = client_of(forest);
    assert_int_equal(sough_set_camera(client, &view), SOUGH_OK);
    return client;
}

static int open_game(void **fixture)
{
    game *g = *fixture;
    g->forest = forest_of(def_of_baked(&g->file));
    g->client = watch(g->forest, camera_at(0, 0));
    return 0;
}

static int close_game(void **fixture)
{
    const game *g = *fixture;
    sough_close(g->client);
    sough_forest_close(g->forest);
    return 0;
}

/* Returns the frames that came. */
static int advance(const game *g, double elapsed_s)
{
    assert_int_equal(sough_forest_advance(g->forest, elapsed_s), SOUGH_OK);
    return count_events(g->client, SOUGH_EVENT_FRAME);
}

static vec3 top_m(sough_client *client, uint64_t tree)
{
    sough_transform joints[MOST_JOINTS];
    sough_model model = {.size = sizeof model};
    assert_int_equal(sough_get_model(client, 0, &model), SOUGH_OK);
    assert_int_equal(sough_pose(client, tree, sough_render_tick(client, 0), joints, MOST_JOINTS, NULL, 0),
                     SOUGH_OK);
    const float *top = joints[model.joint_count - 1].position_m;
    return (vec3){top[0], top[1], top[2]};
}

static sough_event answer_to(sough_client *client, uint64_t request_id)
{
    sough_event e = {.size = sizeof e};
    while (e.request != request_id)
        assert_true(sough_poll(client, &e));
    return e;
}

static void fell(const game *g, uint64_t tree)
{
    sough_edit_def e = sough_default_edit(SOUGH_EDIT_FELL);
    uint64_t id;
    e.tree = tree;
    assert_int_equal(sough_edit(g->client, &e, &id), SOUGH_OK);
    assert_int_equal(answer_to(g->client, id).kind, SOUGH_EVENT_REPLY);
}

static size_t pieces_of(const game *g, uint64_t tree)
{
    return sough_get_pieces(g->client, tree, 0, NULL, 0);
}

static void test_it_follows_the_games_time_through_slow_motion_and_a_pause(void **fixture)
{
    const game *g = *fixture;
    int frames = 0;
    assert_int_equal(sough_set_pins(g->client, &(sough_pin){.tree = 0}, 1, NULL), SOUGH_OK);
    for (int i = 0; i < 30; i++)
        frames += advance(g, 1.0f / 30);
    assert_int_equal(frames, 30);
    assert_near(sough_render_tick(g->client, 5), 30, 1e-3);

    const vec3 paused_m = top_m(g->client, 0);
    assert_int_equal(advance(g, 0), 0);
    assert_true(vec3_distance(top_m(g->client, 0), paused_m) == 0);

    assert_int_equal(advance(g, 0.25 * TICK_S), 1);
    const float first_m = vec3_distance(top_m(g->client, 0), paused_m);
    assert_int_equal(advance(g, 0.25 * TICK_S), 0);
    assert_near(sough_render_tick(g->client, 0), 30.5, 1e-3);
    assert_true(first_m > 0);
    assert_near(vec3_distance(top_m(g->client, 0), paused_m) / first_m, 2, 0.1);

    uint64_t id;
    assert_int_equal(sough_step(g->client, 3, &id), SOUGH_OK);
    assert_int_equal(answer_to(g->client, id).tick, 34);
}

static void test_edits_and_queries_are_answered_while_it_is_paused(void **fixture)
{
    const game *g = *fixture;
    const sough_ray shot = {{0, 0.3f, 0}, {0, 0, -1}, 50};
    uint64_t id;
    assert_int_equal(sough_cast_rays(g->client, NULL, &shot, 1, &id), SOUGH_OK);
    const sough_hit hit = *(const sough_hit *)answer_to(g->client, id).data;
    assert_true(hit.what == SOUGH_HIT_WOOD && hit.tree == 0);
    assert_near(hit.distance_m, 10, 0.3);
    assert_int_equal(sough_request_mesh(g->client, 0, 0, true, &id), SOUGH_OK);
    assert_mentions(answer_to(g->client, id).text, "--gltf");
    fell(g, 0);
    advance(g, TICK_S);
    assert_int_equal(pieces_of(g, 0), 1);
}

static void test_a_query_that_names_the_viewer_meets_the_tree_as_it_is_drawn(void **fixture)
{
    const game *g = *fixture;
    sough_query query = sough_default_query();
    uint64_t id;
    advance(g, 2);
    query.viewer = info_of(g->client).viewer;
    for (int i = 0; i < 100; i++) {
        advance(g, 0.4 * TICK_S);
        query.tick = sough_render_tick(g->client, 0);
        assert_int_equal(sough_request_geometry(g->client, &query, 0, false, &id), SOUGH_OK);
        const sough_event e = answer_to(g->client, id);
        const float *met =
            ((const sough_segment *)e.data)[e.data_size / sizeof(sough_segment) - 1].pose.position_m;
        assert_at_most(vec3_distance((vec3){met[0], met[1], met[2]}, top_m(g->client, 0)), 0.001);
    }
    assert_int_equal(info_of(g->client).trees_streamed, 2);
    query.tick -= 10;
    assert_int_equal(sough_cast_rays(g->client, &query, &(sough_ray){{0, 0.3f, 0}, {0, 0, -1}, 50}, 1, &id),
                     SOUGH_OK);
    const sough_hit *earlier = answer_to(g->client, id).data;
    assert_true(earlier->what == SOUGH_HIT_WOOD && earlier->accuracy_m > 0.01f);
}

static void test_a_long_advance_leaves_out_frames_and_ends_with_the_same_poses(void **fixture)
{
    const game *g = *fixture;
    game polled = {.file = g->file};
    open_game(&(void *){&polled});
    for (int second = 0; second < 600; second++)
        assert_int_equal(advance(&polled, 1), 30);
    assert_int_equal(advance(&polled, 0.5 * TICK_S), 1);
    assert_at_most(advance(g, 600 + 0.5 * TICK_S), 600 * 30 / 2.0);
    assert_int_equal(info_of(g->client).tick, info_of(polled.client).tick);
    assert_at_most(vec3_distance(top_m(g->client, 0), top_m(polled.client, 0)), 1e-5);
    assert_int_equal(advance(g, 1), 30);
    close_game(&(void *){&polled});
}

static void test_cameras_share_one_forest(void **fixture)
{
    const game *g = *fixture;
    sough_client *beside = watch(g->forest, camera_at(1, 0)), *afar = watch(g->forest, camera_at(0, 310));
    advance(g, 2);
    fell(g, 1);
    advance(g, TICK_S);
    assert_int_equal(count_events(beside, SOUGH_EVENT_TREE), 1);
    assert_int_equal(count_events(afar, SOUGH_EVENT_TREE), 0);
    /* Each is within 2 px of the truth, at 10 m. */
    assert_at_most(vec3_distance(top_m(beside, 0), top_m(g->client, 0)), 0.04);
    assert_near(top_m(afar, 2).z, 300, 4);
    assert_int_equal(sough_pose(g->client, 2, 0, NULL, 0, NULL, 0), SOUGH_NOT_HELD);
    sough_close(beside);
    sough_close(afar);
    assert_int_equal(advance(g, TICK_S), 1);
}

static void test_a_load_goes_back_to_the_time_the_edits_and_the_sway(void **fixture)
{
    const game *g = *fixture;
    uint8_t state[STATE_BYTES];
    size_t size, again;
    fell(g, 1);
    advance(g, 15 + 0.5 * TICK_S);
    assert_int_equal(sough_forest_save(g->forest, NULL, 0, &size), SOUGH_TOO_SMALL);
    assert_int_equal(sough_forest_save(g->forest, state, size, &again), SOUGH_OK);
    advance(g, 1);
    const vec3 expected_m[] = {top_m(g->client, 0), top_m(g->client, 1)};
    fell(g, 0);
    advance(g, 5);

    game later = {.file = g->file};
    open_game(&(void *){&later});
    for (const game *each = g; each; each = each == g ? &later : NULL) {
        assert_int_equal(sough_follow_happenings(each->client, UINT64_MAX, NULL), SOUGH_OK);
        assert_int_equal(sough_forest_load(each->forest, state, size), SOUGH_OK);
        assert_near(sough_render_tick(each->client, 0), 450.5, 1e-3);
        assert_int_equal(sough_forest_advance(each->forest, 1), SOUGH_OK);
        assert_int_equal(count_events(each->client, SOUGH_EVENT_HAPPENINGS), 0);
        assert_true(pieces_of(each, 0) == 0 && pieces_of(each, 1) == 1);
        assert_at_most(vec3_distance(top_m(each->client, 0), expected_m[0]), 0.04);
        assert_at_most(vec3_distance(top_m(each->client, 1), expected_m[1]), 0.002);
    }
    close_game(&(void *){&later});
}

static void test_a_state_that_is_damaged_or_of_another_scene_changes_nothing(void **fixture)
{
    const game *g = *fixture;
    uint8_t state[STATE_BYTES];
    size_t size;
    assert_int_equal(sough_forest_save(g->forest, state, sizeof state, &size), SOUGH_OK);
    fell(g, 0);
    advance(g, 1);
    for (size_t cut = 0; cut < size; cut++) {
        void *part = memory_copy(state, cut, 1);
        assert_int_equal(sough_forest_load(g->forest, part, cut), SOUGH_INVALID);
        assert_mentions(sough_forest_error(g->forest), "cut short");
        free(part);
    }
    state[size - 1] ^= 1;
    assert_int_equal(sough_forest_load(g->forest, state, size), SOUGH_INVALID);
    state[size - 1] ^= 1;
    uint8_t *format = (uint8_t *)memmem(state, size, "format", 6) + 6;
    ++*format;
    assert_int_equal(sough_forest_load(g->forest, state, size), SOUGH_INVALID);
    assert_mentions(sough_forest_error(g->forest), "has format 2");
    --*format;
    assert_int_equal(advance(g, TICK_S), 1);
    assert_true(info_of(g->client).tick == 31 && pieces_of(g, 0) == 1);

    buffer file = baked_from_text("world: other\n" SAPLINGS);
    sough_forest *other = forest_of(def_of_baked(&file));
    assert_int_equal(sough_forest_load(other, state, size), SOUGH_INVALID);
    assert_mentions(sough_forest_error(other), "another scene");
    sough_forest_close(other);
    buffer_free(&file);
}

static void test_a_state_of_format_1_still_loads(void **fixture)
{
    const game *g = *fixture;
    size_t size;
    void *state = text_load_bytes(SAVED_SAMPLE, 1, &size, &(error){0});
    assert_non_null(state);
    assert_int_equal(sough_forest_load(g->forest, state, size), SOUGH_OK);
    free(state);
    advance(g, 0.5 * TICK_S + 1);
    assert_true(info_of(g->client).tick == 481 && pieces_of(g, 0) == 0 && pieces_of(g, 1) == 1);
}

static void test_a_client_may_outlast_its_forest(void **fixture)
{
    game *g = *fixture;
    advance(g, 1);
    sough_forest_close(g->forest);
    g->forest = NULL;
    assert_int_equal(count_events(g->client, SOUGH_EVENT_CLOSED), 1);
    assert_mentions(sough_error(g->client), "was closed");
    assert_int_equal(sough_request_stats(g->client, NULL), SOUGH_CLOSED);
    assert_near(top_m(g->client, 0).z, -10, 4);
}

static void assert_refused(sough_forest_def def, const char *cause)
{
    sough_forest *forest;
    char why[SOUGH_ERROR_CHARS];
    assert_int_equal(sough_forest_open(&def, &forest, why), SOUGH_INVALID);
    assert_null(forest);
    assert_mentions(why, cause);
}

static void run_nothing(void *context, size_t count, sough_job *job, void *work)
{
    (void)context, (void)count, (void)job, (void)work;
}

static void test_wrong_calls_say_what_is_wrong(void **fixture)
{
    const game *g = *fixture;
    sough_forest_def defs[4];
    for (size_t i = 0; i < COUNT_OF(defs); i++)
        defs[i] = def_of_baked(&g->file);
    defs[0].scene = SAPLINGS;
    defs[0].scene_size = sizeof SAPLINGS;
    defs[1].scene_size /= 2;
    defs[2].budget_s = 0.002f;
    defs[3].jobs = (sough_jobs){.run = run_nothing};
    assert_refused(sough_default_forest_def(), "no scene");
    assert_refused(defs[0], "bake-scene");
    assert_refused(defs[1], "cut short");
    assert_refused(defs[2], "needs a clock");
    assert_refused(defs[3], "0 workers");
    assert_int_equal(sough_forest_advance(g->forest, -1), SOUGH_INVALID);
    assert_int_equal(sough_forest_advance(g->forest, NAN), SOUGH_INVALID);
    assert_int_equal(advance(g, TICK_S), 1);
}

#define GAME_TEST(name) cmocka_unit_test_setup_teardown(name, open_game, close_game)

int main(void)
{
    const struct CMUnitTest tests[] = {
        GAME_TEST(test_it_follows_the_games_time_through_slow_motion_and_a_pause),
        GAME_TEST(test_edits_and_queries_are_answered_while_it_is_paused),
        GAME_TEST(test_a_query_that_names_the_viewer_meets_the_tree_as_it_is_drawn),
        GAME_TEST(test_a_long_advance_leaves_out_frames_and_ends_with_the_same_poses),
        GAME_TEST(test_cameras_share_one_forest),
        GAME_TEST(test_a_load_goes_back_to_the_time_the_edits_and_the_sway),
        GAME_TEST(test_a_state_that_is_damaged_or_of_another_scene_changes_nothing),
        GAME_TEST(test_a_state_of_format_1_still_loads),
        GAME_TEST(test_a_client_may_outlast_its_forest),
        GAME_TEST(test_wrong_calls_say_what_is_wrong),
    };
    return cmocka_run_group_tests(tests, bake, free_game);
}
