/* What hides a tree, and what follows from its being hidden. */
#include "clients/cli/eval/coverage.h"
#include "lod/viewer/inspection.h"
#include "tests/support/stage.h"

#define SPECIES                                                                                              \
    "species:\n  oak: {preset: oak, height: 14, variants: 1}\n  pine: {preset: pine, height: 14, variants: " \
    "1}\n"

/* Tree 0 stands 40 m north of the origin, and a thicket of oaks half way there. */
#define BEHIND_THICKET                                                                                       \
    "sough: 1\nwind: {speed: 6, canopy_height: 0}\n" SPECIES "trees: [{species: pine, at: [0, -40]}]\n"      \
    "stands: [{species: oak, scatter: {size: [24, 20], at: [0, -20], per_hectare: 300}}]\n"

#define DENSE_WOOD                                                                                           \
    "sough: 1\nseed: 3\nwind: {speed: 6, canopy_height: 0}\n" SPECIES                                        \
    "stands: [{species: [oak, pine], scatter: {size: [700, 700], per_hectare: 400}}]\n"

enum {
    VIEWER = 1,
    OTHER = 2,
};

static camera at_crown_height(void)
{
    camera c = camera_at(0, 8, 0);
    c.tolerance_px = 0.5f;
    return c;
}

static float shown_share(const stage *s, int client, uint64_t tree)
{
    tree_inspection found;
    assert_true(ticker_inspect(s->ticker, viewer_list_find(&s->ticker->viewers, (uint64_t)client), tree,
                               &found, &(error){0}));
    return found.shown_share;
}

static stage open_aimed(const char *yaml, camera c)
{
    stage s = stage_open(stage_def(yaml));
    stage_aim(&s, VIEWER, c);
    stage_run(&s, 15);
    return s;
}

/* The caller frees. */
static uint32_t *every_tree(const scene *s)
{
    uint32_t *all = NEW(uint32_t, s->tree_count);
    for (uint32_t i = 0; i < s->tree_count; i++)
        all[i] = i;
    return all;
}

static void edit_thicket(stage *s, edit e)
{
    for (e.tree = 1; e.tree < s->scene->tree_count; e.tree++)
        stage_edit(s, e);
}

TEST(test_a_hidden_tree_only_leans_unless_it_is_pinned_or_the_camera_sees_through)
{
    stage s = open_aimed(BEHIND_THICKET, at_crown_height());
    assert_at_most(shown_share(&s, VIEWER, 0), 0.02);
    assert_true(stage_detail(&s, VIEWER, 0) == 0);
    const uint32_t top =
        s.scene->models[s.scene->trees[scene_find_tree(s.scene, 0)].model].model->skeleton.level_end[0] - 1;
    const vec3 before_m = stage_drawn_m(&s, VIEWER, 0, top);
    stage_run(&s, 30);
    assert_at_least(vec3_distance(stage_drawn_m(&s, VIEWER, 0, top), before_m), 0.001);

    camera through = at_crown_height();
    through.occlusion = false;
    stage_aim(&s, OTHER, through);
    stage_run(&s, 45);
    assert_true(shown_share(&s, OTHER, 0) == 1);
    assert_at_least(stage_detail(&s, OTHER, 0), 2);
    assert_true(stage_detail(&s, VIEWER, 0) == 0);

    stage_pin(&s, VIEWER, (pin){.tree = 0});
    stage_run(&s, 45);
    assert_at_least(stage_detail(&s, VIEWER, 0), 4);
    stage_close(&s);
}

TEST(test_thinner_leaves_hide_less)
{
    camera c = at_crown_height();
    stage s = open_aimed(BEHIND_THICKET, c);
    const float opacities[] = {0.025f, 0};
    for (size_t i = 0; i < COUNT_OF(opacities); i++) {
        const float before = shown_share(&s, VIEWER, 0);
        c.leaf_opacity = opacities[i];
        stage_aim(&s, VIEWER, c);
        stage_run(&s, 1);
        assert_true(shown_share(&s, VIEWER, 0) > before);
    }
    assert_at_least(shown_share(&s, VIEWER, 0), CONTRACT_SHOWN_SHARE);
    stage_close(&s);
}

