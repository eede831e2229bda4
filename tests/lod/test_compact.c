#include "proto/base/random.h"
#include "tests/support/stage.h"

#define TREES                                                                                                \
    "sough: 1\nwind: {speed: 5}\nspecies: {one: {preset: aspen, height: 14, variants: 1}}\ntrees:\n"         \
    "  - {species: one, at: [0, 0]}\n  - {species: one, at: [3, -30], id: 18446744073709551615}\n"

static const skeleton *skeleton_of(const stage *s)
{
    return &s->scene->models[0].model->skeleton;
}

/* Between what two viewers draw of tree 0: RMS over its bends, and over its hinges. */
static void compare(stage *s, int first, int second, double *bends, double *hinges)
{
    drawn_pose posed[2];
    const leaf_hinge *leaves[2];
    for (int i = 0; i < 2; i++) {
        replica *r = &s->seats[i ? second : first].replica;
        assert_true(replica_pose(r, 0, (double)ticker_now(s->ticker), &posed[i]));
        leaves[i] = replica_hinges(r, &posed[i]);
    }
    const skeleton *tree = skeleton_of(s);
    *bends = *hinges = 0;
    for (uint32_t i = 0; i < tree->joint_count; i++)
        *bends += pow(vec3_distance(posed[0].bends[i], posed[1].bends[i]), 2) / tree->joint_count;
    for (uint32_t i = 0; i < tree->leaf_count; i++)
        *hinges += (pow(leaves[0][i].pitch - leaves[1][i].pitch, 2) +
                    pow(leaves[0][i].twist - leaves[1][i].twist, 2)) /
                   (2 * tree->leaf_count);
    *bends = sqrt(*bends);
    *hinges = sqrt(*hinges);
}

TEST(test_compact_draws_what_plain_does_in_a_twentieth_of_the_bytes)
{
    stage s = stage_open(stage_def(TREES));
    view_options options = view_default_options();
    options.leaves = LEAVES_ARTICULATED;
    for (int i = 0; i < 2; i++) {
        s.encoding = i ? ENCODING_PLAIN : ENCODING_COMPACT;
        stage_aim(&s, i, camera_at(0, 9, 6));
        stage_send(&s, i, (request){REQUEST_OPTIONS, .options = options});
    }
    stage_run(&s, 10);
    s.seats[0].bytes = s.seats[1].bytes = 0;
    for (int round = 0; round < 20; round++) {
        stage_run(&s, 7);
        double bends, hinges;
        compare(&s, 0, 1, &bends, &hinges);
        assert_at_most(bends, 0.02);
        assert_at_most(hinges, 0.125); /* a step of a hinge */
        assert_true(stage_detail(&s, 0, UINT64_MAX) > 0);
    }
    assert_at_most(s.seats[0].bytes, s.seats[1].bytes / 20.0);
    stage_close(&s);
}

static void watch_leaves(stage *s, int client, leaf_mode leaves, float distance_m)
{
    view_options options = view_default_options();
    options.leaves = leaves;
    stage_aim(s, client, camera_at(0, 9, distance_m));
    stage_send(s, client, (request){REQUEST_OPTIONS, .options = options});
}

TEST(test_articulated_leaves_are_nearer_the_solvers_than_particles_are)
{
    stage s = stage_open(stage_def(TREES));
    stage_wind(&s, 10);
    for (int i = 0; i < 3; i++) {
        s.encoding = i == 0 ? ENCODING_PLAIN : ENCODING_COMPACT;
        watch_leaves(&s, i, i == 2 ? LEAVES_PARTICLES : LEAVES_ARTICULATED, 6);
    }
    stage_run(&s, 120);
    double bends, hinges, sums[3] = {0};
    for (int round = 0; round < 10; round++) {
        stage_run(&s, 7);
        for (int i = 1; i < 3; i++) {
            compare(&s, 0, i, &bends, &hinges);
            sums[i] += hinges;
        }
    }
    assert_at_most(sums[1], 0.7 * sums[2]);
    stage_close(&s);
}

TEST(test_leaves_are_followed_at_every_tick_only_where_particles_would_show)
{
    stage s = stage_open(stage_def(TREES));
    stage_wind(&s, 8);
    watch_leaves(&s, 0, LEAVES_ARTICULATED, 14);
    stage_run(&s, 120);
    const relevant_tree *trees = s.ticker->viewers.items[0]->relevancy.all.items;
    const leaf_encoders *leaves = &trees[trees[0].lod->place->id != 0].lod->leaf_encoders;
    assert_true(leaves->held > 0 && !leaves->is_following);
    watch_leaves(&s, 0, LEAVES_ARTICULATED, 1);
    stage_run(&s, 45);
    assert_true(leaves->is_following && leaves->due_tick == ticker_now(s.ticker) + 1);
    stage_close(&s);
}

