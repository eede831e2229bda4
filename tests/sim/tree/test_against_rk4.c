/* The solver against the same tree's full equations, integrated in small steps. The reference shares only the
 * springs' constants: it is point masses and a dense mass matrix, with every velocity-squared term. */
#include <string.h>

#include "sim/model/dynamics.h"
#include "tests/support/tree_rig.h"

enum {
    JOINTS = 14,
    DOFS = 3 * JOINTS,
    POINTS = 3,
    SUBSTEPS = 60
};

typedef struct state {
    vec3 bends[JOINTS], rates[JOINTS]; /* rates are in the parent's frame */
} state;

typedef struct segment_motion {
    quat rotation, parent_rotation;
    vec3 base_m, velocity, spin;
    vec3 acceleration, spin_change; /* with no joint accelerating */
} segment_motion;

typedef struct equations {
    double mass[DOFS][DOFS + 1]; /* and the forces in the last column; axes are the world's */
} equations;

static const vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, gravity = {0, -GRAVITY_M_S2, 0};

static vec3 wind_at(double time_s)
{
    /* Gusts near the tree's own frequency, so that inertia and damping both matter. */
    return (vec3){(float)(12 * (1 - cos(1.1 * time_s)) + 4 * sin(6 * time_s)), (float)(2 * sin(9 * time_s)),
                  (float)(8 * sin(4.5 * time_s))};
}

static segment_motion carried(const segment_motion *l, vec3 rest_arm_m)
{
    const vec3 arm_m = quat_rotate(l->rotation, rest_arm_m), swing = vec3_cross(l->spin, arm_m);
    segment_motion point = *l;
    point.base_m = vec3_add(l->base_m, arm_m);
    point.velocity = vec3_add(l->velocity, swing);
    point.acceleration =
        vec3_add(l->acceleration, vec3_add(vec3_cross(l->spin_change, arm_m), vec3_cross(l->spin, swing)));
    return point;
}

static void add_segment(const tree_model *model, const segment_motion *links, int joint, vec3 wind_m_s,
                        equations *e)
{
    static const float along[POINTS] = {0.1127f, 0.5f, 0.8873f},
                       weights[POINTS] = {5 / 18.0f, 8 / 18.0f, 5 / 18.0f};
    const skeleton_joint *joints = model->skeleton.joints, *j = &joints[joint];
    const vec3 span_m = vec3_sub(j->tip_m, j->base_m);
    for (int k = 0; k < POINTS; k++) {
        const segment_motion p = carried(&links[joint], vec3_scale(span_m, along[k]));
        const float radius_m = mixf(j->base_radius_m, j->tip_radius_m, along[k]),
                    length_m = weights[k] * vec3_length(span_m);
        const float kg = 800 * (float)PI * radius_m * radius_m * length_m;
        const vec3 drag = vec3_scale(pose_load(&model->skeleton.air, vec3_sub(wind_m_s, p.velocity)),
                                     1.2f * radius_m * length_m);
        const vec3 force = vec3_add_scaled(drag, vec3_sub(gravity, p.acceleration), kg);
        for (int a = joint; a >= 0; a = joints[a].parent)
            for (int i = 0; i < 3; i++) {
                const vec3 lever = vec3_cross(axes[i], vec3_sub(p.base_m, links[a].base_m));
                e->mass[3 * a + i][DOFS] += vec3_dot(lever, force);
                for (int b = joint; b >= 0; b = joints[b].parent)
                    for (int n = 0; n < 3; n++)
                        e->mass[3 * a + i][3 * b + n] +=
                            kg * vec3_dot(lever, vec3_cross(axes[n], vec3_sub(p.base_m, links[b].base_m)));
            }
    }
}

static void add_spring(const tree_model *model, const state *s, const segment_motion *l, int joint,
                       equations *e)
{
    const joint_physics *physics = &model->dynamics->joints[joint];
    const vec3 bend = s->bends[joint], held = vec3_cross(physics->subtree.mass_kg.first, gravity);
    vec3 torque = vec3_add_scaled(held, vec3_cross(bend, held), 0.5f);
    torque = vec3_add_scaled(torque, bend, physics->stiffness_nm / (1 - vec3_dot(bend, bend)));
    torque = quat_rotate(l->parent_rotation, vec3_add_scaled(torque, s->rates[joint], physics->damping_nms));
    for (int i = 0; i < 3; i++) {
        e->mass[3 * joint + i][DOFS] -= vec3_dot(torque, axes[i]);
        /* Points on a line cannot resist a twist about it. This is far too little to slow a sway. */
        e->mass[3 * joint + i][3 * joint + i] += 5e-4 * physics->damping_nms;
    }
}

static void eliminate(equations *e)
{
    for (int pivot = 0; pivot < DOFS; pivot++)
        for (int row = 0; row < DOFS; row++) {
            const double factor = row == pivot ? 0 : e->mass[row][pivot] / e->mass[pivot][pivot];
            for (int column = pivot; factor != 0 && column <= DOFS; column++)
                e->mass[row][column] -= factor * e->mass[pivot][column];
        }
    for (int row = 0; row < DOFS; row++)
        e->mass[row][DOFS] /= e->mass[row][row];
}

