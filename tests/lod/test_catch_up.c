/* What a tree still has wrong after it has replayed some of the wind. */
#include "sim/model/tip_sample.h"
#include "tests/support/stage.h"

enum {
    TIPS = 48,
    SAMPLES = 24
};

#define CROWN_REPLAY_S 4.0f

static double mean_square_gap_m2(const tip_sample *tips, const placement *place, plant *const plants[2],
                                 const weather *w)
{
    vec3 tips_m[2][TIPS];
    tip_poser poser = {0};
    for (int i = 0; i < 2; i++) {
        plant_show(plants[i], w, w->tick);
        tip_sample_pose(tips, place, plant_pose(plants[i]), VEC3_ZERO, &poser, tips_m[i]);
    }
    tip_poser_free(&poser);
    double sum_m2 = 0;
    for (int i = 0; i < TIPS; i++)
        sum_m2 += pow(vec3_distance(tips_m[0][i], tips_m[1][i]), 2) / TIPS;
    return sum_m2;
}

TEST(test_a_crown_forgets_how_it_started_about_as_soon_as_is_foretold)
{
    stage s = stage_open(stage_def("sough: 1\nwind: {speed: 8, canopy_height: 0}\n"
                                   "species: {one: {preset: spruce, height: 22, variants: 1}}\n"
                                   "trees: [{species: one, at: [0, 0]}]\n"));
    const weather *w = &s.ticker->rules.world.weather;
    const placement *place = &s.scene->trees[0];
    const tree_model *model = s.scene->models[0].model;
    const step_plan whole = {(int)model->skeleton.level_count - 1, 1};
    float replay_s[SKELETON_MAX_LEVELS] = {WEATHER_HISTORY_S};
    for (int level = 1; level <= whole.cut; level++)
        replay_s[level] = CROWN_REPLAY_S;
    tip_sample tips = sample_tips(model, TIPS);
    plant_scratch scratch = {0};
    plant *plants[2] = {plant_new(model, place, OPEN_SITE, w)};
    double real_m2 = 0, foretold_m2 = 0;
    for (int tick = -450; tick < 30 * SAMPLES; tick++) {
        stage_run(&s, 1);
        plants_move(&(plant_move){plants[0], .plan = whole}, 1, w, &scratch);
        if (tick < 0 || tick % 30)
            continue;
        plants[1] = plant_new(model, place, OPEN_SITE, w);
        plants_move(&(plant_move){plants[1], whole, .replay_s = replay_s}, 1, w, &scratch);
        real_m2 += mean_square_gap_m2(&tips, place, plants, w) / SAMPLES;
        plant_free(plants[1]);
    }
    const level_profile *profile = &s.ticker->forecast.models[0].now;
    for (int level = 0; level <= whole.cut; level++)
        foretold_m2 += pow(maxf(profile->loss_m[level], profile->signal_m[SIGNAL_LOSS_RMS][level]) *
                               expf(-replay_s[level] / profile->memory_s[level]),
                           2);
    assert_between(sqrt(real_m2 / foretold_m2), 0.5, 2);
    plant_free(plants[0]);
    plant_scratch_free(&scratch);
    tip_sample_free(&tips);
    stage_close(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_crown_forgets_how_it_started_about_as_soon_as_is_foretold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
