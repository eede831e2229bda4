/* Force fields, blows, grabs and colliders, as a viewer sees their effects. */
#include "sim/model/strength.h"
#include "tests/support/stage.h"

#define STILL_OAK                                                                                            \
    "sough: 1\nwind: {speed: 0}\ntrees: [{species: oak, at: [0, 0], height: 14}, {species: oak, at: [9, "    \
    "0], height: 14}]\n"

enum {
    VIEWER = 1
};

/* Sharp enough to measure a centimetre by. */
static camera close_look(void)
{
    camera c = camera_at(0, 6, 15);
    c.tolerance_px = 0.5f;
    return c;
}

static stage open_near(const char *yaml)
{
    stage s = stage_open(stage_def(yaml));
    stage_aim(&s, VIEWER, close_look());
    stage_run(&s, 2);
    return s;
}

static const tree_model *model_of(const stage *s)
{
    return s->scene->models[s->scene->trees[scene_find_tree(s->scene, 0)].model].model;
}

/* The end of the limb that reaches furthest out. */
static uint32_t outer_limb(const stage *s)
{
    const skeleton *k = &model_of(s)->skeleton;
    uint32_t best = k->level_end[0];
    for (uint32_t i = best; i < k->level_end[1]; i++)
        if (hypotf(k->joints[i].tip_m.x, k->joints[i].tip_m.z) >
            hypotf(k->joints[best].tip_m.x, k->joints[best].tip_m.z))
            best = i;
    return best;
}

static float moved_m(stage *s, uint64_t tree, uint32_t joint, vec3 rest_m)
{
    return vec3_distance(stage_drawn_m(s, VIEWER, tree, joint), rest_m);
}

static void set_sphere(stage *s, vec3 at_m, float radius_m, float friction)
{
    const wire_collider c = {7, 0, {at_m, QUAT_IDENTITY}, .radius_m = radius_m, friction};
    stage_hold(s, VIEWER, REQUEST_COLLIDERS, &c, sizeof c);
}

static void set_grab(stage *s, uint32_t joint, vec3 goal_m, float most_n)
{
    const wire_grab g = {0, 3, joint, 1, goal_m, .most_n = most_n};
    stage_hold(s, VIEWER, REQUEST_GRABS, &g, most_n > 0 ? sizeof g : 0);
}

TEST(test_every_field_wakes_a_tree_and_its_neighbour_until_they_settle)
{
    stage s = open_near(STILL_OAK);
    const uint32_t limb = outer_limb(&s);
    const vec3 rests_m[] = {stage_drawn_m(&s, VIEWER, 0, limb), stage_drawn_m(&s, VIEWER, 1, limb)};
    for (edit_kind kind = EDIT_GUST; kind <= EDIT_ATTRACTOR; kind++) {
        assert_int_equal(ticker_stats(s.ticker).joints_simulated, 0);
        edit e = edit_blank(kind);
        e.at_m = (vec3){4, kind == EDIT_DOWNWASH ? 25 : 8, 3};
        e.radius_m = kind == EDIT_DOWNWASH ? 10 : 25;
        e.speed_m_s = 16;
        e.duration_s = 1;
        stage_edit(&s, e);
        float furthest_m[2] = {0};
        for (int tick = 0; tick < 45; tick++) {
            stage_run(&s, 1);
            for (uint64_t tree = 0; tree < 2; tree++)
                furthest_m[tree] = maxf(furthest_m[tree], moved_m(&s, tree, limb, rests_m[tree]));
        }
        assert_between(furthest_m[0], 0.05, 3);
        assert_between(furthest_m[1], 0.05, 3);
        assert_at_least(stage_detail(&s, VIEWER, 0), 2);
        stage_run(&s, 900);
        assert_at_most(moved_m(&s, 0, limb, rests_m[0]), 1e-3);
    }
    stage_close(&s);
}

TEST(test_a_blow_on_the_trunk_rings_it_in_proportion)
{
    float swings_m[2] = {0};
    for (int i = 0; i < 2; i++) {
        stage s = open_near(STILL_OAK);
        const uint32_t top = model_of(&s)->skeleton.level_end[0] - 1;
        const vec3 rest_m = stage_drawn_m(&s, VIEWER, 0, top);
        edit e = edit_of_tree(EDIT_IMPULSE, 0);
        e.at_m = stage_drawn_m(&s, VIEWER, 0, top / 2);
        e.impulse_n_s = (vec3){i ? 1000 : 500, 0, 0};
        stage_edit(&s, e);
        for (int tick = 0; tick < 60; tick++) {
            stage_run(&s, 1);
            swings_m[i] = maxf(swings_m[i], stage_drawn_m(&s, VIEWER, 0, top).x - rest_m.x);
        }
        stage_close(&s);
    }
    assert_at_least(swings_m[0], 0.03);
    assert_between(swings_m[1] / swings_m[0], 1.5, 2.5);
}

