/* Soft plants, from the wind to what a viewer draws. */
#include "sim/soft/shape.h"
#include "tests/support/stage.h"

/* Coarse, since these tests are of what surrounds the solver. */
#define SPECIES "species: {hedge: {soft: {elements: 300}}, banana: {soft: {elements: 150}}, cactus: {}}\n"
#define STILL_HEDGE(placing) "sough: 1\nwind: {speed: 0}\n" SPECIES "trees: [{species: hedge, " placing "}]\n"

enum {
    VIEWER = 1,
    OTHER = 2
};

typedef LIST(vec3) point_list;

static stage open_at(const char *yaml, float distance_m)
{
    stage s = stage_open(stage_def(yaml));
    stage_aim(&s, VIEWER, camera_at(0, 1, distance_m));
    stage_run(&s, 2);
    return s;
}

static point_list drawn_surface(stage *s, uint64_t tree)
{
    replica *r = &s->seats[VIEWER].replica;
    drawn_pose posed;
    point_list points = {0};
    assert_true(replica_pose(r, tree, (double)ticker_now(s->ticker), &posed));
    points.count = posed.skeleton->cage->vertex_count;
    assert_true(replica_skin(r, &posed, LIST_RESERVE(points, points.count), points.count));
    return points;
}

static float furthest_from_m(stage *s, const point_list *rest)
{
    const point_list now = drawn_surface(s, 0);
    float furthest_m = 0;
    for (size_t i = 0; i < now.count; i++)
        furthest_m = maxf(furthest_m, vec3_distance(now.items[i], rest->items[i]));
    free(now.items);
    return furthest_m;
}

static wire_hit cast(stage *s, wire_query q, vec3 from_m, vec3 to_m)
{
    const wire_ray r = {from_m, vec3_sub(to_m, from_m), 500};
    q.rays = (bytes){(const uint8_t *)&r, sizeof r};
    return stage_query(s, &q).hits[0];
}

TEST(test_nearer_viewers_get_finer_cages_and_a_far_plant_still_leans)
{
    stage s = open_at("sough: 1\nwind: {speed: 6}\n" SPECIES "trees: [{species: banana}]\n", 450);
    const point_list first = drawn_surface(&s, 0);
    float moved_m = 0, last_detail = 0;
    for (int i = 0; i < 10; i++, stage_run(&s, 6))
        moved_m = maxf(moved_m, furthest_from_m(&s, &first));
    assert_true(stage_detail(&s, VIEWER, 0) == 0 && ticker_stats(s.ticker).joints_simulated == 0);
    assert_at_least(moved_m, 0.005);
    for (int halvings = 0; halvings < 7; halvings++) {
        stage_aim(&s, VIEWER, camera_at(0, 1, ldexpf(128, -halvings)));
        stage_run(&s, 40);
        assert_at_least(stage_detail(&s, VIEWER, 0), last_detail);
        last_detail = stage_detail(&s, VIEWER, 0);
    }
    assert_true(last_detail == (float)s.scene->models[0].model->skeleton.level_count && last_detail > 1);
    free(first.items);
    stage_close(&s);
}

TEST(test_fronds_woken_late_in_a_strong_wind_join_those_that_swayed_all_along)
{
    const char *yaml = "sough: 1\nseed: 11\nwind: {speed: 12}\ntrees: [{species: banana}]\n";
    stage early = open_at(yaml, 1), late = open_at(yaml, 1);
    for (int visit = 0; visit < 4; visit++) {
        stage_aim(&late, VIEWER, camera_at(0, 1, 2000));
        stage_run(&late, 150);
        stage_aim(&late, VIEWER, camera_at(0, 1, 1));
        stage_run(&late, 120);
        stage_run(&early, 270);
        const point_list drawn = drawn_surface(&early, 0);
        assert_at_most(furthest_from_m(&late, &drawn), 0.008);
        free(drawn.items);
    }
    stage_close(&early);
    stage_close(&late);
}

TEST(test_the_policy_fixed_0_simulates_only_the_coarsest_cage)
{
    ticker_def def = stage_def("sough: 1\nwind: {speed: 6}\n" SPECIES "trees: [{species: hedge}]\n");
    def.policy.level_reach_m[0] = INFINITY;
    stage s = stage_open(def);
    stage_aim(&s, VIEWER, camera_at(0, 1, 2));
    stage_run(&s, 20);
    const skeleton *k = &s.scene->models[0].model->skeleton;
    assert_int_equal(ticker_stats(s.ticker).joints_simulated, k->level_end[0]);
    assert_int_equal(replica_record(&s.seats[VIEWER].replica, 0, 0)->joint_count, k->level_end[0]);
    assert_at_most(k->level_end[0], k->joint_count / 3.0);
    stage_close(&s);
}

