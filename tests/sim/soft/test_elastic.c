/* The materials, against theory. */
#include "sim/soft/body.h"
#include "tests/support/soft_rig.h"

#define AIR_KG_M3 1.2

static const soft_material materials[] = {SOFT_RIGID_AS_POSSIBLE, SOFT_NEO_HOOKEAN};

static soft_traits jelly(soft_kind kind, soft_material material, float poisson_ratio)
{
    soft_traits traits = soft_default_traits(kind);
    traits.material = material;
    traits.youngs_modulus_pa = 1e5f;
    traits.density_kg_m3 = 20;
    traits.poisson_ratio = poisson_ratio;
    traits.damping_ratio = 0.3f;
    return traits;
}

/* A goal for each of the finest cage's nodes at the top. The caller frees them. */
static void hold_top(soft_rig *r, vec3 move_m, float most_n)
{
    const skeleton *s = &r->model->skeleton;
    r->move.goals = NEW(soft_goal, s->joint_count);
    for (uint32_t i = body_level(r->body)->first_joint; i < s->joint_count; i++)
        if (s->joints[i].base_m.y > r->model->height_m - 1e-4f)
            r->move.goals[r->move.goal_count++] =
                (soft_goal){.joint = i, .goal_m = vec3_add(s->joints[i].base_m, move_m), .most_n = most_n};
}

static float top_rise_m(soft_rig *r)
{
    soft_rig_look(r);
    float sum_m = 0;
    for (uint32_t i = 0; i < r->move.goal_count; i++)
        sum_m += r->joints_m[r->move.goals[i].joint].y;
    return sum_m / (float)r->move.goal_count;
}

TEST(test_a_bar_stretches_as_theory_says)
{
    for (int i = 0; i < 4; i++) {
        const soft_traits traits = jelly(i / 2 ? SOFT_TETS : SOFT_LATTICE, materials[i % 2], 0.3f);
        tree_model *model = made_soft_model(made_solid((vec3){0.2f, 2, 0.2f}, 2, 16, 2), traits);
        soft_rig r = soft_rig_open(model, finest_of(model));
        const float force_n = 40, theory_m = force_n * 2 / (traits.youngs_modulus_pa * 0.04f);
        hold_top(&r, (vec3){0, 10, 0}, 0);
        for (uint32_t k = 0; k < r.move.goal_count; k++)
            r.move.goals[k].most_n = force_n / (float)r.move.goal_count;
        soft_rig_run(&r, 1, 0.1f);
        print_message("stretch over theory: %.4f\n", top_rise_m(&r) / theory_m);
        assert_near(top_rise_m(&r) / theory_m, 1, 0.05);
        free(r.move.goals);
        soft_rig_close(&r);
        tree_model_free(model);
    }
}

/* Linear tetrahedra are too stiff in bending, by less and less. */
TEST(test_bending_converges_on_beam_theory)
{
    const uint32_t elements[] = {40, 320, 1100, 5000};
    const float length_m = 1.2f, side_m = 0.2f, speed_m_s = 1;
    double before = 0;
    for (size_t i = 0; i < COUNT_OF(elements); i++) {
        soft_traits traits = jelly(SOFT_LATTICE, SOFT_RIGID_AS_POSSIBLE, 0.3f);
        traits.elements = elements[i];
        traits.streamline_m_s = 1e4f;
        tree_model *model = made_soft_model(made_box((vec3){side_m, length_m, side_m}, 0.1f), traits);
        soft_rig r = soft_rig_open(model, finest_of(model));
        soft_rig_blow_evenly(&r, (vec3){speed_m_s, 0, 0});
        soft_rig_run(&r, 3, 0.3f);
        soft_rig_look(&r);
        /* Timoshenko's cantilever under an even load. */
        const double load_n_m = 0.5 * AIR_KG_M3 * traits.drag * side_m * speed_m_s * speed_m_s;
        const double theory_m =
            load_n_m / traits.youngs_modulus_pa *
            (1.5 * pow(length_m / side_m, 4) + 2.6 / 0.85 / 2 * pow(length_m / side_m, 2));
        const double share = r.joints_m[joint_near(model, r.cut, (vec3){0, length_m, 0})].x / theory_m;
        print_message("%u tetrahedra bend %.3f of theory\n", soft_model_elements(model, r.cut).count, share);
        assert_between(share, before, 1.02);
        before = share;
        soft_rig_close(&r);
        tree_model_free(model);
    }
    assert_at_least(before, 0.85);
}

/* Over that at rest, so negative if it is inside out. */
static double volume_share(const soft_rig *r, double *least)
{
    const soft_elements tets = soft_model_elements(r->model, r->cut);
    double totals[2] = {0};
    *least = INFINITY;
    for (uint32_t e = 0; e < tets.count; e++) {
        double volumes[2];
        for (int moved = 0; moved < 2; moved++) {
            vec3 p[4];
            for (int k = 0; k < 4; k++) {
                const uint32_t joint = tets.corners[4 * e + k];
                p[k] = vec3_add_scaled(r->model->skeleton.joints[joint].base_m, r->joints_m[joint],
                                       (float)moved);
            }
            volumes[moved] =
                vec3_dot(vec3_cross(vec3_sub(p[1], p[0]), vec3_sub(p[2], p[0])), vec3_sub(p[3], p[0]));
        }
        totals[0] += fabs(volumes[0]);
        totals[1] += volumes[1] * copysign(1, volumes[0]);
        *least = fmin(*least, volumes[1] / volumes[0]);
    }
    return totals[1] / totals[0];
}