TEST(test_a_grabbed_branch_reaches_its_goal_pulls_back_and_springs_home)
{
    stage s = open_near(STILL_OAK);
    const uint32_t limb = outer_limb(&s);
    const vec3 rest_m = stage_drawn_m(&s, VIEWER, 0, limb), goal_m = vec3_add(rest_m, (vec3){0, -0.3f, 0});
    set_grab(&s, limb, goal_m, 2000);
    stage_run(&s, 60);
    assert_at_most(moved_m(&s, 0, limb, goal_m), 0.06);
    const wire_force felt = s.seats[VIEWER].force;
    assert_true(felt.id == 3 && felt.is_grab);
    assert_between(felt.force_n.y, 1, 2000);

    stage_leave(&s, VIEWER);
    replica_free(&s.seats[VIEWER].replica);
    stage_aim(&s, VIEWER, close_look());
    stage_run(&s, 1000);
    assert_at_most(moved_m(&s, 0, limb, rest_m), 1e-3);
    assert_int_equal(ticker_stats(s.ticker).joints_simulated, 0);
    stage_close(&s);
}

TEST(test_wood_breaks_at_the_moment_that_beam_theory_gives)
{
    stage s = open_near(STILL_OAK);
    const tree_model *model = model_of(&s);
    const skeleton *k = &model->skeleton;
    const float scale = s.scene->trees[0].scale;
    /* pi/32 * knot factor * modulus of rupture * d^3, with green wood's 34 to 60 MPa and a knot factor of
     * 0.85. */
    const float section_m3 = (float)PI / 32 * powf(2 * k->joints[0].base_radius_m, 3);
    assert_between(strength_breaking_moment_nm(model, 0) / section_m3, 0.85 * 34e6, 0.85 * 60e6);

    const uint32_t held = 2;
    float least_n = INFINITY;
    for (uint32_t i = 0; i <= held; i++)
        least_n = minf(least_n, scale * scale * strength_breaking_moment_nm(model, i) /
                                    (k->joints[held].tip_m.y - k->joints[i].base_m.y));
    const vec3 goal_m = vec3_add(stage_drawn_m(&s, VIEWER, 0, held), (vec3){20, 0, 0});
    float pull_n = 0;
    /* Slowly, so that the crown's swing adds nothing. Its weight, as it leans, adds a little. */
    for (; s.seats[VIEWER].events.count == 0 && pull_n < 2 * least_n; stage_run(&s, 1))
        set_grab(&s, held, goal_m, pull_n += least_n / 900);
    assert_between(pull_n / least_n, 0.9, 1.05);
    const forest_event *broke = s.seats[VIEWER].events.items;
    assert_true(broke->kind == EVENT_BREAK && broke->detail == BROKEN_BY_TOUCH && broke->joint <= held);
    stage_close(&s);
}

TEST(test_a_collider_pushes_a_limb_aside_and_feels_it_with_friction)
{
    float drags[2] = {0};
    for (int rough = 0; rough < 2; rough++) {
        stage s = open_near(STILL_OAK);
        const uint32_t limb = outer_limb(&s);
        const vec3 rest_m = stage_drawn_m(&s, VIEWER, 0, limb),
                   outward = vec3_unit((vec3){rest_m.x, 0, rest_m.z}, VEC3_UP);
        /* A wide box comes down on it, and then slides across. */
        const vec3 across = vec3_cross(outward, VEC3_UP);
        vec3 force_n = VEC3_ZERO; /* its mean while sliding, as twigs catch and slip */
        for (int tick = 0; tick < 130; tick++) {
            const vec3 at_m = vec3_add_scaled(
                vec3_add_scaled(rest_m, VEC3_UP, 0.9f - 0.015f * (float)(tick < 70 ? tick : 70)), across,
                0.004f * (float)(tick > 90 ? tick - 90 : 0));
            const wire_collider box = {
                7, 2, {at_m, QUAT_IDENTITY}, {0.6f, 0.1f, 0.6f}, .friction = (float)rough};
            stage_hold(&s, VIEWER, REQUEST_COLLIDERS, &box, sizeof box);
            stage_run(&s, 1);
            if (tick >= 100)
                force_n = vec3_add_scaled(force_n, s.seats[VIEWER].force.force_n, 1.0f / 30);
        }
        assert_at_least(rest_m.y - stage_drawn_m(&s, VIEWER, 0, limb).y, 0.2);
        assert_at_least(force_n.y, 1);
        drags[rough] = -vec3_dot(force_n, across) / force_n.y;
        stage_close(&s);
    }
    print_message("drag over push: %.2f smooth, %.2f rough\n", drags[0], drags[1]);
    assert_at_least(drags[1] - drags[0], 0.05);
}

