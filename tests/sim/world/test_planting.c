#include "proto/base/random.h"
#include "sim/scene/tiles.h"
#include "tests/support/scene_text.h"

#define HEAD "sough: 1\nspecies: {mine: {file: mine.ls}}\n"
#define STAND "- {species: mine, height: [12, 25], scatter: {size: [300, 200], per_hectare: 400}}\n"

static float closest_pair_m(const scene *s)
{
    float closest_m = INFINITY;
    for (uint32_t i = 0; i < s->tree_count; i++)
        for (uint32_t k = 0; k < i; k++)
            closest_m = minf(closest_m, vec3_distance(s->trees[i].position_m, s->trees[k].position_m));
    return closest_m;
}

static void check_index(const scene *s)
{
    for (uint32_t i = 0; i < s->tree_count; i++) {
        const vec3 at_m = s->trees[i].position_m;
        const tree_span span =
            scene_tile(s, (int32_t)floorf(at_m.x / SCENE_TILE_M), (int32_t)floorf(at_m.z / SCENE_TILE_M));
        assert_in_range(i, span.first, span.first + span.count - 1);
        assert_int_equal(scene_find_tree(s, s->trees[i].id), i);
    }
    uint32_t indexed = 0;
    size_t cursor = 0;
    for (const planted_tile *t; (t = id_map_next(s->tiles, &cursor));)
        indexed += t->trees.count;
    assert_int_equal(indexed, s->tree_count);
}

TEST(a_stand_is_even_and_as_dense_as_asked)
{
    scene *s = scene_from_text(HEAD "stands:\n" STAND);
    assert_int_equal(s->tree_count, 2400);
    check_index(s);
    assert_at_least(closest_pair_m(s), 1.2);
    int quarters[4] = {0}, facings[4] = {0}, tall = 0;
    for (uint32_t i = 0; i < s->tree_count; i++) {
        const placement *tree = &s->trees[i];
        const vec3 facing = quat_rotate(tree->rotation, (vec3){1, 0, 0});
        assert_true(fabsf(tree->position_m.x) <= 150 && fabsf(tree->position_m.z) <= 100);
        assert_between(tree_height_m(s, tree), 12, 25);
        assert_between(tree->scale, 0.83, 1.21);
        quarters[(tree->position_m.x < 0) + 2 * (tree->position_m.z < 0)]++;
        facings[(facing.x < 0) + 2 * (facing.z < 0)]++;
        tall += tree_height_m(s, tree) > 18.5f;
    }
    /* Chance alone gives a standard deviation of 21 in a quarter, and of 24 in a half. */
    for (int i = 0; i < 4; i++) {
        assert_near(quarters[i], 600, 20);
        assert_near(facings[i], 600, 84);
    }
    assert_near(tall, 1200, 96);
    scene_free(s);
}

TEST(stands_keep_off_each_other_and_their_clearings)
{
    scene *s = scene_from_text(HEAD "stands:\n" STAND STAND "trees: [{species: mine, at: [64, 0]}]");
    assert_int_equal(s->tree_count, 4801);
    assert_near(tree_with_id(s, 0)->position_m.x, 64, 0);
    assert_at_least(closest_pair_m(s), 1);
    check_index(s);
    scene_free(s);

    s = scene_from_text(HEAD "stands: [{species: mine, scatter: {size: [100, 100], per_hectare: 1000, "
                             "at: [500, -70], clearing: 20}}]");
    assert_near(s->tree_count, 1000 - 0.1 * PI * 400, 15);
    for (uint32_t i = 0; i < s->tree_count; i++)
        assert_between(vec3_distance(s->trees[i].position_m, (vec3){500, 0, -70}), 20, 71);
    scene_free(s);
}

