#include "proto/pose/pose.h"

#include <stddef.h>

#include "proto/base/vector_loop.h"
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

float pose_wind_for_load_share(const skeleton_air *air, float speed_m_s, float share)
{
    const float streamlining = speed_m_s * speed_m_s / (air->streamline_m_s * air->streamline_m_s);
    const float squared = share * share / (1 + streamlining), half = 0.5f * squared * streamlining;
    return sqrtf(half + sqrtf(half * half + squared));
}

vec3 pose_shed_wind(const skeleton *s, const placement *place, float shed_share, vec3 grid_m_s)
{
    if (shed_share <= 0)
        return grid_m_s;
    const float speed_m_s = vec3_length(grid_m_s) * place->exposure * skeleton_mean_exposure(s);
    return vec3_scale(grid_m_s,
                      pose_wind_for_load_share(&s->air, speed_m_s, 1 - shed_share * s->leaf_drag_share));
}

LOOP vec3 lean_of(vec3 lean, vec3 sweep, vec3 load)
{
    /* A segment that has been swept downwind meets the load at a finer angle. */
    const float trailing = 1.0f + 0.5f * maxf(vec3_dot(sweep, load), 0);
    const vec3 swept = vec3_scale(vec3_cross(sweep, load), 1.0f / trailing);
    const vec3 felt =
        vec3_scale(vec3_sub(load, vec3_cross(swept, load)), 1.0f / sqrtf(1.0f + vec3_dot(swept, swept)));

    /* The inverse of the spring's law, linear = bend / (1 - (bend / limit)^2). */
    const vec3 linear = vec3_cross(lean, felt);
    const float strain = vec3_dot(linear, linear) / (POSE_BEND_LIMIT * POSE_BEND_LIMIT);
    return vec3_scale(linear, 2.0f / (1.0f + sqrtf(1.0f + 4.0f * strain)));
}

vec3 pose_lean(const skeleton_joint *joint, vec3 load)
{
    return lean_of(joint->lean, joint->sweep, load);
}

/* A vector for each joint of a batch, with an array for each axis so that loops over them are vectorised. */
typedef struct vector_batch {
    float x[POSE_BATCH_JOINTS], y[POSE_BATCH_JOINTS], z[POSE_BATCH_JOINTS];
} vector_batch;

LOOP vec3 batch_get(const vector_batch *b, size_t i)
{
    return (vec3){b->x[i], b->y[i], b->z[i]};
}

LOOP void batch_set(vector_batch *b, size_t i, vec3 v)
{
    b->x[i] = v.x;
    b->y[i] = v.y;
    b->z[i] = v.z;
}

LOOP void lean_batch(const skeleton_joint *joints, const uint32_t *indices, uint32_t count, const vec3 *loads,
                     vec3 *restrict bends)
{
    vector_batch leans, sweeps, felt;
    for (uint32_t i = 0; i < count; i++) {
        const skeleton_joint *joint = &joints[indices[i]];
        batch_set(&leans, i, joint->lean);
        batch_set(&sweeps, i, joint->sweep);
        batch_set(&felt, i, loads[joint->zone]);
    }
    for (size_t i = 0; i < count; i++) {
        const vec3 bend = lean_of(batch_get(&leans, i), batch_get(&sweeps, i), batch_get(&felt, i));
        bends[i].x = bend.x;
        bends[i].y = bend.y;
        bends[i].z = bend.z;
    }
}

WITH_AVX2 static void lean_batch_avx2(const skeleton_joint *joints, const uint32_t *indices, uint32_t count,
                                      const vec3 *loads, vec3 *bends)
{
    lean_batch(joints, indices, count, loads, bends);
}

void pose_lean_batch(const skeleton *s, const uint32_t *indices, uint32_t count,
                     const vec3 loads[SKELETON_ZONES], vec3 *bends)
{
    if (HAS_AVX2())
        lean_batch_avx2(s->joints, indices, count, loads, bends);
    else
        lean_batch(s->joints, indices, count, loads, bends);
}

static bool is_over_lean(const pose_source *source, const skeleton_joint *joint)
{
    return source->over_lean && joint->level > 0;
}

static vec3 bend_with_lean(const pose_source *source, const skeleton_joint *joint, uint32_t index, vec3 lean)
{
    const float weight = source->detail - (float)joint->level;
    if (is_over_lean(source, joint))
        return index < source->joint_count ? vec3_add(lean, source->bends[index]) : lean;
    return weight > 0 ? vec3_mix(lean, source->bends[index], weight) : lean;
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
    /* Joints are in order of level, so those that owe nothing to their lean come first. */
    uint32_t first = 0;
    for (; first < s->joint_count && source->detail - (float)s->joints[first].level >= 1 &&
           !is_over_lean(source, &s->joints[first]);
         first++)
        bends[first] = source->bends[first];
    while (first < s->joint_count) {
        uint32_t indices[POSE_BATCH_JOINTS], count = 0;
        vec3 leans[POSE_BATCH_JOINTS];
        while (count < POSE_BATCH_JOINTS && first < s->joint_count)
            indices[count++] = first++;
        if (s->cage)
            for (uint32_t i = 0; i < count; i++)
                leans[i] = cage_lean(&s->cage->nodes[indices[i]], whole_load);
        else
            pose_lean_batch(s, indices, count, loads, leans);
        for (uint32_t i = 0; i < count; i++)
            bends[indices[i]] = bend_with_lean(source, &s->joints[indices[i]], indices[i], leans[i]);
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