TEST(test_a_grid_of_waves_has_the_winds_of_a_plain_one)
{
    stage s = stage_open(stage_def(TREES));
    for (int i = 0; i < 2; i++) {
        s.encoding = i ? ENCODING_PLAIN : ENCODING_COMPACT;
        stage_aim(&s, i, camera_at(0, 9, 6));
    }
    float most_gust_m_s = 0;
    for (int round = 0; round < 20; round++) {
        stage_run(&s, 7);
        const vec3 at_m = {9.0f * (float)round - 90, 0, -10.0f * (float)round};
        vec3 winds_m_s[2];
        for (int i = 0; i < 2; i++)
            winds_m_s[i] = wind_grids_sample(s.seats[i].replica.grids, s.seats[i].replica.grid_count,
                                             (double)ticker_now(s.ticker), at_m);
        assert_at_most(vec3_distance(winds_m_s[0], winds_m_s[1]), 0.3);
        most_gust_m_s = maxf(most_gust_m_s, fabsf(winds_m_s[1].z));
    }
    assert_at_least(most_gust_m_s, 1);
    stage_close(&s);
}

TEST(test_viewers_who_join_late_or_skip_frames_end_up_with_the_same_numbers)
{
    ticker_def def = stage_def(TREES);
    def.stepped = false;
    stage s = stage_open(def);
    view_options options = view_default_options();
    options.cut = 3;
    for (int i = 0; i < 3; i++) {
        stage_aim(&s, i, camera_at(0, 9, 4));
        stage_send(&s, i, (request){REQUEST_OPTIONS, .options = options});
        stage_run(&s, 23);
    }
    for (int round = 0; round < 8; round++) {
        s.seats[2].silent = true;
        stage_run(&s, 4 + round);
        s.seats[2].silent = false;
        stage_run(&s, 40);
        for (int other = 1; other < 3; other++) {
            double bends, hinges;
            compare(&s, 0, other, &bends, &hinges);
            assert_true(bends == 0);
        }
    }
    assert_at_least(ticker_stats(s.ticker).frames_skipped, 30);
    stage_close(&s);
}

TEST(test_still_air_decodes_as_exactly_no_rotation)
{
    ticker_def def = stage_def(TREES);
    ((scene *)def.scene)->wind.speed_m_s = 0;
    stage s = stage_open(def);
    stage_pin(&s, 0, (pin){0});
    stage_run(&s, 20);
    drawn_pose posed;
    assert_true(replica_pose(&s.seats[0].replica, 0, 20, &posed));
    assert_int_equal(posed.records[0]->joint_count, skeleton_of(&s)->joint_count);
    for (uint32_t i = 0; i < skeleton_of(&s)->joint_count; i++)
        assert_true(vec3_length(posed.bends[i]) == 0);
    stage_close(&s);
}

static wood_form any_tree(const void *context, uint64_t tree)
{
    (void)tree;
    const stage *s = context;
    return (wood_form){skeleton_of(s), .basis = &s->ticker->forecast.calibrations[0].shapes->basis};
}

static void keep_compact(void *context, uint64_t viewer_id, buffer messages)
{
    (void)viewer_id;
    replica r = {.headers_only = true};
    message_type type;
    fields message;
    buffer_append(replica_input(&r), messages.data, messages.size);
    while (replica_next(&r, &type, &message))
        if (type == MESSAGE_FRAME) {
            const bytes compact = field_bin(&message, "compact", 1, SIZE_MAX);
            buffer_append(context, compact.data, compact.size);
        }
    replica_free(&r);
    buffer_free(&messages);
}

/* An exact-size copy lets AddressSanitizer catch a read past the end. */
static bool decodes(const stage *s, const uint8_t *data, size_t size)
{
    uint8_t *copy = memory_copy(data, size, 1);
    compact_reader reader = {0};
    buffer storage = {0};
    error err;
    const bool sound = compact_read_frame(&reader, (bytes){copy, size}, &(compact_source){any_tree, s, 30},
                                          &storage, &(frame){.tick = 1}, &err);
    compact_reader_free(&reader);
    buffer_free(&storage);
    free(copy);
    return sound;
}

TEST(test_every_truncation_is_refused_and_no_damage_crashes)
{
    stage s = stage_open(stage_def(TREES));
    stage_aim(&s, 0, camera_at(0, 9, 5));
    buffer compact = {0};
    ticker_advance(s.ticker, 0, keep_compact, &compact);
    assert_at_least(compact.size, 500);
    assert_true(decodes(&s, compact.data, compact.size));
    for (size_t size = 0; size < compact.size; size++)
        assert_false(decodes(&s, compact.data, size));
    random_stream random = {1};
    int refused = 0;
    for (int round = 0; round < 2000 && compact.size > 0; round++) {
        const size_t bit = random_next(&random) % (8 * (round % 2 ? compact.size : 100));
        compact.data[bit / 8] ^= 1u << bit % 8;
        refused += !decodes(&s, compact.data, compact.size);
        compact.data[bit / 8] ^= 1u << bit % 8;
    }
    assert_at_least(refused, 100);
    buffer_free(&compact);
    stage_close(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_compact_draws_what_plain_does_in_a_twentieth_of_the_bytes),
        cmocka_unit_test(test_articulated_leaves_are_nearer_the_solvers_than_particles_are),
        cmocka_unit_test(test_leaves_are_followed_at_every_tick_only_where_particles_would_show),
        cmocka_unit_test(test_a_grid_of_waves_has_the_winds_of_a_plain_one),
        cmocka_unit_test(test_viewers_who_join_late_or_skip_frames_end_up_with_the_same_numbers),
        cmocka_unit_test(test_still_air_decodes_as_exactly_no_rotation),
        cmocka_unit_test(test_every_truncation_is_refused_and_no_damage_crashes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
