/* The presets against field measurements. The first test prints the table in docs/species.md. */
#include <stdio.h>

#include "proto/pose/pose.h"
#include "sim/import/species.h"
#include "sim/model/dynamics.h"
#include "sim/tree/ring_down.h"
#include "tests/support/check.h"

#define HALF_AIR_DENSITY 0.6125

static const struct preset {
    const char *name;
    bool conifer;
} presets[] = {{"oak", false},    {"birch", false}, {"aspen", false},
               {"willow", false}, {"spruce", true}, {"pine", true}};

/* A height of 0 is the preset's own. */
static scene_model grown(const char *name, float height_m, uint64_t seed, bool bare)
{
    error err;
    scene_model m = {0};
    species *s = species_from_preset(name, &err);
    assert_non_null(s);
    growth g = species_default_growth(s);
    g.height_m = height_m > 0 ? height_m : g.height_m;
    g.seed = seed;
    g.bare = bare;
    if (!species_grow(s, name, &g, &m, &err)) {
        fail_msg("%s", err.text);
        abort();
    }
    species_free(s);
    return m;
}

typedef struct band {
    double low, high;
} band;

/* Where 90% of measured trees lie: Moore and Maguire's conifers, and a fit to broadleaves in the open. */
static band frequency_band_hz(const struct preset *p, const tree_model *model)
{
    const double height_m = model->height_m;
    if (p->conifer) {
        const double usual_hz = 0.0766 + 3.1219 * 100 * model->dbh_m / (height_m * height_m);
        return (band){0.78 * usual_hz, 1.27 * usual_hz};
    }
    const double usual_hz = 16.9 * pow(height_m, -1.32);
    return (band){0.61 * usual_hz, 1.77 * usual_hz};
}

TEST(each_sways_as_measured_trees_do)
{
    static const float heights_m[] = {10, 15, 25};
    for (const struct preset *p = presets; p < presets + COUNT_OF(presets); p++)
        for (size_t i = 0; i < COUNT_OF(heights_m); i++)
            for (uint64_t seed = 0; seed < 3; seed++) {
                scene_model m = grown(p->name, heights_m[i], seed, false);
                const ring_down sway = tree_ring_down(m.model);
                const band hz = frequency_band_hz(p, m.model);
                if (seed == 0)
                    printf("| %s | %.0f | %.0f | %.2f | %.2f to %.2f | %.1f |\n", p->name, heights_m[i],
                           100 * m.model->dbh_m, sway.frequency_hz, hz.low, hz.high,
                           100 * sway.damping_ratio);
                assert_between(sway.frequency_hz, hz.low, hz.high);
                assert_between(sway.damping_ratio, 0.04, 0.12);
                scene_model_free(&m);
            }
}

TEST(a_bare_broadleaf_rings_faster_and_longer)
{
    for (const struct preset *p = presets; !p->conifer; p++) {
        scene_model summer = grown(p->name, 0, 0, false), winter = grown(p->name, 0, 0, true);
        const ring_down in_leaf = tree_ring_down(summer.model), bare = tree_ring_down(winter.model);
        printf("%s bare: %.0f%% faster, damping %.1f%%\n", p->name,
               100 * (bare.frequency_hz / in_leaf.frequency_hz - 1), 100 * bare.damping_ratio);
        assert_int_equal(winter.model->skeleton.leaf_count, 0);
        assert_int_equal(winter.model->skeleton.joint_count, summer.model->skeleton.joint_count);
        /* Field studies give about 18% and 3.9%. */
        assert_near(bare.frequency_hz / in_leaf.frequency_hz, 1.18, 0.06);
        assert_near(bare.damping_ratio, 0.039, 0.2 * 0.039);
        scene_model_free(&summer);
        scene_model_free(&winter);
    }
}

