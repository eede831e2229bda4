/* A short form of `./dev bench contract`: the promise, held against the full simulation. */
#include "clients/cli/eval/evaluation.h"
#include "clients/cli/eval/rivals.h"
#include "tests/support/scene_text.h"

#define STAND "stands: [{species: [a, b], scatter: {size: [500, 500], per_hectare: 60}}]\n"
#define WOOD                                                                                                 \
    "sough: 1\nseed: 5\nwind: {speed: 3, canopy_height: 0}\nspecies:\n"                                      \
    "  a: {preset: birch, height: 15, variants: 1}\n  b: {preset: spruce, height: 18, variants: 1}\n" STAND

static void evaluate(evaluation e, const char *path_name, contender *contenders, size_t count,
                     evaluation *after)
{
    camera_path path = {0};
    error err;
    e.path = &path;
    e.trees_per_ring = e.trees_per_ring ? e.trees_per_ring : 4;
    if (!path_open(&path, path_name, e.scene, e.seconds, &err) ||
        !evaluation_run(&e, contenders, count, &err))
        fail_msg("%s", err.text);
    for (const contender *c = contenders; c < contenders + count; c++)
        print_message(
            "%s, %g m/s, %s %g px: p95 %.2f, jump %.2f, %.1f%% within the reported %.1f, %.0f joint-steps\n",
            path_name, e.scene->wind.speed_m_s, c->name, c->tolerance_px, c->score.p95_px, c->score.jump_px,
            100 * c->score.kept_share, c->reported_px, c->joint_steps);
    contenders_free(contenders, count);
    free(path.items);
    if (after)
        *after = e;
}

static void assert_kept(const contender *c)
{
    assert_at_most(c->score.p95_px, c->tolerance_px);
    assert_at_most(c->score.jump_px, 0.5 * c->tolerance_px);
    assert_at_least(c->score.kept_share, CONTRACT_SHARE);
}

TEST(test_the_contract_holds_in_three_winds_at_three_tolerances)
{
    scene *s = scene_from_text(WOOD);
    size_t switching_ticks = 0;
    for (int doubling = -1; doubling <= 1; doubling++) {
        s->wind.speed_m_s = ldexpf(3, doubling);
        contender contenders[] = {{.tolerance_px = 1}, {.tolerance_px = 2}, {.tolerance_px = 8}};
        evaluate((evaluation){.scene = s, .seconds = 8}, "walking", contenders, COUNT_OF(contenders), NULL);
        for (size_t i = 0; i < COUNT_OF(contenders); i++)
            assert_kept(&contenders[i]);
        switching_ticks += contenders[0].score.switching_ticks;
        assert_at_most(contenders[2].joint_steps, 0.5 * contenders[0].joint_steps);
    }
    assert_at_least(switching_ticks, 30);
    scene_free(s);
}

TEST(test_it_is_broken_without_leaning_or_without_caution)
{
    scene *s = scene_from_text(WOOD);
    contender contenders[] = {{"without leaning", .tolerance_px = 2, .without_leaning = true},
                              {"without caution", {.caution = 0.25f}, .tolerance_px = 2},
                              {"none", .tolerance_px = 2}};
    assert_true(rival_parse("none", &contenders[2].policy, &(error){0}));
    evaluate((evaluation){.scene = s, .seconds = 4}, "walking", contenders, COUNT_OF(contenders), NULL);
    assert_at_least(contenders[0].score.p95_px, 2);
    assert_at_least(contenders[1].score.p95_px, 2);
    /* With nothing pruned, only packing and catching up stand between the client and the truth. */
    assert_at_most(contenders[2].score.p95_px, 0.5);
    scene_free(s);
}

TEST(test_it_holds_on_every_path_and_frames_own_up_after_a_jump)
{
    scene *s = scene_from_text(WOOD);
    const char *paths[] = {"standing",    "flying",       "turning", "zooming",
                           "teleporting", "sidestepping", "leaving"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        contender c = {.tolerance_px = 2};
        /* With 4 to a ring, one tree would stand for more than the 5% that may be over. */
        evaluate((evaluation){.scene = s, .seconds = 9, .trees_per_ring = 16}, paths[i], &c, 1, NULL);
        assert_kept(&c);
    }
    scene_free(s);
}