TEST(test_a_collider_dents_a_turned_and_scaled_hedge_feels_it_and_it_springs_back)
{
    stage s = open_at(STILL_HEDGE("heading: 90, scale: 1.3"), 4);
    const point_list rest = drawn_surface(&s, 0);
    vec3 force_n = VEC3_ZERO;
    /* Its long side now faces west, 0.58 m from its middle. */
    for (int tick = 0; tick < 40; tick++) {
        const wire_collider ball = {
            7,
            0,
            {{-1.2f + 0.025f * (float)(tick < 20 ? tick : 20), 1.2f, 0}, QUAT_IDENTITY},
            .radius_m = 0.4f,
            0.3f};
        stage_hold(&s, VIEWER, REQUEST_COLLIDERS, &ball, sizeof ball);
        stage_run(&s, 1);
        force_n = vec3_add_scaled(force_n, s.seats[VIEWER].force.force_n, tick >= 30 ? 0.1f : 0.0f);
    }
    assert_between(furthest_from_m(&s, &rest), 0.15, 0.8);
    assert_at_least(-force_n.x, maxf(1, 2 * fabsf(force_n.z)));
    const wire_hit dent = cast(&s, (wire_query){.tick = NAN, .accuracy_m = 0.02f, .kinds = 3},
                               (vec3){-3, 1.2f, 0}, (vec3){0, 1.2f, 0});
    assert_true(dent.what == 2);
    assert_between(dent.point_m.x, -0.4, -0.1);

    stage_hold(&s, VIEWER, REQUEST_COLLIDERS, NULL, 0);
    stage_run(&s, 400);
    assert_at_most(furthest_from_m(&s, &rest), 1e-3);
    assert_int_equal(ticker_stats(s.ticker).joints_simulated, 0);
    free(rest.items);
    stage_close(&s);
}

TEST(test_a_hedge_is_pulled_by_the_joint_that_a_ray_names_and_rung_by_a_blow)
{
    stage s = open_at(STILL_HEDGE("at: [0, 0]"), 4);
    const point_list rest = drawn_surface(&s, 0);
    const wire_hit top = cast(&s, (wire_query){.tick = NAN, .accuracy_m = 0.02f, .kinds = 3},
                              (vec3){0, 1.3f, 3}, (vec3){0, 1.3f, 0});
    const vec3 goal_m = vec3_add(stage_drawn_m(&s, VIEWER, 0, top.joint), (vec3){0, 0, 0.25f});
    const wire_grab grab = {0, 3, top.joint, 1, goal_m, .most_n = 5000};
    stage_hold(&s, VIEWER, REQUEST_GRABS, &grab, sizeof grab);
    stage_run(&s, 45);
    assert_at_most(vec3_distance(stage_drawn_m(&s, VIEWER, 0, top.joint), goal_m), 0.05);
    assert_between(-s.seats[VIEWER].force.force_n.z, 1, 5000);
    stage_hold(&s, VIEWER, REQUEST_GRABS, NULL, 0);
    stage_run(&s, 300);
    assert_at_most(furthest_from_m(&s, &rest), 2e-3);

    edit e = edit_of_tree(EDIT_IMPULSE, 0);
    e.at_m = top.point_m;
    e.impulse_n_s = (vec3){0, 0, -20};
    stage_edit(&s, e);
    stage_run(&s, 5);
    assert_at_least(furthest_from_m(&s, &rest), 0.02);
    assert_false(stage_try(&s, EDITOR, (request){REQUEST_EDIT, .edit = edit_of_tree(EDIT_FELL, 0)}));
    assert_non_null(strstr(s.seats[EDITOR].refusal.text, "remove it instead"));
    free(rest.items);
    stage_close(&s);
}

TEST(test_a_banana_bends_when_pulled_by_the_joint_that_a_ray_on_its_stem_names)
{
    stage s = open_at("sough: 1\nwind: {speed: 0}\n" SPECIES "trees: [{species: banana}]\n", 4);
    const point_list rest = drawn_surface(&s, 0);
    const wire_hit stem = cast(&s, (wire_query){.tick = NAN, .accuracy_m = 0.02f, .kinds = 3},
                               (vec3){0, 0.9f, 3}, (vec3){0, 0.9f, 0});
    assert_at_most(fabsf(stem.point_m.z), 0.11);
    const vec3 goal_m = vec3_add(stage_drawn_m(&s, VIEWER, 0, stem.joint), (vec3){0, 0, 0.3f});
    const wire_grab grab = {0, 3, stem.joint, 1, goal_m, .most_n = 500};
    stage_hold(&s, VIEWER, REQUEST_GRABS, &grab, sizeof grab);
    stage_run(&s, 20);
    print_message("the pull moves it %.2f m\n", furthest_from_m(&s, &rest));
    assert_at_least(furthest_from_m(&s, &rest), 0.1);
    free(rest.items);
    stage_close(&s);
}

