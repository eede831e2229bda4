/* Obstacles, goals, blows, the ground, and a plant against itself. */
#include "tests/support/soft_rig.h"

static soft_obstacle ball_at(vec3 centre_m, float radius_m)
{
    return (soft_obstacle){
        .solid = {
            .kind = SOLID_SPHERE, .pose = {centre_m, QUAT_IDENTITY}, .radius_m = radius_m, .friction = 0.5f}};
}

static float deepest_m(soft_rig *r, const solid *s)
{
    soft_rig_look(r);
    float deepest = 0;
    for (uint32_t i = 0; i < r->model->skeleton.cage->vertex_count; i++)
        deepest = maxf(deepest, -solid_nearest(s, soft_rig_vertex(r, i)).distance_m);
    return deepest;
}

static void push_for(soft_rig *r, soft_obstacle *o, int ticks)
{
    r->move = (soft_move){.obstacles = o, .obstacle_count = 1};
    for (int i = 0; i < ticks; i++) {
        soft_rig_step(r, TICK_S);
        o->solid = solid_moved(&o->solid, TICK_S);
    }
    r->move = (soft_move){0};
}

static uint32_t vertex_near(const tree_model *model, vec3 point_m)
{
    const cage *c = model->skeleton.cage;
    uint32_t best = 0;
    for (uint32_t i = 0; i < c->vertex_count; i++)
        if (vec3_distance(c->vertices[i].position_m, point_m) <
            vec3_distance(c->vertices[best].position_m, point_m))
            best = i;
    return best;
}

TEST(test_a_walker_dents_a_hedge_at_every_cut_and_it_springs_back)
{
    tree_model *model = made_soft_model(made_hedge(), soft_default_traits(SOFT_LATTICE));
    const uint32_t struck = vertex_near(model, (vec3){0.2f, 0.9f, 0.5f});
    for (int cut = 0; cut <= finest_of(model); cut++) {
        soft_rig r = soft_rig_open(model, cut);
        soft_obstacle o = ball_at((vec3){0.2f, 0.9f, 1}, 0.4f);
        o.solid.velocity_m_s.z = -1.5f;
        push_for(&r, &o, 9);
        o.solid.velocity_m_s.z = 0;
        push_for(&r, &o, 10);
        const float inside_m = deepest_m(&r, &o.solid);
        print_message("cut %d: dent %.3f m, %.3f m inside, %.0f N\n", cut, -r.vertices_m[struck].z, inside_m,
                      -o.impulse_n_s.z / TICK_S);
        assert_at_most(inside_m, 0.03);
        assert_near(r.vertices_m[struck].z, -0.35, 0.06);
        assert_at_least(-o.impulse_n_s.z, 2 * hypotf(o.impulse_n_s.x, o.impulse_n_s.y));
        soft_rig_run(&r, 4, TICK_S);
        assert_at_most(soft_rig_shift_m(&r), 1e-3);
        soft_rig_close(&r);
    }
    tree_model_free(model);
}

TEST(test_an_obstacle_that_starts_inside_is_expelled)
{
    tree_model *model = made_soft_model(made_hedge(), soft_default_traits(SOFT_LATTICE));
    const uint32_t over = vertex_near(model, (vec3){0.2f, 0.9f, 0.5f});
    for (int cut = 0; cut <= finest_of(model); cut++)
        for (int loose = 0; loose < 2; loose++) {
            soft_rig r = soft_rig_open(model, cut);
            /* Wholly under the surface. A fixed one is uncovered, and a loose one of 5 kg is thrown out. */
            soft_obstacle o = ball_at((vec3){0.2f, 0.9f, 0.28f}, 0.2f);
            float fastest_m_s = 0;
            for (int tick = 0; tick < 24; tick++) {
                const float before_m = r.vertices_m[over].z;
                push_for(&r, &o, 1);
                soft_rig_look(&r);
                fastest_m_s = maxf(fastest_m_s, fabsf(r.vertices_m[over].z - before_m) / TICK_S);
                o.solid.velocity_m_s.z =
                    clampf(o.solid.velocity_m_s.z - (float)loose * o.impulse_n_s.z / 5, -1, 1);
            }
            const float inside_m = deepest_m(&r, &o.solid);
            print_message("cut %d: centre %.3f m outside, %.3f m still inside, at most %.1f m/s\n", cut,
                          o.solid.pose.position_m.z - soft_rig_vertex(&r, over).z, inside_m, fastest_m_s);
            assert_at_most(inside_m, 0.03);
            assert_at_least(o.solid.pose.position_m.z - soft_rig_vertex(&r, over).z, 0.15);
            assert_at_most(fastest_m_s, 4);
            assert_true(loose ? o.solid.pose.position_m.z > 0.7f : o.impulse_n_s.z < 0);
            soft_rig_close(&r);
        }
    tree_model_free(model);
}

