#include "proto/wire/track_layout.h"

static uint32_t level_start(const skeleton *s, uint32_t level)
{
    return level ? s->level_end[level - 1] : 0;
}

uint32_t track_layout_count(const skeleton *s, uint32_t slot)
{
    if (slot >= SLOT_FIRST_LIMB)
        return 2 * s->limbs[slot - SLOT_FIRST_LIMB].leaf_count;
    const uint32_t level = slot - SLOT_FIRST_LEVEL;
    return 3 * (slot == SLOT_WINDS ? SKELETON_ZONES
                                   : s->level_branches[level] + s->level_end[level] - level_start(s, level));
}

void track_layout_fold(const skeleton *s, uint32_t level, const vec3 *bends, vec3 *values)
{
    const uint32_t first = level_start(s, level), end = s->level_end[level];
    vec3 *own = values + s->level_branches[level];
    for (vec3 *branch = values; branch < own; branch++)
        *branch = VEC3_ZERO;
    for (uint32_t i = first; i < end; i++) {

        const joint_packing *p = &s->packing[i];

        own[i - first] = vec3_scale(bends[i], 1 / p->own_bend_m);
        if (p->branch >= 0)
            values[p->branch] = vec3_add(values[p->branch], own[i - first]);
    }
    for (uint32_t i = first; i < end && own != values; i++) {
        const joint_packing *p = &s->packing[i];
        if (p->branch >= 0)
            own[i - first] =
                vec3_add_scaled(own[i - first], values[p->branch], -p->branch_bend_m / p->own_bend_m);
    }
}

void track_layout_unfold(const skeleton *s, uint32_t level, const vec3 *values, vec3 *bends)
{
    const uint32_t first = level_start(s, level);
    const vec3 *own = values + s->level_branches[level];
    for (uint32_t i = first; i < s->level_end[level]; i++) {
        const joint_packing *p = &s->packing[i];
        const vec3 bend = vec3_scale(own[i - first], p->own_bend_m);
        bends[i] = p->branch >= 0 ? vec3_add_scaled(bend, values[p->branch], p->branch_bend_m) : bend;
    }
}
