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
    FREE_ALL(tree->rows, tree->earlier_rows, tree->trunk);
    tree->rows = tree->earlier_rows = NULL;
    tree->trunk = NULL;
}

static uint32_t joints_to(const tree_state *tree, int cut)
{
    return cut < 0 ? 0 : tree->model->skeleton.level_end[cut];
}

/* Short of the limit, at which the spring's stiffness is infinite. */
static vec3 within_limit(vec3 bend)
{
    const float excess = vec3_length(bend) / (0.9f * POSE_BEND_LIMIT);
    return excess > 1 ? vec3_scale(bend, 1.0f / excess) : bend;
}

/* A bare trunk's joints are its rows, in order. */
static trunk_joint get_joint(const tree_state *tree, uint32_t joint)
{
    if (tree->trunk)
        return tree->trunk[joint];
    const int32_t slot = tree->model->dynamics->lanes.slots[joint];
    return (trunk_joint){lanes_get(tree->rows[slot / LANES].bend, slot % LANES),
                         lanes_get(tree->rows[slot / LANES].rate_rad_s, slot % LANES),
                         lanes_get(tree->earlier_rows[slot / LANES].bend, slot % LANES)};
}

static void put_joint(tree_state *tree, uint32_t joint, trunk_joint state)
{
    if (tree->trunk) {
        tree->trunk[joint] = state;
        return;
    }
    const int32_t slot = tree->model->dynamics->lanes.slots[joint];
    lanes_put(tree->rows[slot / LANES].bend, slot % LANES, state.bend);
    lanes_put(tree->rows[slot / LANES].rate_rad_s, slot % LANES, state.rate_rad_s);
    lanes_put(tree->earlier_rows[slot / LANES].bend, slot % LANES, state.earlier_bend);
}

static void put_still(tree_state *tree, uint32_t joint, vec3 bend)
{
    bend = within_limit(bend);
    put_joint(tree, joint, (trunk_joint){.bend = bend, .earlier_bend = bend});
}

/* Moves the state into memory that suits this model and cut. Returns how many joints it kept. */
static uint32_t rehouse(tree_state *tree, const tree_model *model, int cut)
{
    tree_state old = *tree;
    *tree = (tree_state){model, old.kernel, old.scale, .cut = cut, .loaded = old.loaded};
    if (cut == 0 && model->dynamics->lanes.trunk_rows && !tree->loaded) {
        tree->trunk = NEW(trunk_joint, joints_to(tree, 0));
    } else if (cut >= 0) {
        tree->rows = memory_new_aligned(rows_to(tree, cut), sizeof(state_row));
        tree->earlier_rows = memory_new_aligned(rows_to(tree, cut), sizeof(state_row));
    }
    const int kept_cut = cut < old.cut ? cut : old.cut;
    if (tree->rows && old.rows) {
        memcpy(tree->rows, old.rows, rows_to(tree, kept_cut) * sizeof(state_row));
        memcpy(tree->earlier_rows, old.earlier_rows, rows_to(tree, kept_cut) * sizeof(state_row));
    } else if ((tree->rows || tree->trunk) && (old.rows || old.trunk)) {
        for (uint32_t joint = 0; joint < joints_to(tree, kept_cut); joint++)
            put_joint(tree, joint, get_joint(&old, joint));
    }
    tree_close(&old);
    return joints_to(tree, kept_cut);
}

void tree_set_model(tree_state *tree, const tree_model *model)
{
    rehouse(tree, model, tree->cut);
}

void tree_rewind(tree_state *tree, float share)
{
    for (uint32_t i = 0; i < joints_to(tree, tree->cut); i++) {
        trunk_joint joint = get_joint(tree, i);
        joint.bend = joint.earlier_bend = vec3_mix(joint.earlier_bend, joint.bend, share);
        put_joint(tree, i, joint);
    }
}

void tree_set_cut(tree_state *tree, int cut, const vec3 winds_m_s[SKELETON_ZONES])
{
    if (cut == tree->cut)
        return;
    const skeleton *s = &tree->model->skeleton;
    vec3 loads[SKELETON_ZONES];
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        loads[zone] = pose_load(&s->air, winds_m_s[zone]);
    for (uint32_t joint = rehouse(tree, tree->model, cut); joint < joints_to(tree, cut); joint++)
        put_still(tree, joint, pose_lean(&s->joints[joint], loads[s->joints[joint].zone]));
}