TEST(test_friction_drags_the_surface_along)
{
    tree_model *model = made_soft_model(made_hedge(), soft_default_traits(SOFT_LATTICE));
    for (int rough = 0; rough < 2; rough++) {
        soft_rig r = soft_rig_open(model, 1);
        soft_obstacle lid = {.solid = {.kind = SOLID_BOX,
                                       .pose = {{0, 1.95f, 0}, QUAT_IDENTITY},
                                       .half_m = {9, 0.5f, 2},
                                       .velocity_m_s = {1, 0, 0},
                                       .friction = 0.2f * (float)rough}};
        push_for(&r, &lid, 45);
        assert_true(lid.impulse_n_s.y < 0);
        assert_near(lid.impulse_n_s.x / -lid.impulse_n_s.y, lid.solid.friction, 0.04);
        soft_rig_close(&r);
    }
    tree_model_free(model);
}

TEST(test_a_goal_draws_a_joint_of_any_level_with_no_more_than_its_force)
{
    tree_model *model = made_soft_model(made_frond(), soft_default_traits(SOFT_CLOTH));
    for (int cut = 0; cut <= finest_of(model); cut++)
        for (int level = 0; level <= finest_of(model); level++) {
            soft_rig r = soft_rig_open(model, cut);
            soft_goal goal = {.joint = joint_near(model, level, (vec3){1, 1.2f, 0}), .most_n = 100};
            const vec3 move_m = {0.1f, -0.1f, 0};
            goal.goal_m = vec3_add(model->skeleton.joints[goal.joint].base_m, move_m);
            r.move = (soft_move){.goals = &goal, .goal_count = 1};
            soft_rig_run(&r, 0.5f, TICK_S);
            soft_rig_look(&r);
            assert_at_most(vec3_distance(r.joints_m[goal.joint], move_m), 0.015);
            goal.most_n = 0.05f;
            soft_rig_run(&r, 0.2f, TICK_S);
            assert_near(vec3_length(goal.impulse_n_s) / TICK_S, 0.05, 0.01);
            soft_rig_close(&r);
        }
    tree_model_free(model);
}

TEST(test_a_blow_moves_it_alike_at_every_cut)
{
    tree_model *model = made_soft_model(made_column(), soft_default_traits(SOFT_TETS));
    const float impulse_n_s = 3;
    for (int cut = 0; cut <= finest_of(model); cut++) {
        soft_rig r = soft_rig_open(model, cut);
        r.move = (soft_move){.blows = &(soft_blow){{0.12f, 1.8f, 0}, {impulse_n_s, 0, 0}}, .blow_count = 1};
        soft_rig_step(&r, TICK_S);
        r.move.blow_count = 0;
        soft_rig_run(&r, 0.2f, TICK_S);
        soft_rig_look(&r);
        /* A cantilever's tip has a quarter of its mass; damping takes 14% by the first peak. */
        const double peak_m =
            0.86 * impulse_n_s / (soft_model_mass_kg(model) / 4 * 2 * PI * model->frequency_hz);
        assert_near(r.vertices_m[vertex_near(model, (vec3){0, 1.8f, 0})].x / peak_m, 1, 0.15);
        soft_rig_close(&r);
    }
    tree_model_free(model);
}