/* Seen along x: the cells of a fine grid that the middle of some leaf's rectangle covers. */
static double crown_area_m2(const tree_model *model)
{
    enum {
        CELLS = 256,
        SAMPLES = 8
    };
    const float cell_m = 2 * model->height_m / CELLS;
    bool *covered = NEW(bool, CELLS *CELLS);
    int count = 0;
    for (uint32_t i = 0; i < model->skeleton.leaf_count; i++)
        for (int row = 1; row < SAMPLES; row++)
            for (int column = 1; column < SAMPLES; column++) {
                const skeleton_leaf *leaf = &model->skeleton.leaves[i];
                const vec3 local_m = {((float)column / SAMPLES - 0.5f) * leaf->width_m,
                                      (float)row / SAMPLES * leaf->length_m, 0};
                const vec3 at_m = vec3_add(leaf->position_m, quat_rotate(leaf->rotation, local_m));
                bool *cell = &covered[(int)clampf(at_m.y / cell_m, 0, CELLS - 1) * CELLS +
                                      (int)clampf(at_m.z / cell_m + 0.5f * CELLS, 0, CELLS - 1)];
                count += !*cell;
                *cell = true;
            }
    free(covered);
    return (double)count * cell_m * cell_m;
}

TEST(crowns_drag_as_in_wind_tunnels)
{
    for (const struct preset *p = presets; p < presets + COUNT_OF(presets); p++) {
        scene_model m = grown(p->name, 0, 0, false);
        const float load = pose_load(&m.model->skeleton.air, (vec3){20, 0, 0}).x;
        const double drag_n = m.model->dynamics->joints[0].subtree.drag_kg_m.total * load;
        const double coefficient = drag_n / (HALF_AIR_DENSITY * 20 * 20 * crown_area_m2(m.model));
        printf("%s drag coefficient at 20 m/s: %.2f\n", p->name, coefficient);
        assert_between(coefficient, p->conifer ? 0.22 : 0.15, p->conifer ? 0.47 : 0.22);
        scene_model_free(&m);
    }
}

TEST(every_variant_is_full_and_keeps_its_leaves_on_its_twigs)
{
    for (const struct preset *p = presets; p < presets + COUNT_OF(presets); p++) {
        float last_volume_m3 = 0;
        for (uint64_t seed = 0; seed < 6; seed++) {
            scene_model m = grown(p->name, 0, seed, false);
            const skeleton *s = &m.model->skeleton;
            assert_in_range(s->joint_count, 1000, 1600);
            assert_in_range(s->leaf_count, 4000, 8500);
            assert_in_range(s->level_count, 4, 5);
            assert_true(m.model->wood_volume_m3 != last_volume_m3);
            assert_true((s->air.flutter_rad == 0) == p->conifer);
            last_volume_m3 = m.model->wood_volume_m3;
            for (uint32_t i = 0; i < s->leaf_count; i++) {
                const skeleton_joint *twig = &s->joints[s->leaves[i].joint];
                const vec3 at_m = s->leaves[i].position_m;
                const float detour_m = vec3_distance(twig->base_m, at_m) + vec3_distance(at_m, twig->tip_m) -
                                       vec3_distance(twig->base_m, twig->tip_m);
                assert_at_most(detour_m, 1e-3);
            }
            scene_model_free(&m);
        }
    }
}

TEST(presets_grow_at_any_height_allowed)
{
    static const float heights_m[] = {SHAPE_MIN_HEIGHT_M, 2, SHAPE_MAX_HEIGHT_M};
    for (const struct preset *p = presets; p < presets + COUNT_OF(presets); p++)
        for (size_t i = 0; i < COUNT_OF(heights_m); i++) {
            scene_model m = grown(p->name, heights_m[i], 0, false);
            assert_near(m.model->height_m / heights_m[i], 1, 1e-3);
            scene_model_free(&m);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_sways_as_measured_trees_do),
        cmocka_unit_test(a_bare_broadleaf_rings_faster_and_longer),
        cmocka_unit_test(crowns_drag_as_in_wind_tunnels),
        cmocka_unit_test(every_variant_is_full_and_keeps_its_leaves_on_its_twigs),
        cmocka_unit_test(presets_grow_at_any_height_allowed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