static uint32_t thickest_of_crown(const skeleton *k)
{
    uint32_t best = 0, most = 0;
    for (uint32_t i = k->level_end[2]; i < k->joint_count; i++) {
        uint32_t near = 0;
        for (uint32_t other = 0; other < k->joint_count; other++)
            near += vec3_distance(k->joints[i].tip_m, k->joints[other].tip_m) < 0.5f;
        best = near > most ? i : best;
        most = near > most ? near : most;
    }
    return best;
}

TEST(test_a_collider_that_appears_in_the_crown_eases_it_out)
{
    stage s = open_near(STILL_OAK);
    const skeleton *k = &model_of(&s)->skeleton;
    const vec3 centre_m = stage_drawn_m(&s, VIEWER, 0, thickest_of_crown(k));
    uint32_t inside[2] = {0};
    vec3 *last_m = NEW(vec3, k->joint_count);
    float fastest_m_s = 0;
    for (int tick = 0; tick < 60; tick++) {
        drawn_pose pose;
        assert_true(replica_pose(&s.seats[VIEWER].replica, 0, (double)ticker_now(s.ticker), &pose));
        inside[tick > 0] = 0;
        for (uint32_t i = 0; i < k->joint_count; i++) {
            const vec3 tip_m = pose_point(k, pose.place, pose.joints, i, k->joints[i].tip_m);
            inside[tick > 0] += vec3_distance(tip_m, centre_m) < 0.5f;
            fastest_m_s = maxf(fastest_m_s, tick ? 30 * vec3_distance(tip_m, last_m[i]) : 0);
            last_m[i] = tip_m;
        }
        set_sphere(&s, centre_m, 0.6f, 0.3f);
        stage_run(&s, 1);
    }
    print_message("%u tips inside, then %u; at most %.1f m/s\n", inside[0], inside[1], fastest_m_s);
    assert_at_least(inside[0], 5);
    assert_at_most(inside[1], inside[0] / 3.0);
    assert_at_most(fastest_m_s, 8);
    assert_int_equal(s.seats[VIEWER].events.count, 0);
    free(last_m);
    stage_close(&s);
}

TEST(test_a_small_collider_at_100_m_s_does_not_pass_through_a_limb_unfelt)
{
    stage s = open_near(STILL_OAK);
    const skeleton *k = &model_of(&s)->skeleton;
    const uint32_t limb = (uint32_t)k->joints[outer_limb(&s)].parent;
    const vec3 rest_m = stage_drawn_m(&s, VIEWER, 0, limb);
    float most_n = 0, furthest_m = 0;
    for (int tick = 0; tick < 14; tick++) {
        /* No two of its places are within a metre of the limb. */
        set_sphere(&s, vec3_add(rest_m, (vec3){0, 100.0f / 30 * (4.5f - (float)(tick < 5 ? tick : 5)), 0}),
                   0.03f, 0);
        stage_run(&s, 1);
        most_n = maxf(most_n, s.seats[VIEWER].force.force_n.y);
        furthest_m = maxf(furthest_m, moved_m(&s, 0, limb, rest_m));
    }
    assert_at_least(most_n, 50);
    assert_at_least(furthest_m, 0.1);
    stage_close(&s);
}

static stage open_one(const char *species, float height_m)
{
    char yaml[256];
    snprintf(yaml, sizeof yaml,
             "sough: 1\nwind: {speed: 0}\ntrees: [{species: %s, at: [0, 0], height: %g}]\n", species,
             height_m);
    stage s = stage_open(stage_def(yaml));
    stage_seat(&s, VIEWER);
    return s;
}