/* Stored edits know a tree by its place, which here depends on the order in which tiles are spaced. */
TEST(overlapping_stands_keep_their_places_from_release_to_release)
{
    static const struct {
        int width_m, depth_m;
        uint64_t hash;
    } cases[] = {
        {250, 250, 0xf724b7e64fc3cd4f}, {500, 250, 0x63fbf268f0d69875}, {900, 700, 0x461f960cea84f847}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char stand[128], text[1024];
        snprintf(stand, sizeof stand, "  - {species: mine, scatter: {size: [%d, %d], per_hectare: 800}}\n",
                 cases[i].width_m, cases[i].depth_m);
        snprintf(text, sizeof text, HEAD "stands:\n%s%s", stand, stand);
        scene *s = scene_from_text(text);
        uint64_t hash = 0;
        for (uint32_t k = 0; k < s->tree_count; k++) {
            const int32_t x_m = (int32_t)s->trees[k].position_m.x, z_m = (int32_t)s->trees[k].position_m.z;
            hash = hash_bytes(hash_bytes(hash, &x_m, sizeof x_m), &z_m, sizeof z_m);
        }
        assert_int_equal(hash, cases[i].hash);
        scene_free(s);
    }
}

TEST(far_flung_trees_cost_only_their_own_tiles)
{
    scene *s = scene_from_text(
        HEAD "trees: [{species: mine, at: [-99999, 99999]}, {species: mine, at: [-64, -0.01]}]\n"
             "stands: [{species: mine, scatter: {size: [2e5, 2e5], per_hectare: 1e-4}}]");
    assert_int_equal(s->tree_count, 402);
    assert_true(s->tiles->capacity <= 1024);
    check_index(s);
    assert_int_equal(scene_tile(s, -1, -1).count, 1);
    assert_int_equal(scene_tile(s, INT32_MAX, INT32_MIN).count, 0);
    scene_free(s);
}

/* Saved worlds name trees by id. If these figures change, so must SCATTER_VERSION. */
TEST(a_seed_always_gives_the_same_forest)
{
    scene *s = scene_from_text(HEAD "seed: 7\nterrain: {relief: 30}\nstands:\n" STAND);
    scene *other = scene_from_text(HEAD "seed: 8\nterrain: {relief: 30}\nstands:\n" STAND);
    const placement *tree = tree_with_id(s, 1234);
    assert_near(vec3_distance(tree->position_m, (vec3){26.4381561f, -2.08277416f, 5.76546478f}), 0, 0);
    assert_near(tree->rotation.y, 0.284729034f, 0);
    assert_at_least(vec3_distance(tree->position_m, tree_with_id(other, 1234)->position_m), 0.1);
    scene_free(s);
    scene_free(other);
}

TEST(hills_roll_gently_and_trees_stand_on_them)
{
    scene *s =
        scene_from_text(HEAD "terrain: {relief: 30, spacing: 600}\ntrees: [{species: mine, at: [90, 70]}]\n"
                             "stands:\n" STAND STAND);
    for (uint32_t i = 0; i < s->tree_count; i++) {
        const vec3 at_m = s->trees[i].position_m;
        assert_near(at_m.y, scene_ground_m(s, at_m.x, at_m.z), 0);
    }
    assert_near(scene_ground_m(s, 0, 0), 0, 0);
    float low_m = 0, high_m = 0;
    for (int x = -3000; x < 3000; x++) {
        const float here_m = scene_ground_m(s, (float)x, 0.3f * (float)x);
        assert_at_most(fabsf(scene_ground_m(s, (float)x + 1, 0.3f * (float)x) - here_m), 0.45);
        low_m = minf(low_m, here_m);
        high_m = maxf(high_m, here_m);
    }
    assert_between(high_m - low_m, 20, 55);
    scene_free(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stand_is_even_and_as_dense_as_asked),
        cmocka_unit_test(stands_keep_off_each_other_and_their_clearings),
        cmocka_unit_test(overlapping_stands_keep_their_places_from_release_to_release),
        cmocka_unit_test(far_flung_trees_cost_only_their_own_tiles),
        cmocka_unit_test(a_seed_always_gives_the_same_forest),
        cmocka_unit_test(hills_roll_gently_and_trees_stand_on_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