static void *scratch_for(const tree_model *model, solver_scratch *scratch)
{
    return solver_scratch_reserve(scratch, (size_t)model->dynamics->lanes.row_count * WOOD_SCRATCH_ROW_BYTES);
}

static void set_terms(step_terms *terms, int lane, const tree_move *move)
{
    /* A copy `scale` times as large moves as the model does in the same wind, `scale` times as slowly. */
    terms->dt_s[lane] = move->dt_s / move->tree->scale;
    terms->gravity_m_s2[lane] = model_gravity_m_s2(move->tree->model, move->tree->scale);
    terms->streamline_m_s = move->tree->model->skeleton.air.streamline_m_s;
}

static void step_rows(tree_move *move, solver_scratch *scratch)
{
    tree_state *tree = move->tree;
    wood_step step = {
        .lanes = &tree->model->dynamics->lanes,
        .cut = tree->cut,
        .state = tree->rows,
        .next = tree->earlier_rows,
        .scratch = scratch_for(tree->model, scratch),
        .loads = move->loads,
        .load_count = move->load_count,
    };
    for (int lane = 0; lane < LANES; lane++)
        set_terms(&step.terms, lane, move);
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        step.winds_m_s[zone].v = move->winds_m_s[zone];
    tree->kernel->step_wood(&step);
    tree->earlier_rows = tree->rows;
    tree->rows = step.next;
}

static void step_trunks(tree_move *const *moves, int count, solver_scratch *scratch)
{
    const tree_state *first = moves[0]->tree;
    const uint32_t joints = joints_to(first, 0);
    state_row rows[MOST_TRUNK_ROWS];
    memset(rows, 0, (GROUND_ROWS + joints) * sizeof *rows);
    trunk_step step = {.lanes = &first->model->dynamics->lanes,
                       .state = rows,
                       .scratch = scratch_for(first->model, scratch),
                       .tree_count = count};
    for (int lane = 0; lane < LANES; lane++)
        set_terms(&step.terms, lane, moves[lane < count ? lane : 0]);
    for (int lane = 0; lane < count; lane++) {
        const trunk_joint *trunk = moves[lane]->tree->trunk;
        for (int zone = 0; zone < SKELETON_ZONES; zone++)
            lanes_put(step.winds_m_s[zone].xyz, lane, moves[lane]->winds_m_s[zone]);
        for (uint32_t i = 0; i < joints; i++) {
            lanes_put(rows[GROUND_ROWS + i].bend, lane, trunk[i].bend);
            lanes_put(rows[GROUND_ROWS + i].rate_rad_s, lane, trunk[i].rate_rad_s);
        }
    }
    first->kernel->step_trunks(&step);
    for (int lane = 0; lane < count; lane++) {
        trunk_joint *trunk = moves[lane]->tree->trunk;
        for (uint32_t i = 0; i < joints; i++)
            trunk[i] = (trunk_joint){lanes_get(rows[GROUND_ROWS + i].bend, lane),
                                     lanes_get(rows[GROUND_ROWS + i].rate_rad_s, lane), trunk[i].bend};
    }
}

void trees_step(tree_move *moves, int count, solver_scratch *scratch)
{
    const uint64_t saved = kernel_flush_denormals();
    tree_move *trunks[LANES];
    int trunk_count = 0;
    for (tree_move *move = moves; move < moves + count; move++) {
        if (move->load_count && move->tree->trunk) {
            move->tree->loaded = true;
            rehouse(move->tree, move->tree->model, 0);
        }
        if (move->tree->rows) {
            step_rows(move, scratch);
        } else if (move->tree->trunk) {
            if (trunk_count && trunks[0]->tree->model != move->tree->model) {
                step_trunks(trunks, trunk_count, scratch);
                trunk_count = 0;
            }
            trunks[trunk_count++] = move;
        }
    }
    if (trunk_count)
        step_trunks(trunks, trunk_count, scratch);
    kernel_restore_denormals(saved);

    /* Every joint's forces reach the foot of the trunk within the step, and so does any fault. */
    for (tree_move *move = moves; move < moves + count; move++)
        move->sound =
            !(move->tree->rows || move->tree->trunk) || vec3_is_finite(get_joint(move->tree, 0).bend);
}