static float lowest_when_pressed_m(float ground_m)
{
    made_soft arch = {0};
    made_blade(&arch, VEC3_ZERO, 0, 0.7f, 1.1f);
    soft_traits traits = soft_default_traits(SOFT_CLOTH);
    traits.elements = 120;
    tree_model *model = made_soft_model(arch, traits);
    soft_rig r = soft_rig_open_on(model, finest_of(model), kernel_fastest(), ground_m);
    soft_rig_blow_evenly(&r, (vec3){0, -10, 0});
    soft_rig_run(&r, 1.5f, TICK_S);
    soft_rig_look(&r);
    float lowest_m = 0;
    for (uint32_t i = 0; i < model->skeleton.cage->vertex_count; i++)
        lowest_m = minf(lowest_m, soft_rig_vertex(&r, i).y);
    soft_rig_close(&r);
    tree_model_free(model);
    return lowest_m;
}

TEST(test_the_ground_stops_a_frond)
{
    assert_at_most(lowest_when_pressed_m(-10), -0.2);
    assert_at_least(lowest_when_pressed_m(0), -0.025);
}

/* Curls a blade's tip over, and draws it at the blade and beyond. Returns how far beyond it gets. */
static float fold_through_m(bool self_collision)
{
    made_soft blade = {0};
    made_sheet(&blade, (vec3){-0.15f, 0, 0}, (vec3){0.3f, 0, 0}, (vec3){0, 1.5f, 0}, 0.075f);
    for (size_t i = 0; i < blade.pins.count; i++) {
        vec3 *at_m = &blade.positions_m.items[i];
        at_m->x *= 1.3f - 0.6f * at_m->y;
    }
    soft_traits traits = soft_default_traits(SOFT_CLOTH);
    traits.self_collision = self_collision;
    traits.thickness_m = 0.008f;
    tree_model *model = made_soft_model(blade, traits);
    soft_rig r = soft_rig_open(model, finest_of(model));
    /* The lower part is held where it is by its edges. */
    soft_goal goals[5] = {{.joint = joint_near(model, r.cut, (vec3){0, 1.5f, 0}), .most_n = 8}};
    for (int i = 1; i < 5; i++) {
        const uint32_t joint = joint_near(model, r.cut, (vec3){i % 2 ? 0.2f : -0.2f, i < 3 ? 0.3f : 0.6f, 0});
        goals[i] =
            (soft_goal){.joint = joint, .goal_m = model->skeleton.joints[joint].base_m, .most_n = 1000};
    }
    r.move = (soft_move){.goals = goals, .goal_count = 5};
    const uint32_t under = joint_near(model, r.cut, (vec3){0, 0.42f, 0});
    float farthest_m = -INFINITY;
    for (int tick = 0; tick < 90; tick++) {
        const float turn_rad = (float)PI * minf((float)tick / 45, 1);
        goals[0].goal_m = (vec3){0, 0.95f + 0.55f * cosf(turn_rad), 0.5f * sinf(turn_rad)};
        if (tick > 40)
            goals[0].goal_m.z = maxf(0.17f - 0.02f * (float)(tick - 40), -0.2f);
        soft_rig_step(&r, TICK_S);
        soft_rig_look(&r);
        if (tick > 40)
            farthest_m = maxf(farthest_m, r.joints_m[under].z - r.joints_m[goals[0].joint].z);
    }
    print_message("the tip gets %.3f m past the blade\n", farthest_m);
    soft_rig_close(&r);
    tree_model_free(model);
    return farthest_m;
}

TEST(test_a_folded_frond_does_not_pass_through_itself)
{
    assert_at_least(fold_through_m(false), 0.1);
    assert_between(fold_through_m(true), -0.04, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_walker_dents_a_hedge_at_every_cut_and_it_springs_back),
        cmocka_unit_test(test_an_obstacle_that_starts_inside_is_expelled),
        cmocka_unit_test(test_friction_drags_the_surface_along),
        cmocka_unit_test(test_a_goal_draws_a_joint_of_any_level_with_no_more_than_its_force),
        cmocka_unit_test(test_a_blow_moves_it_alike_at_every_cut),
        cmocka_unit_test(test_the_ground_stops_a_frond),
        cmocka_unit_test(test_a_folded_frond_does_not_pass_through_itself),
    };
    return RUN_SOFT_TESTS(tests, NULL, NULL);
}
