#include "sim/tree/foliage.h"

#include "proto/base/memory.h"
#include "sim/model/dynamics.h"

struct foliage {
    const tree_model *model;
    const kernel *kernel;
    float scale;
    bool moved; /* `tips_m` holds the last step's */
    bool *awake;
    hinge_row *rows;
    leaf_hinge *hinges;
    vec3 *bends, *tips_m;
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
        .bends = NEW(vec3, s->joint_count),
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
    free(f->awake);
    free(f->rows);
    free(f->hinges);
    free(f->bends);
    free(f->tips_m);
    free(f->joints);
    free(f->twig_winds_m_s);
    free(f);
}

static void follow_twigs(foliage *f, const foliage_step *step)
{
    const skeleton *s = &f->model->skeleton;
    const placement origin = {.rotation = QUAT_IDENTITY, .scale = f->scale};
    vec3 winds_m_s[SKELETON_ZONES];
    pose_resolve(s, &origin, step->wood, VEC3_ZERO, winds_m_s, f->bends);
    pose_joints(s, &origin, f->bends, f->joints);
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const vec3 tip_m = pose_point(s, &origin, f->joints, i, s->joints[i].tip_m);
        const vec3 air_m_s =
            vec3_add_scaled(step->winds_m_s[s->joints[i].zone], vec3_sub(f->tips_m[i], tip_m),
                            f->moved ? 1.0f / step->dt_s : 0.0f);
        f->twig_winds_m_s[i].v = quat_rotate(quat_inverse(f->joints[i].rotation), air_m_s);
        f->tips_m[i] = tip_m;
    }
    f->moved = true;
}

/* Starts one step behind, so that this step brings each leaf to where its particle is. */
static void wake_limb(foliage *f, skeleton_limb limb, hinge_row *rows, const foliage_step *step)
{
    const skeleton *s = &f->model->skeleton;
    for (uint32_t i = 0; i < limb.leaf_count; i++) {
        const skeleton_leaf *leaf = &s->leaves[limb.first_leaf + i];
        const quat twig = f->joints[leaf->joint].rotation;
        const vec3 wind_m_s = step->wood->winds_m_s[s->joints[leaf->joint].zone];
        const double time_s = step->time_s - step->dt_s;
        const leaf_hinge now = pose_particle(&s->air, leaf, twig, wind_m_s, time_s);
        const leaf_hinge quarter_on =
            pose_particle(&s->air, leaf, twig, wind_m_s, time_s + 0.25 / leaf->flutter_hz);
        hinge_row *row = &rows[i / LANES];
        row->pitch[i % LANES] = now.pitch;
        row->twist[i % LANES] = now.twist;
        row->pitch_swing[i % LANES] = POSE_PITCH_OVER_TWIST * now.twist;
        row->twist_swing[i % LANES] = quarter_on.twist;
    }
}

foliage_report foliage_advance(foliage *f, const foliage_step *step)
{
    const skeleton *s = &f->model->skeleton;
    const lane_layout *lanes = &f->model->dynamics->lanes;
    follow_twigs(f, step);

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
            hinges[i] = (leaf_hinge){rows[i / LANES].pitch[i % LANES], rows[i / LANES].twist[i % LANES]};
    }
    kernel_restore_denormals(saved);
    return (foliage_report){leaves, leaves ? f->scale * sqrtf(squares_m2 / (float)leaves) : 0.0f};
}

const leaf_hinge *foliage_hinges(const foliage *f)
{
    return f->hinges;
}

void foliage_over_particles(const foliage *f, uint32_t limb, const vec3 winds_m_s[SKELETON_ZONES],
                            double time_s, leaf_hinge *out)
{
    const skeleton *s = &f->model->skeleton;
    for (uint32_t i = 0, index = s->limbs[limb].first_leaf; i < s->limbs[limb].leaf_count; i++, index++) {
        const skeleton_leaf *leaf = &s->leaves[index];
        const leaf_hinge particle = pose_particle(&s->air, leaf, f->joints[leaf->joint].rotation,
                                                  winds_m_s[s->joints[leaf->joint].zone], time_s);
        out[i] =
            (leaf_hinge){f->hinges[index].pitch - particle.pitch, f->hinges[index].twist - particle.twist};
    }
}

float foliage_steady_flutter(const skeleton_air *air, float speed_m_s)
{
    return pose_flutter_amplitude(air, speed_m_s) *
           sqrtf(0.5f * (POSE_PITCH_OVER_TWIST * POSE_PITCH_OVER_TWIST + LEAF_TWIST_ARM * LEAF_TWIST_ARM));
}