TEST(test_a_bare_tree_leans_as_bare_and_so_need_not_be_streamed)
{
    scene *s = scene_from_text(WOOD);
    contender leafy = {.tolerance_px = 2}, bare = leafy;
    evaluate((evaluation){.scene = s, .seconds = 4, .without_occlusion = true}, "standing", &leafy, 1, NULL);
    evaluate((evaluation){.scene = s, .seconds = 4, .autumn_share = 1, .without_occlusion = true}, "standing",
             &bare, 1, NULL);
    assert_kept(&bare);
    assert_at_most(bare.trees_streamed, leafy.trees_streamed);
    scene_free(s);
}

TEST(test_it_holds_for_a_lone_tree_at_any_distance)
{
    scene *s = scene_from_text(
        "sough: 1\nwind: {speed: 4, canopy_height: 0}\ntrees: [{species: aspen, at: [0, 0], height: 16}]\n");
    /* For one tree, a tolerance is as good as a distance. */
    contender contenders[8];
    for (size_t i = 0; i < COUNT_OF(contenders); i++)
        contenders[i] = (contender){.tolerance_px = powf(1.7f, (float)i)};
    evaluate((evaluation){.scene = s, .seconds = 60}, "standing", contenders, COUNT_OF(contenders), NULL);
    for (size_t i = 0; i < COUNT_OF(contenders); i++)
        assert_kept(&contenders[i]);
    scene_free(s);
}

TEST(test_a_storm_drops_no_tick_and_the_reported_tolerance_stays_true)
{
    scene *s = scene_from_text(WOOD);
    s->wind.speed_m_s = 0;
    const timed_wind winds[] = {{2, 25, 0}, {10, 0, 0}};
    contender c = {.tolerance_px = 2};
    evaluation e = {.scene = s,
                    .seconds = 18,
                    .winds = winds,
                    .wind_count = COUNT_OF(winds),
                    .joint_steps_a_tick = 400e3f};
    evaluate(e, "walking", &c, 1, &e);
    assert_at_most(e.longest_tick_share, 1);
    assert_at_least(c.reported_px, 2.5);
    assert_at_least(c.score.kept_share, CONTRACT_SHARE);
    scene_free(s);
}

TEST(test_it_holds_at_the_edge_of_a_closed_stand_when_the_wind_turns_round)
{
    scene *s = scene_from_text(
        "sough: 1\nwind: {speed: 8, direction: 0}\n"
        "species: {a: {preset: birch, height: 15, variants: 1}}\n"
        "stands: [{species: a, scatter: {at: [0, -130], size: [100, 100], per_hectare: 400}}]\n");
    const timed_wind winds[] = {{4, 8, 180}};
    contender c = {.tolerance_px = 2};
    evaluate((evaluation){.scene = s, .seconds = 16, .winds = winds, .wind_count = 1}, "standing", &c, 1,
             NULL);
    assert_kept(&c);
    scene_free(s);
}

TEST(test_it_holds_for_trees_from_real_files)
{
    const char *corpus = getenv("SOUGH_CORPUS");
    if (!corpus)
        skip();
    char yaml[2 * 4096];
    snprintf(yaml, sizeof yaml,
             "sough: 1\nwind: {speed: 4, canopy_height: 0}\nspecies:\n  a: {file: "
             "'%s/lparser/k3d-abop-monopodial-tree.ls', "
             "height: 14, variants: 1}\n"
             "  b: {file: '%s/lparser/v2-tree1.ls', height: 12, variants: 1}\n" STAND,
             corpus, corpus);
    scene *s = scene_from_text(yaml);
    contender contenders[] = {{.tolerance_px = 1}, {.tolerance_px = 2}, {.tolerance_px = 8}};
    evaluate((evaluation){.scene = s, .seconds = 8}, "walking", contenders, COUNT_OF(contenders), NULL);
    for (size_t i = 0; i < COUNT_OF(contenders); i++)
        assert_kept(&contenders[i]);
    scene_free(s);
}

TEST(test_it_holds_where_most_trees_are_hidden_and_they_cost_little)
{
    scene *s = scene_from_text(
        "sough: 1\nseed: 4108\nwind: {speed: 6, canopy_height: 0}\nspecies:\n  a: {preset: birch, height: "
        "17, variants: 1}\n"
        "  b: {preset: spruce, height: 20, variants: 1}\nstands: [{species: [a, b], scatter: {size: [500, "
        "500], per_hectare: 400}}]\n");
    const char *paths[] = {"sidestepping", "leaving", "walking"};
    contender with = {.tolerance_px = 2}, without = with, misled = with;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        evaluate((evaluation){.scene = s, .seconds = 7, .trees_per_ring = 8}, paths[i], &with, 1, NULL);
        assert_kept(&with);
    }
    evaluate((evaluation){.scene = s, .seconds = 7, .without_occlusion = true}, "walking", &without, 1, NULL);
    assert_kept(&without);
    assert_at_most(with.trees_streamed, without.trees_streamed / 4);

    /* A game with thin leaves must say so: the check can tell if it does not. */
    contender told = {.tolerance_px = 2};
    misled.without_stating_opacity = true;
    contender both[] = {told, misled};
    evaluate((evaluation){.scene = s, .seconds = 5, .trees_per_ring = 8, .leaf_opacity = 0.02f}, "standing",
             both, 2, NULL);
    assert_kept(&both[0]);
    assert_at_least(both[1].score.pixels_p95_px, 2);
    scene_free(s);
}