static size_t pieces_of(const stage *s)
{
    return s->ticker->rules.world.changes.piece_count;
}

static wire_collider player_at(vec3 at_m)
{
    return (wire_collider){7, SOLID_CAPSULE, {at_m, QUAT_IDENTITY}, {0, 0.55f, 0}, 0.35f, 0.5f};
}

static void set_collider(stage *s, wire_collider c, float most_n)
{
    stage_ask(s, VIEWER,
              (request){REQUEST_COLLIDERS, .items = {(const uint8_t *)&c, sizeof c},
                        .most_n = {(const uint8_t *)&most_n, sizeof most_n}});
}

/* At 1.5 m/s, whatever it meets. Returns the most force that it felt. */
static float walk_through(stage *s, vec3 middle_m)
{
    float felt_n = 0;
    stage_hold(s, VIEWER, REQUEST_COLLIDERS, NULL, 0);
    for (int tick = -40; tick < 40; tick++) {
        set_collider(s, player_at(vec3_add(middle_m, (vec3){0.05f * (float)tick, 0, 0})), 0);
        stage_run(s, 1);
        felt_n = maxf(felt_n, vec3_length(s->seats[VIEWER].force.force_n));
    }
    return felt_n;
}

TEST(test_a_player_walks_through_saplings_and_low_limbs_and_breaks_nothing)
{
    static const char *const species[] = {"oak", "birch", "aspen", "spruce", "pine", "willow"};
    for (size_t i = 0; i < COUNT_OF(species); i++) {
        stage s = open_one(species[i], 12);
        const skeleton *k = &model_of(&s)->skeleton;
        const vec3 limb_m = placement_point(&s.scene->trees[0], k->joints[k->level_end[0]].tip_m);
        assert_between(walk_through(&s, limb_m), 20, COLLIDER_DEFAULT_N);

        edit sapling = edit_blank(EDIT_PLANT);
        snprintf(sapling.species, sizeof sapling.species, "%s", species[i]);
        sapling.at_m = (vec3){40, 0, 0};
        sapling.height_m = 3;
        stage_edit(&s, sapling);
        assert_between(walk_through(&s, (vec3){40, 0.9f, 0.1f}), 20, COLLIDER_DEFAULT_N);
        assert_int_equal(pieces_of(&s), 0);
        stage_close(&s);
    }
}

typedef struct drive {
    float x_m, speed_m_s;
    float least_n, most_n; /* against it, in the last second */
} drive;

/* A body that starts 2 m from the tree, is driven at it for 4 s, and is given each force as it comes. */
static drive drive_at_tree(stage *s, wire_collider c, float most_n, float mass_kg, float drive_n,
                           float top_m_s)
{
    drive d = {-2 - c.half_m.x, top_m_s, .least_n = INFINITY};
    for (int tick = 0; tick < 120; tick++) {
        c.pose.position_m.x = d.x_m += d.speed_m_s / 30;
        set_collider(s, c, most_n);
        stage_run(s, 1);
        const float against_n = -s->seats[VIEWER].force.force_n.x;
        d.speed_m_s = minf(d.speed_m_s + (drive_n - against_n) / mass_kg / 30, top_m_s);
        if (tick >= 90) {
            d.least_n = minf(d.least_n, against_n);
            d.most_n = maxf(d.most_n, against_n);
        }
    }
    print_message("at %.2f m and %.2f m/s, against %.0f to %.0f N\n", d.x_m, d.speed_m_s, d.least_n,
                  d.most_n);
    return d;
}

static void assert_held_steadily(drive d, float before_m, float drive_n)
{
    assert_at_most(d.x_m, before_m);
    assert_near(d.speed_m_s, 0, 0.05);
    assert_between(d.least_n / drive_n, 0.9, 1.1);
    assert_between(d.most_n / drive_n, 0.9, 1.1);
}