bool tree_step(tree_state *tree, const vec3 winds_m_s[SKELETON_ZONES], float dt_s, solver_scratch *scratch)
{
    tree_move move = {tree, winds_m_s, .dt_s = dt_s};
    trees_step(&move, 1, scratch);
    return move.sound;
}

void tree_read_bends(const tree_state *tree, vec3 *bends)
{
    const int32_t *slots = tree->model->dynamics->lanes.slots;
    for (uint32_t i = 0, count = joints_to(tree, tree->cut); i < count; i++)
        bends[i] = tree->trunk ? tree->trunk[i].bend
                               : lanes_get(tree->rows[(uint32_t)slots[i] / LANES].bend,
                                           (int)((uint32_t)slots[i] % LANES));
}

void tree_mix_bends(const tree_state *tree, float share, vec3 *bends)
{
    for (uint32_t i = 0, count = joints_to(tree, tree->cut); i < count; i++) {
        const trunk_joint joint = get_joint(tree, i);
        bends[i] = vec3_mix(joint.earlier_bend, joint.bend, share);
    }
}

void tree_write_bends(tree_state *tree, const vec3 *bends)
{
    for (uint32_t i = 0; i < joints_to(tree, tree->cut); i++)
        put_still(tree, i, bends[i]);
}

static level_survey survey_of(const tree_state *tree, int level, const vec3 *winds_m_s)
{
    level_survey survey = {.lanes = &tree->model->dynamics->lanes, .level = level, .state = tree->rows};
    for (int zone = 0; zone < SKELETON_ZONES && winds_m_s; zone++)
        survey.loads[zone].v = pose_load(&tree->model->skeleton.air, winds_m_s[zone]);
    return survey;
}

void tree_read_level(const tree_state *tree, int level, bool earlier, const vec3 winds_m_s[SKELETON_ZONES],
                     vec3 *bends)
{
    if (level == 0) {
        for (uint32_t i = 0, count = joints_to(tree, 0); i < count; i++)
            bends[i] = earlier ? get_joint(tree, i).earlier_bend : get_joint(tree, i).bend;
        return;
    }
    level_survey survey = survey_of(tree, level, winds_m_s);
    survey.state = earlier ? tree->earlier_rows : tree->rows;
    const uint64_t saved = kernel_flush_denormals();
    tree->kernel->read_level(&survey, bends);
    kernel_restore_denormals(saved);
}

static tip_motion survey_level(const tree_state *tree, level_survey survey)
{
    state_row trunk[MOST_TRUNK_ROWS];
    for (uint32_t i = 0; tree->trunk && i < joints_to(tree, 0); i++) {
        lanes_put(trunk[GROUND_ROWS + i].bend, 0, tree->trunk[i].bend);
        lanes_put(trunk[GROUND_ROWS + i].rate_rad_s, 0, tree->trunk[i].rate_rad_s);
    }
    survey.state = tree->trunk ? trunk : tree->rows;
    const uint64_t saved = kernel_flush_denormals();
    const tip_motion motion =
        (tree->trunk ? kernel_of(KERNEL_ONE_LANE) : tree->kernel)->survey_level(&survey);
    kernel_restore_denormals(saved);
    return (tip_motion){motion.rms_m * tree->scale, motion.mean_m * tree->scale, motion.peak_m * tree->scale};
}

tip_motion tree_level_loss(const tree_state *tree, int level, const vec3 winds_m_s[SKELETON_ZONES])
{
    return survey_level(tree, survey_of(tree, level, winds_m_s));
}

tip_motion tree_level_movement(const tree_state *tree, int level, float dt_s)
{
    level_survey survey = survey_of(tree, level, NULL);
    survey.rate_dt_s = dt_s / tree->scale;
    return survey_level(tree, survey);
}
