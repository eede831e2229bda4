#include "sim/tree/foliage.h"

#include "proto/base/memory.h"
#include "sim/model/dynamics.h"

struct foliage {
    const tree_model *model;
    const kernel *kernel;
    float scale;
    uint8_t *followed; /* for each joint: bit 0 if it is now, and bit 1 if `tips_m` holds its last place */
    bool *awake;
    hinge_row *rows;
    leaf_hinge *hinges;
    vec3 *tips_m;
    transform *joints;
    quad *twig_winds_m_s;
};

foliage *foliage_new(const tree_model *model, const kernel *k, float scale)
{
    const skeleton *s = &model->skeleton;
    foliage *f = NEW(foliage, 1);
    *f = (foliage){
        .model = model,
        .kernel = k,
        .scale = scale,
        .awake = NEW(bool, s->limb_count),
        .rows = memory_new_aligned(model->dynamics->lanes.limb_first_row[s->limb_count], sizeof(hinge_row)),
        .hinges = NEW(leaf_hinge, s->leaf_count),
        .followed = NEW(uint8_t, s->joint_count),
        .tips_m = NEW(vec3, s->joint_count),
        .joints = NEW(transform, s->joint_count),
        .twig_winds_m_s = memory_new_aligned(s->joint_count, sizeof(quad)),
    };
    return f;
}

void foliage_free(foliage *f)
{
    if (!f)
        return;
    FREE_ALL(f->awake, f->rows, f->hinges, f->followed, f->tips_m, f->joints, f->twig_winds_m_s, f);
}

bool foliage_would_wake(const foliage *f, const bool *limbs_wanted)
{
    for (uint32_t limb = 0; limb < f->model->skeleton.limb_count; limb++)
        if (limbs_wanted[limb] && !f->awake[limb])
            return true;
    return false;
}

static void mark_twigs(foliage *f, const bool *limbs_wanted)
{
    const skeleton *s = &f->model->skeleton;
    const lane_layout *lanes = &f->model->dynamics->lanes;
    for (uint32_t i = 0; i < s->joint_count; i++)
        f->followed[i] = f->followed[i] << 1 & 2;
    for (uint32_t limb = 0; limb < s->limb_count; limb++)
        for (uint32_t i = 0; limbs_wanted[limb] && i < s->limbs[limb].leaf_count; i++) {
            int32_t joint =
                lanes->leaf_rows[lanes->limb_first_row[limb] + i / TREE_LANES].joint[i % TREE_LANES];
            for (; joint >= 0 && !(f->followed[joint] & 1); joint = s->joints[joint].parent)
                f->followed[joint] |= 1;
        }
}

static inline void follow_twig(foliage *f, uint32_t i, vec3 bend, const vec3 *winds_m_s, float per_s)
{
    const skeleton *s = &f->model->skeleton;
    const skeleton_joint *joint = &s->joints[i];
    const placement origin = {.rotation = QUAT_IDENTITY, .scale = f->scale};
    f->joints[i] = pose_joint(s, &origin, f->joints, i, bend);
    const vec3 tip_m = pose_point(s, &origin, f->joints, i, joint->tip_m);
    const vec3 air_m_s = vec3_add_scaled(winds_m_s[joint->zone], vec3_sub(f->tips_m[i], tip_m),
                                         f->followed[i] & 2 ? per_s : 0.0f);
    f->twig_winds_m_s[i].v = quat_rotate(quat_inverse(f->joints[i].rotation), air_m_s);
    f->tips_m[i] = tip_m;
}

void foliage_follow_twigs(foliage *f, const bool *limbs_wanted, const pose_source *wood,
                          const vec3 winds_m_s[SKELETON_ZONES], float dt_s)
{
    const skeleton *s = &f->model->skeleton;
    const uint32_t simulated = pose_streamed_joints(s, wood->detail);
    vec3 loads[SKELETON_ZONES];
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        loads[zone] = pose_load(&s->air, wood->winds_m_s[zone]);
    mark_twigs(f, limbs_wanted);
    for (uint32_t next = 0; next < s->joint_count;) {
        const bool leans = next >= simulated;
        uint32_t indices[POSE_BATCH_JOINTS], count = 0;
        vec3 bends[POSE_BATCH_JOINTS];
        for (const uint32_t end = leans ? s->joint_count : simulated; next < end && count < POSE_BATCH_JOINTS;
             next++) {
            indices[count] = next;
            count += f->followed[next] & 1;
        }
        if (leans)
            pose_lean_batch(s, indices, count, loads, bends);
        for (uint32_t i = 0; i < count; i++)
            follow_twig(f, indices[i], leans ? bends[i] : wood->bends[indices[i]], winds_m_s, 1.0f / dt_s);
    }
}