TEST(test_a_vehicle_fells_a_sapling_and_an_oak_stops_it_and_a_player)
{
    const wire_collider car = {
        7, SOLID_BOX, {{0, 0.8f, 0}, QUAT_IDENTITY}, {2, 0.5f, 0.9f}, .friction = 0.5f};
    stage s = open_one("birch", 5);
    assert_at_least(drive_at_tree(&s, car, 30000, 1500, 4000, 4).x_m, 5);
    assert_true(change_has_felled(changes_of(&s.ticker->rules.world.changes, 0)));
    stage_close(&s);

    s = open_one("oak", 18);
    assert_held_steadily(drive_at_tree(&s, car, 30000, 1500, 4000, 4), -2, 4000);
    stage_hold(&s, VIEWER, REQUEST_COLLIDERS, NULL, 0);
    assert_held_steadily(drive_at_tree(&s, player_at((vec3){0, 0.9f, 0}), 0, 80, 300, 1.5f), -0.35f, 300);
    assert_int_equal(pieces_of(&s), 0);
    stage_close(&s);
}

TEST(test_a_limb_bends_for_any_near_goal_and_springs_back_and_snaps_for_a_far_one)
{
    static const char *const species[] = {"oak", "spruce"};
    for (size_t i = 0; i < COUNT_OF(species); i++) {
        stage s = open_one(species[i], 14);
        stage_aim(&s, VIEWER, camera_at(0, 6, 25));
        stage_run(&s, 2);
        const skeleton *k = &model_of(&s)->skeleton;
        const uint32_t held = (uint32_t)k->joints[k->joints[outer_limb(&s)].parent].parent;
        const vec3 rest_m = stage_drawn_m(&s, VIEWER, 0, held),
                   aside = vec3_unit(vec3_cross(rest_m, VEC3_UP), VEC3_UP);
        for (int halves = 1; halves <= 4; halves *= 2) {
            set_grab(&s, held, vec3_add_scaled(rest_m, aside, 0.5f * (float)halves), 20000);
            stage_run(&s, 30);
            assert_at_least(moved_m(&s, 0, held, rest_m), 0.25);
        }
        set_grab(&s, held, rest_m, 0);
        stage_run(&s, 150);
        assert_at_most(moved_m(&s, 0, held, rest_m), 0.05);
        assert_int_equal(pieces_of(&s), 0);

        set_grab(&s, held, vec3_add_scaled(rest_m, aside, 6), 20000);
        stage_run(&s, 45);
        assert_at_least(pieces_of(&s), 1);
        stage_close(&s);
    }
}

TEST(test_a_tree_that_is_pulled_over_falls_toward_the_pull)
{
    static const char *const species[] = {"birch", "pine"};
    for (size_t i = 0; i < COUNT_OF(species); i++) {
        stage s = open_one(species[i], 8);
        const skeleton *k = &model_of(&s)->skeleton;
        const vec3 toward = {cosf(2.0f * (float)(i + 1)), 0, sinf(2.0f * (float)(i + 1))};
        set_grab(&s, k->level_end[0] / 3, vec3_add_scaled((vec3){0, 2, 0}, toward, 15), 1e5f);
        stage_run(&s, 200);
        const tree_change *change = changes_of(&s.ticker->rules.world.changes, 0);
        assert_true(change && change->pieces.count == 1 && change->pieces.items[0].joint < k->level_end[0]);
        const vec3 stem = quat_rotate(change->pieces.items[0].pose.rotation, VEC3_UP);
        assert_int_equal(change->pieces.items[0].state, PIECE_RESTING);
        /* Its crown holds it off the ground, and turns it a little as it lands. */
        assert_at_least(vec3_dot(stem, toward), 0.8);
        stage_close(&s);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_field_wakes_a_tree_and_its_neighbour_until_they_settle),
        cmocka_unit_test(test_a_blow_on_the_trunk_rings_it_in_proportion),
        cmocka_unit_test(test_a_grabbed_branch_reaches_its_goal_pulls_back_and_springs_home),
        cmocka_unit_test(test_wood_breaks_at_the_moment_that_beam_theory_gives),
        cmocka_unit_test(test_a_collider_pushes_a_limb_aside_and_feels_it_with_friction),
        cmocka_unit_test(test_a_collider_that_appears_in_the_crown_eases_it_out),
        cmocka_unit_test(test_a_small_collider_at_100_m_s_does_not_pass_through_a_limb_unfelt),
        cmocka_unit_test(test_a_player_walks_through_saplings_and_low_limbs_and_breaks_nothing),
        cmocka_unit_test(test_a_vehicle_fells_a_sapling_and_an_oak_stops_it_and_a_player),
        cmocka_unit_test(test_a_limb_bends_for_any_near_goal_and_springs_back_and_snaps_for_a_far_one),
        cmocka_unit_test(test_a_tree_that_is_pulled_over_falls_toward_the_pull),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