static void assert_kept_in_unseen_wood(int seed, float wind_m_s, const char *a, const char *b)
{
    char yaml[3 * 4096];
    snprintf(yaml, sizeof yaml,
             "sough: 1\nseed: %d\nwind: {speed: %g, canopy_height: 0}\nspecies:\n  a: {%s, variants: 1}\n  "
             "b: {%s, variants: "
             "1}\n" STAND,
             seed, wind_m_s, a, b);
    scene *s = scene_from_text(yaml);
    contender contenders[] = {{.tolerance_px = 1}, {.tolerance_px = 2}, {.tolerance_px = 8}};
    evaluate((evaluation){.scene = s, .seconds = 8, .trees_per_ring = 24}, "walking", contenders,
             COUNT_OF(contenders), NULL);
    for (size_t i = 0; i < COUNT_OF(contenders); i++)
        assert_kept(&contenders[i]);
    scene_free(s);
}

/* Never tune a number on these seeds or species. If one fails, find the cause on others. */
TEST(test_it_holds_for_seeds_and_species_that_no_fit_has_used)
{
    assert_kept_in_unseen_wood(4101, 4, "preset: willow, height: 9", "preset: pine, height: 14");
    char fork[4096 + 64], *path = realpath("tests/samples/1/fork.ls", NULL);
    snprintf(fork, sizeof fork, "file: '%s', height: 8", path);
    free(path);
    assert_kept_in_unseen_wood(4102, 7, "preset: aspen, height: 11", fork);
}

TEST(test_it_holds_in_the_garden)
{
    error err;
    scene *s = scene_load("scenes/garden.yaml", &(parallel){0}, &err);
    assert_non_null(s);
    contender contenders[] = {{.tolerance_px = 2}, {.tolerance_px = 8}};
    evaluate((evaluation){.scene = s, .seconds = 6, .sampled_only = true}, "walking", contenders,
             COUNT_OF(contenders), NULL);
    for (size_t i = 0; i < COUNT_OF(contenders); i++)
        assert_kept(&contenders[i]);
    scene_free(s);
}

TEST(test_the_gardens_own_path_needs_the_finer_cages)
{
    scene *s = scene_load("scenes/garden.yaml", &(parallel){0}, &(error){0});
    assert_non_null(s);
    contender contenders[] = {{"error", .tolerance_px = 2}, {"coarsest", .tolerance_px = 2}};
    assert_true(rival_parse("fixed:0", &contenders[1].policy, &(error){0}));
    evaluate((evaluation){.scene = s, .seconds = 6, .trees_per_ring = 12}, "scenes/paths/garden.yaml",
             contenders, COUNT_OF(contenders), NULL);
    assert_kept(&contenders[0]);
    assert_at_least(contenders[1].score.p95_px, 2);
    scene_free(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_contract_holds_in_three_winds_at_three_tolerances),
        cmocka_unit_test(test_it_is_broken_without_leaning_or_without_caution),
        cmocka_unit_test(test_it_holds_on_every_path_and_frames_own_up_after_a_jump),
        cmocka_unit_test(test_it_holds_for_a_lone_tree_at_any_distance),
        cmocka_unit_test(test_a_storm_drops_no_tick_and_the_reported_tolerance_stays_true),
        cmocka_unit_test(test_it_holds_for_trees_from_real_files),
        cmocka_unit_test(test_it_holds_for_seeds_and_species_that_no_fit_has_used),
        cmocka_unit_test(test_it_holds_where_most_trees_are_hidden_and_they_cost_little),
        cmocka_unit_test(test_it_holds_in_the_garden),
        cmocka_unit_test(test_the_gardens_own_path_needs_the_finer_cages),
        cmocka_unit_test(test_it_holds_at_the_edge_of_a_closed_stand_when_the_wind_turns_round),
        cmocka_unit_test(test_a_bare_tree_leans_as_bare_and_so_need_not_be_streamed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
