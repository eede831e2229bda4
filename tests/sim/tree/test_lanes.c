/* Where a joint lies in the rows, and which trees share its step, must not change how it moves. */
#include <string.h>

#include "proto/base/random.h"
#include "sim/model/dynamics.h"
#include "tests/support/tree_rig.h"

/* Shapes that the presets lack: a stem of several rows, forks within a level, and more than one root. */
static tree_model *tangled_tree(uint32_t stem_joints, uint32_t count, uint64_t seed)
{
    shape_segment *segments = NEW(shape_segment, count);
    random_stream random = random_seeded(seed, 0);
    for (uint32_t i = 0; i < count; i++) {
        const bool root = i == 0 || i == stem_joints + 1;
        int32_t parent = root ? -1 : (int32_t)i - 1;
        /* Few twigs fork, so that most can share their parents' lanes. */
        for (int tries = 0;
             !root && i >= stem_joints && (tries == 0 || (tries < 4 && segments[parent].level == 3)); tries++)
            parent = (int32_t)(random_next(&random) % i);
        const shape_segment *from = &segments[root ? 0 : parent];
        const bool side = !root && i >= stem_joints && from->level < 3 && random_next(&random) % 4;
        const uint32_t level = root ? 0 : from->level + side;
        const vec3 base_m = root ? (vec3){i ? 1 : 0, 0, 0} : from->tip_m;
        const vec3 reach_m = {random_between(&random, -0.3f, 0.3f), 0.3f,
                              random_between(&random, -0.3f, 0.3f)};
        const float radius_m = 0.15f / (float)(1u << 2 * level);
        segments[i] = (shape_segment){
            parent, level, base_m, vec3_add(base_m, reach_m), radius_m, .tip_radius_m = radius_m};
    }
    const tree_traits traits = tree_default_traits();
    tree_model *model = tree_model_new(&(tree_shape){count, .segments = segments}, &traits, &(error){0});
    assert_non_null(model);
    free(segments);
    return model;
}

static void blow_unevenly(rig *r)
{
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        r->winds_m_s[zone] = (vec3){4 + (float)zone, 0.5f, -2};
}

/* A step must not read what an earlier one left. */
static void spoil(solver_scratch *scratch)
{
    if (scratch->memory)
        memset(scratch->memory, 0xff, scratch->size);
}

TEST(test_every_joint_has_a_lane_of_its_own_among_its_levels_rows)
{
    tree_model *model = tangled_tree(20, 900, 1);
    const skeleton *s = &model->skeleton;
    const lane_plan *plan = model->dynamics->lanes.plan;
    uint32_t filled = 0, aligned = 0;
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const uint32_t row = (uint32_t)plan->slots[i] / TREE_LANES, level = s->joints[i].level;
        assert_int_equal(plan->rolls[row].joint[plan->slots[i] % TREE_LANES], i);
        assert_in_range(row, level ? plan->row_end[level - 1] : 0, plan->row_end[level] - 1);
    }
    for (uint32_t row = 0; row < plan->row_count; row++)
        filled += (uint32_t)__builtin_popcount(plan->rolls[row].filled);
    assert_int_equal(filled, s->joint_count);
    for (uint32_t i = 0; i < plan->bundle_end[s->level_count - 1]; i++)
        aligned += plan->bundles[i].parent_row >= 0;
    assert_true(aligned > 0);
    tree_model_free(model);
}

/* A step with loads takes the rows in another order, and has no short cut for twigs. */
TEST(test_every_kernel_moves_a_tangled_tree_alike_with_an_idle_load_or_none)
{
    tree_model *model = tangled_tree(20, 900, 1);
    for (kernel_kind kind = 0; kind < KERNEL_KINDS; kind++)
        for (int cut = 0; cut < 4 && kernel_of(kind); cut++) {
            rig plain = rig_open(model, kernel_of(KERNEL_PORTABLE), cut, 1);
            rig rigs[] = {rig_open(model, kernel_of(kind), cut, 1), rig_open(model, kernel_of(kind), cut, 1)};
            blow_unevenly(&plain);
            for (int i = 0; i < 20; i++)
                rig_step(&plain, TICK_S);
            rig_look(&plain);
            for (uint32_t loads = 0; loads < 2; loads++) {
                rig *r = &rigs[loads];
                point_load idle = {.joint = model->skeleton.level_end[cut] - 1};
                for (int i = 0; i < 20; i++) {
                    spoil(&r->scratch);
                    trees_step(&(tree_move){&r->tree, plain.winds_m_s, &idle, loads, .dt_s = TICK_S}, 1,
                               &r->scratch);
                }
                assert_at_least(vec3_length(plain.bends[0]), 1e-6);
                rig_look(r);
                assert_at_most(rms_gap_at_tips_m(model, plain.ends_m, r->ends_m), 1e-5);
                rig_close(r);
            }
            rig_close(&plain);
        }
    tree_model_free(model);
}

TEST(test_every_kernel_steps_a_trunk_beside_others_exactly_as_alone)
{
    const tree_traits traits = tree_default_traits();
    tree_model *models[LANES] = {made_pole(8, 0.1f, 3, &traits),   made_full_tree(&traits),
                                 made_pole(9, 0.1f, 16, &traits),  tangled_tree(20, 60, 2),
                                 made_pole(8, 0.1f, 1, &traits),   made_pole(12, 0.2f, 9, &traits),
                                 made_pole(12, 0.2f, 17, &traits), made_pole(12, 0.2f, 30, &traits)};
    for (kernel_kind kind = 0; kind < KERNEL_KINDS; kind++) {
        if (!kernel_of(kind))
            continue;
        rig alone[LANES], together[LANES];
        tree_move moves[LANES];
        for (int i = 0; i < LANES; i++) {
            alone[i] = rig_open(models[i], kernel_of(kind), 0, 1 + 0.1f * (float)i);
            together[i] = rig_open(models[i], kernel_of(kind), 0, 1 + 0.1f * (float)i);
            blow_unevenly(&alone[i]);
            moves[i] = (tree_move){&together[i].tree, alone[i].winds_m_s, .dt_s = TICK_S * (float)(1 + i)};
        }
        for (int step = 0; step < 10; step++) {
            spoil(&together[0].scratch);
            trees_step(moves, LANES, &together[0].scratch);
            for (int i = 0; i < LANES; i++)
                rig_step(&alone[i], moves[i].dt_s);
        }
        for (int i = 0; i < LANES; i++) {
            rig_look(&alone[i]);
            rig_look(&together[i]);
            assert_true(vec3_length(alone[i].bends[0]) > 0);
            assert_memory_equal(alone[i].bends, together[i].bends,
                                models[i]->skeleton.level_end[0] * sizeof(vec3));
            rig_close(&alone[i]);
            rig_close(&together[i]);
        }
    }
    for (int i = 0; i < LANES; i++)
        tree_model_free(models[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_joint_has_a_lane_of_its_own_among_its_levels_rows),
        cmocka_unit_test(test_every_kernel_moves_a_tangled_tree_alike_with_an_idle_load_or_none),
        cmocka_unit_test(test_every_kernel_steps_a_trunk_beside_others_exactly_as_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
