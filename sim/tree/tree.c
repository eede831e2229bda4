#include "sim/tree/tree.h"

#include <string.h>

#include "proto/base/memory.h"
#include "proto/pose/pose.h"
#include "sim/model/dynamics.h"

static uint32_t rows_to(const tree_state *tree, int cut)
{
    return cut < 0 ? GROUND_ROWS : tree->model->dynamics->lanes.row_end[cut];
}

tree_state tree_open(const tree_model *model, const kernel *k, float scale)
{
    return (tree_state){.model = model, .kernel = k, .scale = scale, .cut = -1};
}

void tree_close(tree_state *tree)
{
    free(tree->rows);
    tree->rows = NULL;
}

static void put_bend(state_row *row, int lane, vec3 bend)
{
    /* Short of the limit, at which the spring's stiffness is infinite. */
    const float excess = vec3_length(bend) / (0.9f * POSE_BEND_LIMIT);
    lanes_put(row->bend, lane, excess > 1 ? vec3_scale(bend, 1.0f / excess) : bend);
    lanes_put(row->rate_rad_s, lane, VEC3_ZERO);
}

void tree_set_cut(tree_state *tree, int cut, const vec3 winds_m_s[SKELETON_ZONES])
{
    const uint32_t old_rows = rows_to(tree, tree->cut), new_rows = rows_to(tree, cut);
    if (cut == tree->cut)
        return;
    state_row *rows = memory_new_aligned(new_rows, sizeof *rows);
    if (tree->rows)
        memcpy(rows, tree->rows, (old_rows < new_rows ? old_rows : new_rows) * sizeof *rows);
    free(tree->rows);
    tree->rows = rows;
    tree->cut = cut;

    const skeleton *s = &tree->model->skeleton;
    vec3 loads[SKELETON_ZONES];
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        loads[zone] = pose_load(&s->air, winds_m_s[zone]);
    for (uint32_t row = old_rows; row < new_rows; row++)
        for (int lane = 0; lane < LANES; lane++) {
            const int32_t joint = tree->model->dynamics->lanes.rows[row].joint[lane];
            if (joint >= 0)
                put_bend(&rows[row], lane, pose_lean(&s->joints[joint], loads[s->joints[joint].zone]));
        }
}

bool tree_step(tree_state *tree, const vec3 winds_m_s[SKELETON_ZONES], float dt_s, tree_scratch *scratch)
{
    const tree_model *model = tree->model;
    if (scratch->rows < model->dynamics->lanes.row_count) {
        free(scratch->memory);
        scratch->rows = model->dynamics->lanes.row_count;
        scratch->memory = memory_new_aligned(scratch->rows, WOOD_SCRATCH_ROW_BYTES);
    }
    /* A copy `scale` times as large moves as the model does in the same wind, `scale` times as slowly. */
    wood_step step = {
        .lanes = &model->dynamics->lanes,
        .cut = tree->cut,
        .state = tree->rows,
        .scratch = scratch->memory,
        .streamline_m_s = model->skeleton.air.streamline_m_s,
        .gravity_m_s2 = model_gravity_m_s2(model, tree->scale),
        .dt_s = dt_s / tree->scale,
    };
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        step.winds_m_s[zone].v = winds_m_s[zone];
    const uint64_t saved = kernel_flush_denormals();
    /* A lone trunk fills one lane, and a wide kernel would only make it wait on the other seven. */
    const bool lone = model->dynamics->lanes.bundle_end[tree->cut] == 1 &&
                      model->dynamics->lanes.bundles[0].lane_count == 1;
    (lone ? kernel_of(KERNEL_ONE_LANE) : tree->kernel)->step_wood(&step);
    kernel_restore_denormals(saved);

    /* Every joint's forces reach the foot of the trunk within the step, and so does any fault. */
    return vec3_is_finite(lanes_get(tree->rows[GROUND_ROWS].bend, 0));
}

static uint32_t joints_to_cut(const tree_state *tree)
{
    return tree->cut < 0 ? 0 : tree->model->skeleton.level_end[tree->cut];
}

void tree_read_bends(const tree_state *tree, vec3 *bends)
{
    const int32_t *slots = tree->model->dynamics->lanes.slots;
    state_row *rows = tree->rows;
    for (uint32_t i = 0, count = joints_to_cut(tree); i < count; i++) {
        const uint32_t slot = (uint32_t)slots[i];
        bends[i] = lanes_get(rows[slot / LANES].bend, (int)(slot % LANES));
    }
}

void tree_write_bends(tree_state *tree, const vec3 *bends)
{
    const int32_t *slots = tree->model->dynamics->lanes.slots;
    for (uint32_t i = 0; i < joints_to_cut(tree); i++)
        put_bend(&tree->rows[slots[i] / LANES], slots[i] % LANES, bends[i]);
}

static tip_motion survey_level(const tree_state *tree, level_survey *survey, int level)
{
    survey->lanes = &tree->model->dynamics->lanes;
    survey->level = level;
    survey->state = tree->rows;
    const uint64_t saved = kernel_flush_denormals();
    const tip_motion motion = tree->kernel->survey_level(survey);
    kernel_restore_denormals(saved);
    return (tip_motion){motion.rms_m * tree->scale, motion.mean_m * tree->scale, motion.peak_m * tree->scale};
}

tip_motion tree_level_loss(const tree_state *tree, int level, const vec3 winds_m_s[SKELETON_ZONES])
{
    level_survey survey = {0};
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        survey.loads[zone].v = pose_load(&tree->model->skeleton.air, winds_m_s[zone]);
    return survey_level(tree, &survey, level);
}

tip_motion tree_level_movement(const tree_state *tree, int level, float dt_s)
{
    level_survey survey = {.rate_dt_s = dt_s / tree->scale};
    return survey_level(tree, &survey, level);
}
