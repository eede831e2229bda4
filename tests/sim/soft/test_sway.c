/* Soft plants in the wind, at every cut. */
#include "tests/support/soft_rig.h"

enum {
    HEDGE,
    COLUMN,
    EVEN_COLUMN,
    FROND,
    BANANA,
    CURTAIN,
    PLANTS
};

static const char *const names[PLANTS] = {"hedge", "column", "even column", "frond", "banana", "curtain"};

/* Made once for all the tests. */
static int make_plants(void **fixture)
{
    tree_model **models = *fixture = NEW(tree_model *, PLANTS);
    models[HEDGE] = made_soft_model(made_hedge(), soft_default_traits(SOFT_LATTICE));
    models[COLUMN] = made_soft_model(made_column(), soft_default_traits(SOFT_TETS));
    models[EVEN_COLUMN] =
        made_soft_model(made_solid((vec3){0.24f, 1.8f, 0.24f}, 4, 10, 4), soft_default_traits(SOFT_TETS));
    models[FROND] = made_soft_model(made_frond(), soft_default_traits(SOFT_CLOTH));
    models[BANANA] = made_soft_model(made_banana(), soft_default_traits(SOFT_CLOTH));
    models[CURTAIN] = made_soft_model(made_curtain(), made_curtain_traits());
    return 0;
}

static int free_plants(void **fixture)
{
    tree_model **models = *fixture;
    for (int i = 0; i < PLANTS; i++)
        tree_model_free(models[i]);
    free(models);
    return 0;
}

static void blow_for(soft_rig *r, const wind *w, double from_s, double to_s, float dt_s)
{
    for (int i = 0; i < (int)round((to_s - from_s) / dt_s); i++) {
        soft_rig_blow(r, w, from_s + i * (double)dt_s);
        soft_rig_step(r, dt_s);
    }
    soft_rig_look(r);
}

static void test_still_air_moves_nothing(void **fixture)
{
    tree_model **models = *fixture;
    for (int i = 0; i < PLANTS; i++)
        for (int cut = 0; cut <= finest_of(models[i]); cut++) {
            soft_rig r = soft_rig_open(models[i], cut);
            soft_rig_run(&r, 10, TICK_S);
            assert_true(soft_rig_shift_m(&r) == 0);
            /* A blow of nothing makes it solve, which must find the rest pose in balance. */
            r.move = (soft_move){.blows = &(soft_blow){{0, 1, 0}, {0, 0, 0}}, .blow_count = 1};
            soft_rig_run(&r, 0.5f, TICK_S);
            assert_at_most(soft_rig_shift_m(&r), 1e-5);
            soft_rig_close(&r);
        }
}

static void test_a_minute_of_storm_stays_finite(void **fixture)
{
    tree_model **models = *fixture;
    const float steps_s[] = {TICK_S, 0.35f, 1.0f / 240, 0.1f, TICK_S, 0.35f, 0.2f};
    wind *storm = gusty_wind(40);
    for (int i = 0; i < PLANTS; i++)
        for (int cut = 0; cut <= finest_of(models[i]); cut += finest_of(models[i])) {
            soft_rig r = soft_rig_open(models[i], cut);
            double time_s = 0, most_m = 0;
            for (int k = 0; time_s < 60; k++) {
                const float dt_s = steps_s[k / 6 % COUNT_OF(steps_s)];
                blow_for(&r, storm, time_s, time_s + dt_s, dt_s);
                most_m = fmax(most_m, soft_rig_gap_m(&r, NULL));
                time_s += dt_s;
            }
            soft_rig_blow_evenly(&r, VEC3_ZERO);
            soft_rig_run(&r, 8 * soft_memory_s(models[i], cut), 0.2f);
            print_message("%s at cut %d: at most %.2f m in a storm, and %.5f m after\n", names[i], cut,
                          most_m, soft_rig_shift_m(&r));
            assert_between(most_m, 0.02, models[i]->bounds.radius_m * 1.5);
            assert_at_most(soft_rig_shift_m(&r), 0.01 * most_m);
            soft_rig_close(&r);
        }
    wind_free(storm);
}