static double squeezed_volume(soft_material material, float poisson_ratio)
{
    tree_model *model = made_soft_model(made_solid((vec3){0.5f, 0.5f, 0.5f}, 4, 4, 4),
                                        jelly(SOFT_TETS, material, poisson_ratio));
    soft_rig r = soft_rig_open(model, finest_of(model));
    hold_top(&r, (vec3){0, -0.1f, 0}, 1e6f);
    soft_rig_run(&r, 0.7f, TICK_S);
    assert_near(top_rise_m(&r), -0.1, 0.005);
    double least;
    const double share = volume_share(&r, &least);
    print_message("volume squeezed by a fifth at a ratio of %g: %.4f\n", poisson_ratio, share);
    free(r.move.goals);
    soft_rig_close(&r);
    tree_model_free(model);
    return share;
}

TEST(test_volume_is_kept_under_a_squeeze)
{
    for (int i = 0; i < 2; i++)
        assert_near(squeezed_volume(materials[i], 0.49f), 1, 0.02);
    assert_at_most(squeezed_volume(SOFT_RIGID_AS_POSSIBLE, 0.1f), 0.9);
}

TEST(test_it_recovers_from_flat_and_from_inside_out)
{
    /* Each is a factor on the rest pose, but the last, which is noise. */
    const vec3 squashes[] = {{1, 0, 1}, {0, 1, 1}, {0, 0, 0}, {1, -1, 1}, {-1, 1, 1}, {NAN, 0, 0}};
    for (int i = 0; i < 2; i++) {
        tree_model *model = made_soft_model(made_solid((vec3){0.5f, 0.7f, 0.5f}, 3, 4, 3),
                                            jelly(SOFT_TETS, materials[i], 0.4f));
        for (size_t k = 0; k < COUNT_OF(squashes); k++) {
            soft_rig r = soft_rig_open_on(model, finest_of(model), kernel_fastest(), -10);
            const soft_level *level = body_level(r.body);
            random_stream chance = random_seeded(3, k);
            for (uint32_t node = 0; node < level->mesh.node_count; node++) {
                four *shift_m = &r.body->shifts_m[node];
                for (int axis = 0; axis < 3 && !level->held[node]; axis++)
                    (*shift_m)[axis] = isnan(squashes[k].x) ? random_between(&chance, -0.4f, 0.4f)
                                                            : vec3_axis(level->mesh.nodes_m[node], axis) *
                                                                  (vec3_axis(squashes[k], axis) - 1);
            }
            r.body->resting = false;
            soft_rig_step(&r, 1e-5f);
            assert_at_least(soft_rig_shift_m(&r), 0.1);
            soft_rig_run(&r, 2, TICK_S);
            double least;
            const bool home = soft_rig_shift_m(&r) < 1e-4;
            volume_share(&r, &least);
            assert_at_least(least, 0.5);
            /* A mirror image over a pinned foot can unfold with a twist in it, which takes longer to undo. */
            assert_true(home || squashes[k].x == -1);
            soft_rig_run(&r, home ? 0 : 2.5f, TICK_S);
            assert_at_most(soft_rig_shift_m(&r), 1e-4);
            assert_near(volume_share(&r, &least), 1, 1e-3);
            soft_rig_close(&r);
        }
        tree_model_free(model);
    }
}

TEST(test_a_strip_of_cloth_bends_as_a_plate)
{
    made_soft strip = {0};
    made_sheet(&strip, (vec3){-0.1f, 0, 0}, (vec3){0.2f, 0, 0}, (vec3){0, 1, 0}, 0.04f);
    soft_traits traits = soft_default_traits(SOFT_CLOTH);
    traits.poisson_ratio = 0;
    tree_model *model = made_soft_model(strip, traits);
    const double wave_m2_s =
        traits.thickness_m * sqrt(traits.youngs_modulus_pa / (12.0 * traits.density_kg_m3));
    print_message("a strip rings at %.3f of theory\n", model->frequency_hz / (0.5596 * wave_m2_s));
    /* Springs on the edges of a grid are only near to a plate. */
    assert_near(model->frequency_hz / (0.5596 * wave_m2_s), 1, 0.15);
    tree_model_free(model);
}

TEST(test_a_curtain_swings_as_a_chain)
{
    tree_model *model = made_soft_model(made_curtain(), made_curtain_traits());
    assert_near(model->frequency_hz / (1.2024 * sqrtf(GRAVITY_M_S2) / (2 * PI)), 1, 0.03);
    tree_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_bar_stretches_as_theory_says),
        cmocka_unit_test(test_bending_converges_on_beam_theory),
        cmocka_unit_test(test_volume_is_kept_under_a_squeeze),
        cmocka_unit_test(test_it_recovers_from_flat_and_from_inside_out),
        cmocka_unit_test(test_a_strip_of_cloth_bends_as_a_plate),
        cmocka_unit_test(test_a_curtain_swings_as_a_chain),
    };
    return RUN_SOFT_TESTS(tests, NULL, NULL);
}