/* Starts one step behind, so that this step brings each leaf to where its particle is. */
static void wake_limb(foliage *f, skeleton_limb limb, hinge_row *rows, const foliage_step *step)
{
    const skeleton *s = &f->model->skeleton;
    for (uint32_t i = 0; i < limb.leaf_count; i++) {
        const skeleton_leaf *leaf = &s->leaves[limb.first_leaf + i];
        const quat twig = f->joints[leaf->joint].rotation;
        const vec3 wind_m_s = step->lean_winds_m_s[s->joints[leaf->joint].zone];
        const double time_s = step->time_s - step->dt_s;
        const leaf_hinge now = pose_particle(&s->air, leaf, twig, wind_m_s, time_s);
        const leaf_hinge quarter_on =
            pose_particle(&s->air, leaf, twig, wind_m_s, time_s + 0.25 / leaf->flutter_hz);
        hinge_row *row = &rows[i / TREE_LANES];
        row->pitch[i % TREE_LANES] = now.pitch;
        row->twist[i % TREE_LANES] = now.twist;
        row->pitch_swing[i % TREE_LANES] = POSE_PITCH_OVER_TWIST * now.twist;
        row->twist_swing[i % TREE_LANES] = quarter_on.twist;
    }
}

foliage_report foliage_advance(foliage *f, const foliage_step *step)
{
    const skeleton *s = &f->model->skeleton;
    const lane_layout *lanes = &f->model->dynamics->lanes;

    uint32_t leaves = 0;
    float squares_m2 = 0;
    const uint64_t saved = kernel_flush_denormals();
    for (uint32_t limb = 0; limb < s->limb_count; limb++) {
        const uint32_t first_row = lanes->limb_first_row[limb];
        hinge_row *rows = f->rows + first_row;
        if (step->limbs_wanted[limb] && !f->awake[limb])
            wake_limb(f, s->limbs[limb], rows, step);
        f->awake[limb] = step->limbs_wanted[limb];
        if (!f->awake[limb])
            continue;
        squares_m2 += f->kernel->step_leaves(&(leaf_step){lanes->leaf_rows + first_row, rows,
                                                          lanes->limb_first_row[limb + 1] - first_row,
                                                          f->twig_winds_m_s, s->air, step->dt_s});
        leaves += s->limbs[limb].leaf_count;
        leaf_hinge *hinges = f->hinges + s->limbs[limb].first_leaf;
        for (uint32_t i = 0; i < s->limbs[limb].leaf_count; i++)
            hinges[i] = (leaf_hinge){rows[i / TREE_LANES].pitch[i % TREE_LANES],
                                     rows[i / TREE_LANES].twist[i % TREE_LANES]};
    }
    kernel_restore_denormals(saved);
    return (foliage_report){leaves, leaves ? f->scale * sqrtf(squares_m2 / (float)leaves) : 0.0f};
}

void foliage_push(foliage *f, leaf_push push)
{
    const skeleton *s = &f->model->skeleton;
    for (uint32_t limb = 0; limb < s->limb_count; limb++) {
        const uint32_t place = push.leaf - s->limbs[limb].first_leaf;
        if (place >= s->limbs[limb].leaf_count || !f->awake[limb])
            continue;
        hinge_row *row = &f->rows[f->model->dynamics->lanes.limb_first_row[limb] + place / TREE_LANES];
        f->hinges[push.leaf].pitch = row->pitch[place % TREE_LANES] = push.pitch;
        row->pitch_swing[place % TREE_LANES] = 0;
    }
}

const leaf_hinge *foliage_hinges(const foliage *f)
{
    return f->hinges;
}

void foliage_over_particles(const foliage *f, uint32_t limb, const vec3 winds_m_s[SKELETON_ZONES],
                            double time_s, leaf_flutter *out)
{
    const skeleton *s = &f->model->skeleton;
    const hinge_row *rows = f->rows + f->model->dynamics->lanes.limb_first_row[limb];
    const float wrapped_s = (float)fmod(time_s, FLUTTER_PERIOD_S);
    float amplitudes[SKELETON_ZONES];
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        amplitudes[zone] = pose_flutter_amplitude(&s->air, vec3_length(winds_m_s[zone]));
    for (uint32_t i = 0; i < s->limbs[limb].leaf_count; i++) {
        const skeleton_leaf *leaf = &s->leaves[s->limbs[limb].first_leaf + i];
        const uint32_t zone = s->joints[leaf->joint].zone;
        const float cycles = wrapped_s * leaf->flutter_hz + leaf->flutter_phase;
        const float sine = quick_sine(cycles), cosine = quick_sine(cycles + 0.25f);
        const hinge_row *row = &rows[i / TREE_LANES];
        const float twist = row->twist[i % TREE_LANES], swing = row->twist_swing[i % TREE_LANES];
        out[i] = (leaf_flutter){
            row->pitch[i % TREE_LANES] + POSE_PITCH_OVER_TWIST * swing -
                pose_leaf_balance(&s->air, leaf, f->joints[leaf->joint].rotation, winds_m_s[zone]),
            twist * sine + swing * cosine - amplitudes[zone], twist * cosine - swing * sine};
    }
}

float foliage_steady_flutter(const skeleton_air *air, float speed_m_s)
{
    return pose_flutter_amplitude(air, speed_m_s) *
           sqrtf(0.5f * (POSE_PITCH_OVER_TWIST * POSE_PITCH_OVER_TWIST + LEAF_TWIST_ARM * LEAF_TWIST_ARM));
}