TEST(test_trees_that_are_felled_removed_or_bare_uncover_what_is_behind)
{
    const edit_kind kinds[] = {EDIT_FELL, EDIT_REMOVE, EDIT_SHED, EDIT_AUTUMN};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        stage s = open_aimed(BEHIND_THICKET, at_crown_height());
        edit e = edit_blank(kinds[i]);
        e.share = kinds[i] >= EDIT_SHED ? 1.0f : NAN;
        e.duration_s = kinds[i] == EDIT_AUTUMN ? 0.1f : NAN;
        (kinds[i] == EDIT_AUTUMN ? stage_edit : edit_thicket)(&s, e);
        stage_run(&s, 2);
        assert_at_least(shown_share(&s, VIEWER, 0), CONTRACT_SHOWN_SHARE);
        stage_run(&s, 45);
        assert_at_least(stage_detail(&s, VIEWER, 0), 2);
        stage_close(&s);
    }
}

TEST(test_planted_trees_hide_and_are_hidden)
{
    stage s = open_aimed("sough: 1\n" SPECIES
                         "trees: [{species: pine, at: [0, -40]}, {species: oak, at: [0, 900]}]\n",
                         at_crown_height());
    assert_at_least(shown_share(&s, VIEWER, 0), 0.9);
    edit e = edit_blank(EDIT_PLANT);
    snprintf(e.species, sizeof e.species, "oak");
    for (int i = 0; i < 49; i++) {
        const int row = i / 7, column = i % 7;
        e.tree = 100 + (uint64_t)i;
        e.at_m = i ? (vec3){3.0f * (float)(column - 3), 0, -11 - 3.0f * (float)row} : (vec3){0, 0, -50};
        stage_edit(&s, e);
    }
    stage_run(&s, 2);
    assert_at_most(shown_share(&s, VIEWER, 0), 0.02);
    assert_at_most(shown_share(&s, VIEWER, 100), 0.02);
    stage_close(&s);
}

TEST(test_a_tree_is_ready_before_it_is_uncovered)
{
    camera c = at_crown_height();
    stage s = open_aimed(BEHIND_THICKET, c);
    const uint32_t tree = (uint32_t)scene_find_tree(s.scene, 0);
    uint32_t *all = every_tree(s.scene);
    ray_caster truth = {s.scene, .leaf_opacity = NAN};
    ray_caster_open(&truth, all, s.scene->tree_count, &(parallel){0});
    /* It runs east, and keeps looking at the tree. */
    while (coverage_of_tree(&truth, &c, tree, 0).shown_share < CONTRACT_SHOWN_SHARE) {
        c.eye_m.x += 5.0f / 30;
        c.forward = vec3_unit((vec3){-c.eye_m.x, 0, -40}, VEC3_UP);
        stage_aim(&s, VIEWER, c);
        stage_run(&s, 1);
        assert_at_most(c.eye_m.x, 100);
    }
    assert_at_least(c.eye_m.x, 10);
    assert_at_least(stage_detail(&s, VIEWER, 0), 2);
    ray_caster_close(&truth);
    free(all);
    stage_close(&s);
}

TEST(test_a_trunk_that_one_step_would_pass_hides_nothing)
{
    stage s = open_aimed("sough: 1\n" SPECIES
                         "trees: [{species: oak, at: [0, -60]}, {species: pine, at: [0, -0.5]}]\n",
                         camera_at(0, 1.7f, 0));
    assert_at_least(shown_share(&s, VIEWER, 0), 0.8);
    stage_close(&s);
}

TEST(test_a_wide_crown_shows_in_front_of_trees_whose_trunks_are_nearer)
{
    camera c = camera_at(1.5f, 12.5f, 1.5f);
    stage s =
        open_aimed("sough: 1\nspecies:\n  oak: {preset: oak, height: 24, variants: 1}\n"
                   "  spruce: {preset: spruce, height: 26, variants: 1}\n"
                   "trees: [{species: oak, at: [0, -24]}]\n"
                   "stands: [{species: spruce, scatter: {size: [40, 3], at: [0, -21], per_hectare: 2500}}]\n",
                   c);
    uint32_t *all = every_tree(s.scene);
    ray_caster truth = {s.scene, .leaf_opacity = NAN};
    ray_caster_open(&truth, all, s.scene->tree_count, &(parallel){0});
    const float real = coverage_of_tree(&truth, &c, (uint32_t)scene_find_tree(s.scene, 0), 0).shown_share;
    assert_at_least(real, CONTRACT_SHOWN_SHARE);
    assert_between(shown_share(&s, VIEWER, 0), 0.6 * real, 2 * real);
    ray_caster_close(&truth);
    free(all);
    stage_close(&s);
}

