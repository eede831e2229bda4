#include <string.h>

#include "sim/tree/ring_down.h"
#include "tests/support/tree_rig.h"

/* A uniform pole of the default wood, by Euler and Bernoulli. */
typedef struct beam {
    double length_m, radius_m, kg_m, rigidity_nm2;
    double upright_share; /* of its stiffness that its own weight leaves it, by Greenhill's buckling load */
} beam;

static beam beam_of(double length_m, double radius_m)
{
    const double kg_m = 800 * PI * radius_m * radius_m, rigidity_nm2 = 9e9 * PI / 4 * pow(radius_m, 4);
    return (beam){length_m, radius_m, kg_m, rigidity_nm2,
                  1 - 9.81 * kg_m * pow(length_m, 3) / (7.837 * rigidity_nm2)};
}

static wind *wind_of(float speed_m_s)
{
    wind_settings settings = wind_default_settings();
    settings.speed_m_s = speed_m_s;
    return wind_new(&settings, 3);
}

TEST(test_cantilever_rings_at_the_frequency_of_beam_theory)
{
    tree_traits traits = tree_default_traits();
    traits.damping_ratio = 0.02f;
    const beam beams[] = {beam_of(8, 0.1), beam_of(16, 0.24), beam_of(20, 0.15)};
    for (size_t i = 0; i < COUNT_OF(beams); i++) {
        const beam b = beams[i];
        tree_model *pole = made_pole((float)b.length_m, (float)b.radius_m, 12, &traits);
        const double theory_hz =
            0.5596 * sqrt(b.upright_share * b.rigidity_nm2 / (b.kg_m * pow(b.length_m, 4)));
        assert_near(pole->frequency_hz / theory_hz, 1, 0.02);
        assert_near(tree_ring_down_at(pole, 0, TICK_S).frequency_hz / theory_hz, 1, 0.02);
        tree_model_free(pole);
    }
}

TEST(test_cantilever_deflects_as_beam_theory_says)
{
    tree_traits traits = tree_default_traits();
    traits.air.streamline_m_s = 1e6f;
    const beam b = beam_of(8, 0.12);
    tree_model *pole = made_pole((float)b.length_m, (float)b.radius_m, 12, &traits);
    rig r = rig_open_whole(pole);
    rig_blow_evenly(&r, (vec3){10, 0, 0});
    for (int i = 0; i < 600; i++)
        rig_step(&r, TICK_S);
    const double load_n_m = 0.6 * 2 * b.radius_m * 10 * 10;
    assert_near(rig_look(&r).x / (load_n_m * pow(b.length_m, 4) / (8 * b.upright_share * b.rigidity_nm2)), 1,
                0.02);
    rig_close(&r);
    tree_model_free(pole);
}

TEST(test_sway_dies_at_the_damping_ratio_asked_for)
{
    const float ratios[] = {0.02f, 0.039f, 0.086f, 0.15f};
    for (size_t i = 0; i < COUNT_OF(ratios); i++) {
        tree_traits traits = tree_default_traits();
        traits.damping_ratio = ratios[i];
        tree_model *models[] = {made_full_tree(&traits), made_pole(16, 0.2f, 12, &traits)};
        for (size_t m = 0; m < COUNT_OF(models); m++) {
            assert_near(tree_ring_down(models[m]).damping_ratio / ratios[i], 1, 0.2);
            tree_model_free(models[m]);
        }
    }
}

TEST(test_an_artist_can_soften_one_level)
{
    tree_traits traits = tree_default_traits();
    tree_model *plain = made_full_tree(&traits);
    traits.stiffness_scale[3] = 0.5f;
    tree_model *lively = made_full_tree(&traits);
    const uint32_t twig = plain->skeleton.joint_count - 1;
    assert_near(vec3_length(lively->skeleton.joints[twig].lean) /
                    vec3_length(plain->skeleton.joints[twig].lean),
                2, 0.2);
    assert_near(lively->frequency_hz / plain->frequency_hz, 1, 0.02);
    tree_model_free(lively);
    tree_model_free(plain);
}

