#include "proto/pose/pose.h"

#include "proto/pose/cage.h"

uint32_t pose_streamed_joints(const skeleton *s, float detail)
{
    const uint32_t levels = (uint32_t)ceilf(clampf(detail, 0, (float)s->level_count));
    return levels ? s->level_end[levels - 1] : 0;
}

vec3 pose_load(const skeleton_air *air, vec3 wind_m_s)
{
    const float speed_squared = vec3_dot(wind_m_s, wind_m_s);
    const float streamlining = 1.0f + speed_squared / (air->streamline_m_s * air->streamline_m_s);
    return vec3_scale(wind_m_s, sqrtf(speed_squared / streamlining));
}

vec3 pose_lean(const skeleton_joint *joint, vec3 load)
{
    /* A segment that has been swept downwind meets the load at a finer angle. */
    const float trailing = 1.0f + 0.5f * maxf(vec3_dot(joint->sweep, load), 0);
    const vec3 swept = vec3_scale(vec3_cross(joint->sweep, load), 1.0f / trailing);
    const vec3 felt =
        vec3_scale(vec3_sub(load, vec3_cross(swept, load)), 1.0f / sqrtf(1.0f + vec3_dot(swept, swept)));

    /* The inverse of the spring's law, linear = bend / (1 - (bend / limit)^2). */
    const vec3 linear = vec3_cross(joint->lean, felt);
    const float strain = vec3_dot(linear, linear) / (POSE_BEND_LIMIT * POSE_BEND_LIMIT);
    return vec3_scale(linear, 2.0f / (1.0f + sqrtf(1.0f + 4.0f * strain)));
}

void pose_resolve(const skeleton *s, const placement *place, const pose_source *source, vec3 grid_m_s,
                  vec3 winds_m_s[SKELETON_ZONES], vec3 *bends)
{
    vec3 local_m_s[SKELETON_ZONES], loads[SKELETON_ZONES];
    for (int zone = 0; zone < SKELETON_ZONES; zone++) {
        vec3 wind_m_s = vec3_scale(grid_m_s, s->zone_exposure[zone] * place->exposure);
        if (source->detail >= 1)
            wind_m_s = source->winds_m_s[zone];
        else if (source->detail > 0)
            wind_m_s = vec3_mix(wind_m_s, source->winds_m_s[zone], source->detail);
        winds_m_s[zone] = wind_m_s;
        local_m_s[zone] = quat_rotate(quat_inverse(place->rotation), wind_m_s);
        loads[zone] = pose_load(&s->air, local_m_s[zone]);
    }
    const vec3 whole_load = s->cage ? cage_load(s, local_m_s) : VEC3_ZERO;
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const skeleton_joint *joint = &s->joints[i];
        const float weight = source->detail - (float)joint->level;
        const bool over_lean = source->over_lean && joint->level > 0;
        if (weight >= 1 && !over_lean) {
            bends[i] = source->bends[i];
            continue;
        }
        bends[i] = s->cage ? cage_lean(&s->cage->nodes[i], whole_load) : pose_lean(joint, loads[joint->zone]);
        if (over_lean && i < source->joint_count)
            bends[i] = vec3_add(bends[i], source->bends[i]);
        else if (!over_lean && weight > 0)
            bends[i] = vec3_mix(bends[i], source->bends[i], weight);
    }
}

/* A node never turns, so that a skin which blends nodes as bones follows its cage exactly. */
static void pose_nodes(const skeleton *s, const placement *place, const vec3 *bends, transform *joints)
{
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const cage_tie *tie = &s->cage->nodes[i].coarser;
        joints[i] = (transform){bends[i], place->rotation};
        for (int k = 0; k < 4; k++)
            if (tie->weights[k] != 0)
                joints[i].position_m =
                    vec3_add_scaled(joints[i].position_m, joints[tie->joints[k]].position_m, tie->weights[k]);
    }
    const transform foot = {place->position_m, place->rotation};
    for (uint32_t i = 0; i < s->joint_count; i++)
        joints[i].position_m = transform_point(
            foot, vec3_scale(vec3_add(s->joints[i].base_m, joints[i].position_m), place->scale));
}

void pose_joints(const skeleton *s, const placement *place, const vec3 *bends, transform *joints)
{
    if (s->cage) {
        pose_nodes(s, place, bends, joints);
        return;
    }
    /* Chained about the tree's own foot, so that rounding far from the origin does not add up. */
    for (uint32_t i = 0; i < s->joint_count; i++)
        joints[i] = pose_joint(s, place, joints, i, bends[i]);
    for (uint32_t i = 0; i < s->joint_count; i++)
        joints[i].position_m = vec3_add(joints[i].position_m, place->position_m);
}

float pose_flutter_amplitude(const skeleton_air *air, float speed_m_s)
{
    const float excess_m_s = speed_m_s - air->flutter_onset_m_s;
    return excess_m_s > 0 ? air->flutter_rad * excess_m_s / (speed_m_s + air->flutter_onset_m_s) : 0.0f;
}

float pose_leaf_balance(const skeleton_air *air, const skeleton_leaf *leaf, quat twig, vec3 wind_m_s)
{
    const vec3 local_m_s = quat_rotate(quat_inverse(quat_mul(twig, leaf->rotation)), wind_m_s);
    const float speed_m_s = vec3_length(wind_m_s);
    const float holding = air->leaf_yield_m_s * air->leaf_yield_m_s + speed_m_s * maxf(local_m_s.y, 0);
    const float slope = speed_m_s * local_m_s.z / holding;
    return 2.0f * slope / (1.0f + sqrtf(1.0f + slope * slope));
}

leaf_hinge pose_particle(const skeleton_air *air, const skeleton_leaf *leaf, quat twig, vec3 wind_m_s,
                         double time_s)
{
    const double cycles = time_s * leaf->flutter_hz + leaf->flutter_phase;
    const float phase_rad = (float)(2 * PI * (cycles - floor(cycles)));
    const float amplitude = pose_flutter_amplitude(air, vec3_length(wind_m_s));
    return (leaf_hinge){
        .pitch = pose_leaf_balance(air, leaf, twig, wind_m_s) -
                 POSE_PITCH_OVER_TWIST * amplitude * cosf(phase_rad),
        .twist = amplitude * sinf(phase_rad),
    };
}

transform pose_leaf(const skeleton *s, const placement *place, const transform *joints,
                    const skeleton_leaf *leaf, leaf_hinge hinge)
{
    const quat turn = pose_bend_rotation((vec3){hinge.pitch, hinge.twist, 0.5f * hinge.pitch * hinge.twist});
    return (transform){
        .position_m = pose_point(s, place, joints, leaf->joint, leaf->position_m),
        .rotation = quat_mul(quat_mul(joints[leaf->joint].rotation, leaf->rotation), turn),
    };
}