static void test_each_level_comes_nearer_to_the_finest(void **fixture)
{
    tree_model **models = *fixture;
    wind *breeze = gusty_wind(6);
    for (int i = 0; i < CURTAIN; i++) {
        assert_int_equal(finest_of(models[i]), 2);
        soft_rig rigs[4];
        double squares[4] = {0};
        for (int k = 0; k < 4; k++) {
            rigs[k] = soft_rig_open(models[i], k - 1);
            blow_for(&rigs[k], breeze, 0, 2, TICK_S);
        }
        for (int look = 0; look < 30; look++)
            for (int k = 3; k >= 0; k--) {
                blow_for(&rigs[k], breeze, 2 + 0.2 * look, 2.2 + 0.2 * look, TICK_S);
                squares[k] += pow(soft_rig_gap_m(&rigs[k], k < 3 ? &rigs[3] : NULL), 2) / 30;
            }
        print_message("%s moves %.2f mm; leaning is %.2f off, level 0 %.2f, level 1 %.2f\n", names[i],
                      1e3 * sqrt(squares[3]), 1e3 * sqrt(squares[0]), 1e3 * sqrt(squares[1]),
                      1e3 * sqrt(squares[2]));
        assert_at_most(sqrt(squares[0] / squares[3]), 0.4);
        assert_at_most(sqrt(squares[1] / squares[0]), 0.6);
        assert_at_most(sqrt(squares[2] / squares[0]), 0.4);
        /* A column three cells wide is stiffer along one diagonal, which no factor on level 1 can copy. */
        assert_true(squares[2] < squares[1] || i == COLUMN);
        assert_true(soft_step_cost(models[i], 0) < soft_step_cost(models[i], 1));
        for (int k = 0; k < 4; k++)
            soft_rig_close(&rigs[k]);
    }
    wind_free(breeze);
}

static void test_lean_is_where_a_steady_breeze_leaves_it(void **fixture)
{
    tree_model **models = *fixture;
    for (int i = 0; i < PLANTS; i++)
        for (int cut = 0; cut <= finest_of(models[i]); cut++) {
            soft_rig r = soft_rig_open(models[i], cut), leaning = soft_rig_open(models[i], -1);
            soft_rig_blow_evenly(&r, (vec3){0.5f, 0, 0.8f});
            soft_rig_blow_evenly(&leaning, r.winds_m_s[0]);
            soft_rig_run(&r, 5 * soft_memory_s(models[i], cut) + 1, 0.3f);
            soft_rig_run(&leaning, 6, 0.3f);
            const double lean_m = soft_rig_shift_m(&leaning);
            soft_rig_look(&r);
            /* Cloth turns in the wind, which a lean cannot follow. */
            assert_at_most(soft_rig_gap_m(&r, &leaning) / lean_m, i < FROND ? 0.01 : 0.08);
            assert_at_most(soft_level_loss(r.body, cut, r.winds_m_s).rms_m / lean_m, 0.08);
            soft_rig_close(&r);
            soft_rig_close(&leaning);
        }
}

static void test_it_rings_down_as_asked_at_every_cut(void **fixture)
{
    const tree_model *model = ((tree_model **)*fixture)[COLUMN];
    for (int cut = 0; cut <= finest_of(model); cut++) {
        soft_rig r = soft_rig_open(model, cut);
        soft_rig_blow_evenly(&r, (vec3){5, 0, 0});
        soft_rig_run(&r, 3, 0.3f);
        soft_rig_blow_evenly(&r, VEC3_ZERO);
        soft_rig_run(&r, 1, TICK_S);
        /* A damped sway has x[n+1] = a x[n] + b x[n-1]. */
        double x[4];
        const uint32_t top = joint_near(model, 0, (vec3){0, 2, 0});
        for (int k = 0; k < 4; k++) {
            soft_rig_run(&r, 6 * TICK_S, TICK_S);
            soft_rig_look(&r);
            x[k] = r.joints_m[top].x;
        }
        const double determinant = x[1] * x[1] - x[0] * x[2], a = (x[2] * x[1] - x[3] * x[0]) / determinant;
        const double kept = sqrt((x[2] * x[2] - x[3] * x[1]) / determinant), turn_rad = acos(a / (2 * kept));
        const double natural_rad = hypot(turn_rad, log(kept)), hz = natural_rad / (2 * PI * 6 * TICK_S);
        print_message("cut %d rings at %.3f of the model's rate, damped %.4f\n", cut,
                      hz / model->frequency_hz, -log(kept) / natural_rad);
        assert_near(hz / model->frequency_hz, 1, 0.03);
        assert_near(-log(kept) / natural_rad / model->traits.damping_ratio, 1, 0.1);
        soft_rig_close(&r);
    }
}

static void test_error_falls_as_the_square_of_the_step(void **fixture)
{
    const tree_model *model = ((tree_model **)*fixture)[FROND];
    wind *breeze = gusty_wind(5);
    const float steps_s[3] = {1.0f / 240, 1.0f / 30, 1.0f / 15};
    soft_rig rigs[3];
    double squares[3] = {0};
    for (int k = 0; k < 3; k++)
        rigs[k] = soft_rig_open(model, 0);
    for (int look = 0; look < 30; look++)
        for (int k = 0; k < 3; k++) {
            blow_for(&rigs[k], breeze, 0.2 * look, 0.2 * look + 0.2, steps_s[k]);
            squares[k] += look >= 10 ? pow(soft_rig_gap_m(&rigs[k], k ? &rigs[0] : NULL), 2) : 0;
        }
    print_message("a tick is %.4f of the shift off, and two %.4f\n", sqrt(squares[1] / squares[0]),
                  sqrt(squares[2] / squares[0]));
    assert_at_most(sqrt(squares[1] / squares[0]), 0.03);
    assert_at_least(sqrt(squares[2] / squares[1]), 3);
    for (int k = 0; k < 3; k++)
        soft_rig_close(&rigs[k]);
    wind_free(breeze);
}