TEST(test_rays_meet_a_frond_where_it_is_drawn_and_a_cactus_as_wood)
{
    stage s = open_at("sough: 1\nwind: {speed: 8}\n" SPECIES
                      "trees: [{species: banana, heading: 50}, {species: cactus, at: [9, 0]}]\n",
                      5);
    stage_run(&s, 60);
    const cage *c = s.scene->models[0].model->skeleton.cage;
    const point_list drawn = drawn_surface(&s, 0);
    const placement *place = &s.scene->trees[scene_find_tree(s.scene, 0)];
    const wire_query shown = {.tick = NAN, .viewer = VIEWER, .kinds = 3};
    uint32_t moved = 0, met = 0;
    for (size_t i = 0; i < c->triangle_count; i++) {
        vec3 at_m = VEC3_ZERO, rest_m = VEC3_ZERO;
        for (const uint32_t *corner = c->triangles + 3 * i; corner < c->triangles + 3 * i + 3; corner++) {
            at_m = vec3_add_scaled(at_m, drawn.items[*corner], 1.0f / 3);
            rest_m = vec3_add_scaled(rest_m, quat_rotate(place->rotation, c->vertices[*corner].position_m),
                                     1.0f / 3);
        }
        const vec3 eye_m = {0.3f, 6, 5};
        const wire_hit hit = cast(&s, shown, eye_m, at_m);
        assert_true(hit.what == 2);
        assert_at_most(hit.distance_m, vec3_distance(eye_m, at_m) + 2e-3);
        moved += vec3_distance(at_m, rest_m) > 0.03f;
        met += vec3_distance(at_m, rest_m) > 0.03f && hit.leaf == (int32_t)i;
    }
    print_message("%u triangles have moved, and rays meet %u of them first\n", moved, met);
    assert_at_least(met, maxf(30, 0.4f * (float)moved));
    const wire_hit column = cast(&s, shown, (vec3){9, 1.6f, 4}, (vec3){9, 1.6f, 0});
    assert_true(column.what == 1 && column.tree == 1);
    const query_answer near = stage_query(
        &s, &(wire_query){.centre_m = {9, 1.6f, 0.3f}, 0.25f, NAN, .accuracy_m = 0.02f, .kinds = 1});
    assert_true(near.count == 1 && near.hits[0].tree == 1);
    free(drawn.items);
    stage_close(&s);
}

TEST(test_a_viewer_that_knows_only_trees_gets_them_and_no_soft_plant)
{
    stage s = stage_open(stage_def("sough: 1\nwind: {speed: 6}\n" SPECIES
                                   "trees: [{species: banana}, {species: birch, at: [2, -3], height: 6}]\n"));
    stage_seat_for(&s, OTHER, 0);
    for (int client = VIEWER; client <= OTHER; client++)
        stage_aim(&s, client, camera_at(0, 2, 5));
    stage_run(&s, 30);
    assert_true(stage_detail(&s, VIEWER, 0) > 0 && stage_detail(&s, VIEWER, 1) > 0);
    assert_true(stage_detail(&s, OTHER, 0) == 0 && stage_detail(&s, OTHER, 1) > 0);
    const replica *r = &s.seats[OTHER].replica;
    assert_null(replica_skeleton(r, replica_tree(r, 0)->model));
    stage_close(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_nearer_viewers_get_finer_cages_and_a_far_plant_still_leans),
        cmocka_unit_test(test_fronds_woken_late_in_a_strong_wind_join_those_that_swayed_all_along),
        cmocka_unit_test(test_the_policy_fixed_0_simulates_only_the_coarsest_cage),
        cmocka_unit_test(test_a_collider_dents_a_turned_and_scaled_hedge_feels_it_and_it_springs_back),
        cmocka_unit_test(test_a_hedge_is_pulled_by_the_joint_that_a_ray_names_and_rung_by_a_blow),
        cmocka_unit_test(test_a_banana_bends_when_pulled_by_the_joint_that_a_ray_on_its_stem_names),
        cmocka_unit_test(test_rays_meet_a_frond_where_it_is_drawn_and_a_cactus_as_wood),
        cmocka_unit_test(test_a_viewer_that_knows_only_trees_gets_them_and_no_soft_plant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