TEST(test_still_air_moves_nothing_at_all)
{
    const tree_traits traits = tree_default_traits();
    tree_model *model = made_full_tree(&traits);
    wind *calm = wind_of(0);
    for (kernel_kind kind = 0; kind < KERNEL_KINDS; kind++)
        for (int cut = 0; cut < 4 && kernel_of(kind); cut++) {
            rig r = rig_open(model, kernel_of(kind), cut, 1.3f);
            for (int i = 0; i < 30; i++) {
                rig_blow(&r, calm, i * TICK_S);
                rig_step(&r, TICK_S);
            }
            rig_look(&r);
            for (uint32_t i = 0; i < model->skeleton.joint_count; i++)
                assert_true(r.bends[i].x == 0 && r.bends[i].y == 0 && r.bends[i].z == 0);
            rig_close(&r);
        }
    wind_free(calm);
    tree_model_free(model);
}

TEST(test_a_hurricane_folds_no_joint_and_the_tree_recovers)
{
    const tree_traits traits = tree_default_traits();
    tree_model *model = made_full_tree(&traits);
    wind *storm = wind_of(60);
    const float scales[] = {0.1f, 1, 20};
    for (size_t s = 0; s < COUNT_OF(scales); s++) {
        rig r = rig_open(model, kernel_fastest(), 3, scales[s]);
        for (int i = 0; i < 60 * 30; i++) {
            rig_blow(&r, storm, i * TICK_S);
            rig_step(&r, TICK_S);
            tree_read_bends(&r.tree, r.bends);
            /* A bend of 1 is 53 degrees. */
            for (uint32_t joint = 0; joint < model->skeleton.joint_count; joint++)
                assert_at_most(vec3_length(r.bends[joint]), 1);
        }
        assert_at_least(rig_look(&r).x, 1);
        rig_blow_evenly(&r, VEC3_ZERO);
        for (int i = 0; i < 60 * 30; i++)
            rig_step(&r, TICK_S * scales[s]);
        assert_at_most(vec3_distance(rig_look(&r), (vec3){0, 12, 0}), 0.005);
        rig_close(&r);
    }
    wind_free(storm);
    tree_model_free(model);
}

/* The largest RMS second difference of the tips, in metres a tick squared, over ten seconds. */
static double roughest_m(const tree_model *model, const wind *w, double start_s)
{
    rig r = rig_open_whole(model);
    const uint32_t count = model->skeleton.joint_count;
    vec3 *last_m = NEW(vec3, count), *coasting_m = NEW(vec3, count);
    double roughest = 0;
    for (int i = -300; i < 300; i++) {
        rig_blow(&r, w, start_s + i / 30.0);
        rig_step(&r, TICK_S);
        rig_look(&r);
        if (i >= 0)
            roughest = fmax(roughest, rms_gap_at_tips_m(model, r.ends_m, coasting_m));
        for (uint32_t joint = 0; joint < count; joint++)
            coasting_m[joint] = vec3_mix(last_m[joint], r.ends_m[joint], 2);
        memcpy(last_m, r.ends_m, count * sizeof *last_m);
    }
    free(coasting_m);
    free(last_m);
    rig_close(&r);
    return roughest;
}

TEST(test_a_change_of_wind_is_no_rougher_than_the_wind_itself)
{
    const tree_traits traits = tree_default_traits();
    tree_model *model = made_full_tree(&traits);
    wind *steady = wind_of(8), *changed = wind_of(4);
    wind_change(changed, 3601, 8, 90, NAN, NAN);
    wind_change(changed, 3602, NAN, 10, NAN, NAN);
    /* Twice allows for the two winds' different gusts; a step in speed or phase gives over ten times. */
    assert_at_most(roughest_m(model, changed, 3600), 2 * roughest_m(model, steady, 3600));
    wind_free(changed);
    wind_free(steady);
    tree_model_free(model);
}

TEST(test_steps_are_as_even_on_day_30_as_at_the_start)
{
    const tree_traits traits = tree_default_traits();
    tree_model *model = made_full_tree(&traits);
    wind *w = wind_of(4);
    double start_m = 0, day_30_m = 0;
    for (int i = 0; i < 4; i++) {
        start_m += roughest_m(model, w, 20.0 * i);
        day_30_m += roughest_m(model, w, 30 * 86400.0 + 20.0 * i);
    }
    assert_between(day_30_m / start_m, 0.6, 1.6);
    wind_free(w);
    tree_model_free(model);
}