static void test_changing_the_cut_is_smooth_and_forgotten(void **fixture)
{
    tree_model **models = *fixture;
    wind *breeze = gusty_wind(6);
    for (int i = 0; i < CURTAIN; i++) {
        soft_rig full = soft_rig_open(models[i], 2), r = soft_rig_open(models[i], 2);
        double time_s = 0, squares = 0, worst_m = 0;
        for (int k = 0; k < 90; k++) {
            soft_rig_cut(&r, (int[]){2, 0, 1, 0, 2, 1}[k / 15]);
            blow_for(&full, breeze, time_s, time_s + TICK_S, TICK_S);
            blow_for(&r, breeze, time_s, time_s + TICK_S, TICK_S);
            squares += pow(soft_rig_gap_m(&full, NULL), 2) / 90;
            worst_m = fmax(worst_m, soft_rig_gap_m(&r, &full));
            time_s += TICK_S;
        }
        print_message("%s strays %.3f of its shift as its cut changes\n", names[i], worst_m / sqrt(squares));
        assert_at_most(worst_m / sqrt(squares), 0.3);

        /* Waking leaves what is drawn exactly as it was. */
        const double before_m = soft_rig_gap_m(&r, &full);
        soft_rig_cut(&r, 2);
        soft_rig_look(&r);
        assert_near(soft_rig_gap_m(&r, &full), before_m, 1e-6);
        const double later_s = time_s + 3 * soft_memory_s(models[i], 2);
        blow_for(&full, breeze, time_s, later_s, TICK_S);
        blow_for(&r, breeze, time_s, later_s, TICK_S);
        assert_at_most(soft_rig_gap_m(&r, &full), 0.1 * worst_m);
        soft_rig_close(&full);
        soft_rig_close(&r);
    }
    wind_free(breeze);
}

static void test_scratch_changes_nothing_and_kernels_agree(void **fixture)
{
    tree_model **models = *fixture;
    wind *gale = gusty_wind(12);
    for (int i = HEDGE; i <= BANANA; i += BANANA) {
        soft_rig clean = soft_rig_open(models[i], 1), dirty = soft_rig_open(models[i], 1);
        blow_for(&clean, gale, 0, 10 * TICK_S, TICK_S);
        for (int k = 0; k < 10; k++) {
            blow_for(&dirty, gale, k * (double)TICK_S, (k + 1) * (double)TICK_S, TICK_S);
            for (size_t at = 0; at < dirty.scratch.size; at++)
                ((uint8_t *)dirty.scratch.memory)[at] = 0xff;
        }
        assert_true(soft_rig_gap_m(&clean, &dirty) == 0);
        for (kernel_kind kind = 0; kind < KERNEL_KINDS; kind++) {
            if (!kernel_of(kind))
                continue;
            soft_rig other = soft_rig_open_on(models[i], 1, kernel_of(kind), 0);
            blow_for(&other, gale, 0, 10 * TICK_S, TICK_S);
            assert_at_most(soft_rig_gap_m(&clean, &other), 0.01 * soft_rig_gap_m(&clean, NULL));
            soft_rig_close(&other);
        }

        soft_read_bends(clean.body, 0.25f, clean.joints_m);
        soft_rewind(dirty.body, 0.25f);
        soft_read_bends(dirty.body, 1, dirty.joints_m);
        for (uint32_t joint = 0; joint < models[i]->skeleton.level_end[1]; joint++)
            assert_at_most(vec3_distance(clean.joints_m[joint], dirty.joints_m[joint]), 1e-6);
        soft_rig_close(&clean);
        soft_rig_close(&dirty);
    }
    wind_free(gale);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_still_air_moves_nothing),
        cmocka_unit_test(test_a_minute_of_storm_stays_finite),
        cmocka_unit_test(test_each_level_comes_nearer_to_the_finest),
        cmocka_unit_test(test_lean_is_where_a_steady_breeze_leaves_it),
        cmocka_unit_test(test_it_rings_down_as_asked_at_every_cut),
        cmocka_unit_test(test_error_falls_as_the_square_of_the_step),
        cmocka_unit_test(test_changing_the_cut_is_smooth_and_forgotten),
        cmocka_unit_test(test_scratch_changes_nothing_and_kernels_agree),
    };
    return RUN_SOFT_TESTS(tests, make_plants, free_plants);
}
