#include "tests/bench/peers/forces.h"

#include <string.h>

#include "proto/base/memory.h"
#include "sim/model/dynamics.h"

/* A twig's inertia about its own axis can round to less than nothing, which MuJoCo refuses. */
#define LEAST_INERTIA_SHARE 1e-4

static peer_body body_of(const skeleton_joint *joint, const joint_physics *physics)
{
    const moments mass = moments_centred(physics->own.mass_kg);
    const vec3 q = mass.squares, p = mass.products, offset = physics->offset_m,
               centre = moments_centre(physics->own.mass_kg);
    const double least = LEAST_INERTIA_SHARE * (q.x + q.y + q.z);
    return (peer_body){joint->parent,
                       {offset.x, offset.y, offset.z},
                       {centre.x, centre.y, centre.z},
                       mass.total,
                       {q.y + q.z + least, q.x + q.z + least, q.x + q.y + least, -p.x, -p.y, -p.z},
                       physics->stiffness_nm,
                       physics->damping_nms};
}

forces forces_open(const tree_model *model)
{
    const uint32_t count = model->skeleton.joint_count;
    forces f = {model,
                model_gravity_m_s2(model, 1),
                NEW(peer_body, count),
                NEW(peer_joint, count),
                NEW(transform, count),
                NEW(link_motion, count)};
    for (uint32_t i = 0; i < count; i++) {
        f.bodies[i] = body_of(&model->skeleton.joints[i], &model->dynamics->joints[i]);
        f.joints[i].rotation[3] = 1;
    }
    forces_follow(&f);
    return f;
}

void forces_close(forces *f)
{
    free(f->bodies);
    free(f->joints);
    free(f->poses);
    free(f->motions);
}

static vec3 bend_of(const peer_joint *joint)
{
    const float *q = joint->rotation;
    return vec3_scale((vec3){q[0], q[1], q[2]}, 2 / q[3]);
}

bool forces_follow(forces *f)
{
    const skeleton *s = &f->model->skeleton;
    bool sound = true;
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const int32_t parent = s->joints[i].parent;
        const transform from = parent < 0 ? (transform){VEC3_ZERO, QUAT_IDENTITY} : f->poses[parent];
        const link_motion carried = parent < 0 ? (link_motion){0} : f->motions[parent];
        const vec3 arm_m = quat_rotate(from.rotation, f->model->dynamics->joints[i].offset_m);
        const vec3 bend = bend_of(&f->joints[i]);
        const float *rate = f->joints[i].rate_rad_s;
        f->poses[i] =
            (transform){vec3_add(from.position_m, arm_m), quat_mul(from.rotation, pose_bend_rotation(bend))};
        f->motions[i] = (link_motion){
            .velocity_m_s = vec3_add(carried.velocity_m_s, vec3_cross(carried.spin_rad_s, arm_m)),
            .spin_rad_s = vec3_add(carried.spin_rad_s,
                                   quat_rotate(f->poses[i].rotation, (vec3){rate[0], rate[1], rate[2]}))};
        sound &= vec3_length(bend) < POSE_BEND_LIMIT;
    }
    return sound;
}

static void sample_winds(const tree_model *model, const wind *blowing, double time_s, vec3 *winds_m_s)
{
    wind_moment moment;
    point_row probes_m, found_m_s;
    wind_moment_at(blowing, time_s, &moment);
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        lanes_put(probes_m.xyz, zone, model->zones[zone].probe_m);
    wind_sample(kernel_fastest(), &moment, &probes_m, &found_m_s);
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        winds_m_s[zone] = vec3_scale(lanes_get(found_m_s.xyz, zone), model->skeleton.zone_exposure[zone]);
}

/* Drag acts at the segment's centre of area. */
static void add_drag(const skeleton_air *air, moments drag_kg_m, quat rotation, vec3 wind_m_s, link_motion *m)
{
    const vec3 arm_m = quat_rotate(rotation, moments_centre(drag_kg_m));
    const vec3 flow_m_s = vec3_sub(wind_m_s, vec3_add(m->velocity_m_s, vec3_cross(m->spin_rad_s, arm_m)));
    const vec3 push_n = vec3_scale(pose_load(air, flow_m_s), drag_kg_m.total);
    m->push_n = vec3_add(m->push_n, push_n);
    m->twist_nm = vec3_add(m->twist_nm, vec3_cross(arm_m, push_n));
}

/* It stiffens toward its limit, and is wound so that it holds the subtree's weight at rest. */
static vec3 spring_torque_nm(const joint_physics *physics, vec3 bend, float gravity_m_s2)
{
    const vec3 held_nm = vec3_cross(physics->subtree.mass_kg.first, (vec3){0, gravity_m_s2, 0});
    const float strain = vec3_dot(bend, bend) / (POSE_BEND_LIMIT * POSE_BEND_LIMIT);
    return vec3_add_scaled(vec3_add_scaled(held_nm, vec3_cross(held_nm, bend), 0.5f), bend,
                           -physics->stiffness_nm / (1 - strain));
}

void forces_apply(forces *f, const wind *blowing, double time_s)
{
    const skeleton *s = &f->model->skeleton;
    vec3 winds_m_s[SKELETON_ZONES];
    sample_winds(f->model, blowing, time_s, winds_m_s);
    for (uint32_t i = s->joint_count; i-- > 0;) {
        const joint_physics *physics = &f->model->dynamics->joints[i];
        link_motion *m = &f->motions[i];
        add_drag(&s->air, physics->own.drag_kg_m, f->poses[i].rotation, winds_m_s[physics->drag_zone], m);
        const vec3 torque_nm = vec3_add(quat_rotate(quat_inverse(f->poses[i].rotation), m->twist_nm),
                                        spring_torque_nm(physics, bend_of(&f->joints[i]), f->gravity_m_s2));
        memcpy(f->joints[i].torque_nm, &torque_nm, sizeof torque_nm);
        const int32_t parent = s->joints[i].parent;
        if (parent < 0)
            continue;
        const vec3 arm_m = vec3_sub(f->poses[i].position_m, f->poses[parent].position_m);
        link_motion *below = &f->motions[parent];
        below->push_n = vec3_add(below->push_n, m->push_n);
        below->twist_nm = vec3_add(below->twist_nm, vec3_add(m->twist_nm, vec3_cross(arm_m, m->push_n)));
    }
}