TEST(test_every_kernel_gives_the_same_motion)
{
    const tree_traits traits = tree_default_traits();
    tree_model *model = made_full_tree(&traits);
    wind *w = wind_of(8);
    for (kernel_kind kind = 0; kind < KERNEL_KINDS; kind++)
        for (int cut = 0; cut < 4 && kernel_of(kind) && kind != KERNEL_PORTABLE; cut++) {
            rig rigs[] = {rig_open(model, kernel_of(KERNEL_PORTABLE), cut, 1),
                          rig_open(model, kernel_of(kind), cut, 1)};
            for (int i = 0; i < 2 * 150; i++) {
                rig_blow(&rigs[i % 2], w, (i - i % 2) / 60.0);
                rig_step(&rigs[i % 2], TICK_S);
            }
            assert_at_least(rig_look(&rigs[0]).x, 0.02);
            rig_look(&rigs[1]);
            assert_at_most(rms_gap_at_tips_m(model, rigs[0].ends_m, rigs[1].ends_m), 1e-4);
            const tip_motion loss = tree_level_loss(&rigs[0].tree, cut, rigs[0].winds_m_s);
            assert_near(tree_level_loss(&rigs[1].tree, cut, rigs[1].winds_m_s).rms_m / loss.rms_m, 1, 0.01);
            rig_close(&rigs[0]);
            rig_close(&rigs[1]);
        }
    wind_free(w);
    tree_model_free(model);
}

TEST(test_a_pruned_tree_keeps_its_frequency_and_its_drag)
{
    const tree_traits traits = tree_default_traits();
    tree_model *model = made_full_tree(&traits);
    float tops_m[4];
    for (int cut = 3; cut >= 0; cut--) {
        assert_near(tree_ring_down_at(model, cut, TICK_S).frequency_hz / model->frequency_hz, 1, 0.03);
        rig r = rig_open(model, kernel_fastest(), cut, 1);
        for (int zone = 0; zone < SKELETON_ZONES; zone++)
            r.winds_m_s[zone] = (vec3){1 + 0.5f * (float)zone, 0, 0};
        for (int i = 0; i < 900; i++)
            rig_step(&r, TICK_S);
        tops_m[cut] = rig_look(&r).x;
        assert_near(tops_m[cut] / tops_m[3], 1, 0.05);
        rig_close(&r);
    }
    tree_model_free(model);
}

TEST(test_lean_is_where_a_steady_breeze_holds_the_tree)
{
    const tree_traits traits = tree_default_traits();
    tree_model *model = made_full_tree(&traits);
    const skeleton *s = &model->skeleton;
    rig r = rig_open_whole(model);
    rig_look(&r);
    vec3 *rest_m = memory_copy(r.ends_m, s->joint_count, sizeof(vec3));
    rig_blow_evenly(&r, (vec3){3, 0, -3});
    for (int i = 0; i < 900; i++)
        rig_step(&r, TICK_S);
    rig_look(&r);
    for (uint32_t i = 0; i < s->joint_count; i++)
        r.bends[i] = pose_lean(&s->joints[i], pose_load(&s->air, r.winds_m_s[0]));
    vec3 *leaning_m = made_ends(model, r.bends);
    assert_at_most(rms_gap_at_tips_m(model, leaning_m, r.ends_m),
                   0.06 * rms_gap_at_tips_m(model, rest_m, r.ends_m));
    free(leaning_m);
    free(rest_m);
    rig_close(&r);
    tree_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_cantilever_rings_at_the_frequency_of_beam_theory),
        cmocka_unit_test(test_cantilever_deflects_as_beam_theory_says),
        cmocka_unit_test(test_sway_dies_at_the_damping_ratio_asked_for),
        cmocka_unit_test(test_an_artist_can_soften_one_level),
        cmocka_unit_test(test_still_air_moves_nothing_at_all),
        cmocka_unit_test(test_a_hurricane_folds_no_joint_and_the_tree_recovers),
        cmocka_unit_test(test_a_change_of_wind_is_no_rougher_than_the_wind_itself),
        cmocka_unit_test(test_steps_are_as_even_on_day_30_as_at_the_start),
        cmocka_unit_test(test_every_kernel_gives_the_same_motion),
        cmocka_unit_test(test_a_pruned_tree_keeps_its_frequency_and_its_drag),
        cmocka_unit_test(test_lean_is_where_a_steady_breeze_holds_the_tree),
    };
    /* An emulator takes minutes over them all. */
    cmocka_set_test_filter(getenv("SOUGH_TEST_FILTER"));
    return cmocka_run_group_tests(tests, NULL, NULL);
}