static state slope_of(const tree_model *model, const state *s, double time_s)
{
    segment_motion links[JOINTS];
    equations e = {0};
    for (int i = 0; i < JOINTS; i++) {
        const int parent = model->skeleton.joints[i].parent;
        segment_motion *l = &links[i];
        *l = parent < 0 ? (segment_motion){.rotation = QUAT_IDENTITY}
                        : carried(&links[parent], model->dynamics->joints[i].offset_m);
        const vec3 rate = quat_rotate(l->rotation, s->rates[i]);
        l->parent_rotation = l->rotation;
        l->rotation = quat_mul(l->rotation, pose_bend_rotation(s->bends[i]));
        l->spin_change = vec3_add(l->spin_change, vec3_cross(l->spin, rate));
        l->spin = vec3_add(l->spin, rate);
        add_segment(model, links, i, wind_at(time_s), &e);
        add_spring(model, s, l, i, &e);
    }
    eliminate(&e);
    state slope;
    for (int i = 0; i < JOINTS; i++) {
        const vec3 bend = s->bends[i], rate = s->rates[i];
        const vec3 change = {(float)e.mass[3 * i][DOFS], (float)e.mass[3 * i + 1][DOFS],
                             (float)e.mass[3 * i + 2][DOFS]};
        slope.rates[i] = quat_rotate(quat_inverse(links[i].parent_rotation), change);
        slope.bends[i] = vec3_add_scaled(vec3_add_scaled(rate, vec3_cross(rate, bend), 0.5f), bend,
                                         0.25f * vec3_dot(rate, bend));
    }
    return slope;
}

static state moved(state s, const state *slope, double dt_s)
{
    for (int i = 0; i < JOINTS; i++) {
        s.bends[i] = vec3_add_scaled(s.bends[i], slope->bends[i], (float)dt_s);
        s.rates[i] = vec3_add_scaled(s.rates[i], slope->rates[i], (float)dt_s);
    }
    return s;
}

static state rk4_step(const tree_model *model, state s, double time_s, double dt_s)
{
    static const double offsets[] = {0, 0.5, 0.5, 1}, weights[] = {1 / 6.0, 1 / 3.0, 1 / 3.0, 1 / 6.0};
    state next = s, slope = {0};
    for (int stage = 0; stage < 4; stage++) {
        const state trial = moved(s, &slope, offsets[stage] * dt_s);
        slope = slope_of(model, &trial, time_s + offsets[stage] * dt_s);
        next = moved(next, &slope, weights[stage] * dt_s);
    }
    return next;
}

static void follow(rig *r, int tick, int steps)
{
    for (int i = 0; i < steps; i++) {
        rig_blow_evenly(r, wind_at((tick + (double)i / steps) / 30));
        rig_step(r, TICK_S / (float)steps);
    }
    rig_look(r);
}

TEST(test_a_branching_tree_follows_its_full_equations)
{
    const tree_traits traits = tree_default_traits();
    tree_model *model = made_tree(&(made_plan){3, {4, 3, 1}, {2, 2}, 0}, &traits);
    assert_int_equal(model->skeleton.joint_count, JOINTS);
    rig ticked = rig_open_whole(model), fine = rig_open_whole(model);
    state exact = {0};
    vec3 *rest_m = made_ends(model, exact.bends);
    double ticked_m2 = 0, fine_m2 = 0, swing_m2 = 0;
    for (int tick = 0; tick < 180; tick++) {
        follow(&ticked, tick, 1);
        follow(&fine, tick, 4);
        for (int i = 0; i < SUBSTEPS; i++)
            exact = rk4_step(model, exact, (tick + (double)i / SUBSTEPS) / 30, 1 / (30.0 * SUBSTEPS));
        vec3 *exact_m = made_ends(model, exact.bends);
        ticked_m2 += pow(rms_gap_at_tips_m(model, ticked.ends_m, exact_m), 2) / 180;
        fine_m2 += pow(rms_gap_at_tips_m(model, fine.ends_m, exact_m), 2) / 180;
        swing_m2 += pow(rms_gap_at_tips_m(model, rest_m, exact_m), 2) / 180;
        free(exact_m);
    }
    print_message("the tips swing %.1f cm RMS, and differ by %.2f cm, or %.2f cm at a quarter of the step\n",
                  100 * sqrt(swing_m2), 100 * sqrt(ticked_m2), 100 * sqrt(fine_m2));
    assert_at_least(sqrt(swing_m2), 0.1);
    /* A step of one tick slows a 1 Hz sway by 0.5%, which at resonance shifts the swing by that over the
     * damping ratio: about 5%. What a shorter step leaves is the terms that the solver omits. */
    assert_at_most(sqrt(ticked_m2 / swing_m2), 0.05);
    assert_at_most(sqrt(fine_m2 / swing_m2), 0.01);
    free(rest_m);
    rig_close(&fine);
    rig_close(&ticked);
    tree_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_a_branching_tree_follows_its_full_equations)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
