/* Headline figures are measured on scenes/forest.yaml, so it must stay as demanding as it is said to be. */
#include <stdio.h>
#include <string.h>

#include "sim/import/scene_file.h"
#include "tests/support/tree_rig.h"

enum {
    LEVELS = 4,
    SETTLING_TICKS = 300,
    MEASURED_TICKS = 1800,
    TICKS_A_SAMPLE = 10,
};

static int load(void **fixture)
{
    error err;
    *fixture = scene_load("scenes/forest.yaml", &(parallel){0}, &err);
    if (!*fixture)
        print_error("%s\n", err.text);
    return !*fixture;
}

static int unload(void **fixture)
{
    scene_free(*fixture);
    return 0;
}

static void a_million_trees_stand_on_five_km_of_hills(void **fixture)
{
    const scene *s = *fixture;
    assert_int_equal(s->tree_count, 1000000);
    assert_near(s->high_m.x - s->low_m.x, 5000, 5);
    assert_near(s->high_m.z - s->low_m.z, 5000, 5);
    assert_at_least(s->high_m.y - s->low_m.y, 30);
    for (uint32_t i = 0; i < s->tree_count; i++)
        assert_between(s->trees[i].scale * s->models[s->trees[i].model].model->height_m, 12, 25);
}

static void its_models_are_many_and_full(void **fixture)
{
    const scene *s = *fixture;
    assert_in_range(s->model_count, 12, 18);
    int species_count = 0;
    for (uint32_t i = 0; i < s->model_count; i++) {
        const skeleton *bones = &s->models[i].model->skeleton;
        assert_true(bones->joint_count >= 1000 && bones->level_count >= LEVELS && bones->leaf_count >= 4000);
        uint32_t first = 0;
        while (strcmp(s->models[first].species, s->models[i].species) != 0)
            first++;
        species_count += first == i;
    }
    assert_true(species_count >= 4);
}

/* Of each tip's displacement. */
typedef struct tally {
    vec3 *sums_m;
    double squares_m2;
    int samples;
} tally;

static void tally_tips(tally *t, const tree_model *model, const vec3 *bends)
{
    vec3 *ends_m = made_ends(model, bends);
    for (uint32_t i = 0; i < model->tip_count; i++) {
        const vec3 moved_m = vec3_sub(ends_m[model->tips[i]], model->skeleton.joints[model->tips[i]].tip_m);
        t->sums_m[i] = vec3_add(t->sums_m[i], moved_m);
        t->squares_m2 += vec3_dot(moved_m, moved_m);
    }
    t->samples++;
    free(ends_m);
}

static double rms_about_mean_m(const tally *t, uint32_t tip_count)
{
    double variance_m2 = t->squares_m2 / t->samples;
    for (uint32_t i = 0; i < tip_count; i++)
        variance_m2 -= pow(vec3_length(t->sums_m[i]) / (double)t->samples, 2);
    return sqrt(variance_m2 / tip_count);
}

/* A level's part is the motion of the tips with only that level's joints bent. The last tally has all. */
static void sample(rig *r, tally tallies[LEVELS + 1])
{
    const skeleton *s = &r->model->skeleton;
    tree_read_bends(&r->tree, r->bends);
    tally_tips(&tallies[LEVELS], r->model, r->bends);
    vec3 *own = NEW(vec3, s->joint_count);
    for (uint32_t level = 0; level < LEVELS; level++) {
        for (uint32_t i = 0; i < s->joint_count; i++)
            own[i] = s->joints[i].level == level ? r->bends[i] : VEC3_ZERO;
        tally_tips(&tallies[level], r->model, own);
    }
    free(own);
}

static void measure(const tree_model *model, const wind *w, double start_s, double rms_m[LEVELS + 1])
{
    tally tallies[LEVELS + 1];
    for (int i = 0; i <= LEVELS; i++)
        tallies[i] = (tally){.sums_m = NEW(vec3, model->tip_count)};
    rig r = rig_open_whole(model);
    for (int tick = -SETTLING_TICKS; tick < MEASURED_TICKS; tick++) {
        rig_blow(&r, w, start_s + (tick + SETTLING_TICKS) * TICK_S);
        for (int zone = 0; zone < SKELETON_ZONES; zone++)
            r.winds_m_s[zone] = vec3_scale(r.winds_m_s[zone], model->skeleton.zone_exposure[zone]);
        rig_step(&r, TICK_S);
        if (tick >= 0 && tick % TICKS_A_SAMPLE == 0)
            sample(&r, tallies);
    }
    rig_close(&r);
    for (int i = 0; i <= LEVELS; i++) {
        rms_m[i] = rms_about_mean_m(&tallies[i], model->tip_count);
        free(tallies[i].sums_m);
    }
}

static void its_wind_moves_every_level(void **fixture)
{
    const scene *s = *fixture;
    wind *w = wind_new(&s->wind, s->seed);
    double means_m[LEVELS + 1] = {0};
    for (uint32_t i = 0; i < s->model_count; i++) {
        double rms_m[LEVELS + 1];
        measure(s->models[i].model, w, 70.0 * i, rms_m);
        printf("%-7s %4.1f m: levels %5.1f %5.1f %5.1f %5.1f, tips %5.1f cm\n", s->models[i].species,
               s->models[i].model->height_m, 100 * rms_m[0], 100 * rms_m[1], 100 * rms_m[2], 100 * rms_m[3],
               100 * rms_m[LEVELS]);
        for (int k = 0; k <= LEVELS; k++)
            means_m[k] += rms_m[k] / s->model_count;
    }
    wind_free(w);
    printf("mean: levels %.2f %.2f %.2f %.2f, tips %.1f cm\n", 100 * means_m[0], 100 * means_m[1],
           100 * means_m[2], 100 * means_m[3], 100 * means_m[LEVELS]);
    assert_at_least(means_m[LEVELS], 0.10);
    for (int level = 0; level < LEVELS; level++)
        assert_at_least(means_m[level], 0.025);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_million_trees_stand_on_five_km_of_hills),
        cmocka_unit_test(its_models_are_many_and_full),
        cmocka_unit_test(its_wind_moves_every_level),
    };
    return cmocka_run_group_tests(tests, load, unload);
}