TEST(test_a_hill_hides_just_the_trees_that_rays_cannot_reach)
{
    camera c = camera_default();
    stage s =
        stage_open(stage_def("sough: 1\nseed: 4\nterrain: {relief: 90, spacing: 250}\n" SPECIES
                             "stands: [{species: pine, scatter: {size: [400, 400], per_hectare: 12}}]\n"));
    uint32_t *all = every_tree(s.scene);
    ray_caster truth = {s.scene, .leaf_opacity = NAN};
    ray_caster_open(&truth, all, s.scene->tree_count, &(parallel){0});
    c.eye_m.y = 1.7f;
    c.fov_deg = 120;
    stage_aim(&s, VIEWER, c);
    stage_run(&s, 2);
    int hidden = 0, shown = 0;
    for (uint32_t i = 0; i < s.scene->tree_count; i++) {
        const float estimate = shown_share(&s, VIEWER, s.scene->trees[i].id);
        const float real = coverage_of_tree(&truth, &c, i, 0).shown_share;
        assert_true(real < CONTRACT_SHOWN_SHARE || estimate >= 0.5f * CONTRACT_SHOWN_SHARE);
        hidden += estimate == 0;
        shown += real >= CONTRACT_SHOWN_SHARE;
    }
    assert_at_least(hidden, 5);
    assert_at_least(shown, 3);
    ray_caster_close(&truth);
    free(all);
    stage_close(&s);
}

TEST(test_viewers_in_one_place_share_a_map_and_scan_few_trees)
{
    stage s = open_aimed(DENSE_WOOD, camera_at(1, 1.7f, 1));
    for (int client = OTHER; client < STAGE_SEATS; client++) {
        camera c = camera_at(1 + 0.05f * (float)client, 1.7f, 1);
        c.forward = (vec3){sinf((float)client), 0, cosf((float)client)};
        c.occlusion = client != OTHER;
        stage_aim(&s, client, c);
    }
    stage_run(&s, 30);
    /* They stand still, so they have a narrow cell's map as well as a wide one's. */
    assert_int_equal(s.ticker->occlusion.builds, 2);
    const relevancy *with = &viewer_list_find(&s.ticker->viewers, VIEWER)->relevancy,
                    *without = &viewer_list_find(&s.ticker->viewers, OTHER)->relevancy;
    assert_at_most(with->all.count, 0.5 * (double)without->all.count);
    stage_close(&s);
}

TEST(test_walkers_share_a_wide_cell_and_one_that_stops_gets_a_narrow_one)
{
    stage s = open_aimed(DENSE_WOOD, camera_at(0.2f, 1.7f, 0.2f));
    const uint64_t builds = s.ticker->occlusion.builds;
    for (int tick = 0; tick < 45; tick++) {
        stage_aim(&s, VIEWER, camera_at(0.2f + 0.025f * (float)tick, 1.7f, 0.2f));
        stage_run(&s, 1);
    }
    assert_int_equal(s.ticker->occlusion.builds, builds);
    stage_run(&s, 30);
    assert_int_equal(s.ticker->occlusion.builds, builds + 1);
    stage_close(&s);
}

TEST(test_tiles_that_show_are_sent_before_those_as_near_that_do_not)
{
    ticker_def def = stage_def(DENSE_WOOD);
    def.stepped = false;
    stage s = stage_open(def);
    stage_aim(&s, VIEWER, camera_at(32, 60, 32));
    const asset_streamer *assets = &viewer_list_find(&s.ticker->viewers, VIEWER)->assets;
    for (int tick = 0; !asset_streamer_has_tile(assets, (tile_key){0, -4}); tick++) {
        assert_at_most(tick, 3000);
        assert_false(asset_streamer_has_tile(assets, (tile_key){0, 3}));
        stage_run(&s, 1);
    }
    stage_close(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_hidden_tree_only_leans_unless_it_is_pinned_or_the_camera_sees_through),
        cmocka_unit_test(test_thinner_leaves_hide_less),
        cmocka_unit_test(test_trees_that_are_felled_removed_or_bare_uncover_what_is_behind),
        cmocka_unit_test(test_planted_trees_hide_and_are_hidden),
        cmocka_unit_test(test_a_tree_is_ready_before_it_is_uncovered),
        cmocka_unit_test(test_a_trunk_that_one_step_would_pass_hides_nothing),
        cmocka_unit_test(test_a_wide_crown_shows_in_front_of_trees_whose_trunks_are_nearer),
        cmocka_unit_test(test_a_hill_hides_just_the_trees_that_rays_cannot_reach),
        cmocka_unit_test(test_viewers_in_one_place_share_a_map_and_scan_few_trees),
        cmocka_unit_test(test_walkers_share_a_wide_cell_and_one_that_stops_gets_a_narrow_one),
        cmocka_unit_test(test_tiles_that_show_are_sent_before_those_as_near_that_do_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
