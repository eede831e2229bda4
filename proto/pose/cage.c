#include "proto/pose/cage.h"

#include "proto/pose/pose.h"

vec3 cage_load(const skeleton *s, const vec3 winds_m_s[SKELETON_ZONES])
{
    vec3 mean_m_s = VEC3_ZERO;
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        mean_m_s = vec3_add_scaled(mean_m_s, winds_m_s[zone], 1.0f / SKELETON_ZONES);
    const vec3 load = pose_load(&s->air, mean_m_s);
    return vec3_scale(load,
                      1 / sqrtf(1 + vec3_dot(load, load) / (s->cage->yield_load * s->cage->yield_load)));
}

void cage_shifts(const skeleton *s, const vec3 *bends, vec3 *shifts_m)
{
    for (uint32_t i = 0; i < s->joint_count; i++)
        shifts_m[i] = vec3_add(bends[i], cage_carry(&s->cage->nodes[i].coarser, shifts_m));
}
