#include "proto/wire/wood_track.h"

#include "proto/base/four.h"
#include "proto/base/prefetch.h"

static uint32_t level_start(const skeleton *s, uint32_t level)
{
    return level ? s->level_end[level - 1] : 0;
}

static uint32_t level_vectors(const skeleton *s, uint32_t level)
{
    return s->level_branches[level] + s->level_end[level] - level_start(s, level);
}

static uint32_t whole_count(const wood_form *form)
{
    return form->layout.tier >= TIER_FIRST_SET ? form->basis->whole.count : 0;
}

track wood_track_of(const wood_form *form)
{
    uint32_t vectors = 0;
    for (uint32_t level = 0; level < form->layout.levels; level++)
        vectors += level_vectors(form->skeleton, level);
    return track_of(WOOD_WIND_VALUES, whole_count(form), shape_local_count(form->basis, form->layout.tier),
                    3 * vectors);
}

uint32_t wood_joint_count(const wood_form *form)
{
    const uint32_t shaped = shape_joint_count(form->skeleton, form->layout.tier),
                   own = level_start(form->skeleton, form->layout.levels);
    return shaped > own ? shaped : own;
}

/* The Walsh-Hadamard transform, which is its own inverse. */
void wood_mix_winds(vec3 winds_m_s[SKELETON_ZONES])
{
    for (int step = 1; step < SKELETON_ZONES; step *= 2)
        for (int zone = 0; zone < SKELETON_ZONES; zone++)
            if (!(zone & step)) {
                const vec3 a = winds_m_s[zone], b = winds_m_s[zone + step];
                winds_m_s[zone] = vec3_add(a, b);
                winds_m_s[zone + step] = vec3_sub(a, b);
            }
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        winds_m_s[zone] = vec3_scale(winds_m_s[zone], 1 / sqrtf(SKELETON_ZONES));
}

static void fold_level(const skeleton *s, uint32_t level, const vec3 *bends, vec3 *values)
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

void wood_fold_joints(const wood_form *form, const vec3 *bends, vec3 *values)
{
    for (uint32_t level = 0; level < form->layout.levels; values += level_vectors(form->skeleton, level++))
        fold_level(form->skeleton, level, bends, values);
}

static void add_level(const skeleton *s, uint32_t level, const vec3 *values, vec3 *bends)
{
    const uint32_t first = level_start(s, level);
    const vec3 *own = values + s->level_branches[level];
    for (uint32_t i = first; i < s->level_end[level]; i++) {
        const joint_packing *p = &s->packing[i];
        const vec3 bend = vec3_add_scaled(bends[i], own[i - first], p->own_bend_m);
        bends[i] = p->branch >= 0 ? vec3_add_scaled(bend, values[p->branch], p->branch_bend_m) : bend;
    }
}

void wood_expand(const wood_form *form, float *values, vec3 *scratch, vec3 *pose)
{
    const skeleton *s = form->skeleton;
    const shape_tier tier = form->layout.tier;
    const uint32_t shaped = shape_joint_count(s, tier);
    vec3 *bends = pose + SKELETON_ZONES;
    memcpy(pose, values, WOOD_WIND_VALUES * sizeof *values);
    wood_mix_winds(pose);

    float *locals = values + WOOD_WIND_VALUES + whole_count(form);
    if (tier >= TIER_FIRST_SET)
        shapes_add_whole(form->basis, values + WOOD_WIND_VALUES, locals);
    if (tier != TIER_NONE)
        shapes_expand(form->basis, s, tier, locals, scratch, bends);

    memset(bends + shaped, 0, (wood_joint_count(form) - shaped) * sizeof *bends);
    const vec3 *own = (const vec3 *)(locals + shape_local_count(form->basis, tier));
    for (uint32_t level = 0; level < form->layout.levels; own += level_vectors(s, level++))
        add_level(s, level, own, bends);
}

static void mix_run(const vec3 *from, const vec3 *to, float share, float weight, size_t first, size_t end,
                    vec3 *out)
{
    const float *a = (const float *)from, *b = (const float *)to;
    const float of_from = weight * (1 - share), of_to = weight * share;
    float *mixed = (float *)out;
    size_t i = 3 * first;
    for (const size_t line = PREFETCH_LINE_BYTES / sizeof(float); i + line <= 3 * end; i += line) {
        prefetch_ahead(a + i);
        prefetch_ahead(b + i);
        prefetch_ahead(mixed + i);
        for (size_t k = 0; k < line; k += 4)
            four_store(mixed + i + k, of_from * four_load(a + i + k) + of_to * four_load(b + i + k));
    }
    for (; i < 3 * end; i++)
        mixed[i] = of_from * a[i] + of_to * b[i];
}

void wood_mix(const wood_form *form, const vec3 *from, const vec3 *to, float share, float detail, vec3 *out)
{
    const skeleton *s = form->skeleton;
    const uint32_t count = wood_joint_count(form);
    mix_run(from, to, share, 1, 0, SKELETON_ZONES + (count ? s->level_end[0] : 0), out);
    for (uint32_t level = 1; level < s->level_count && s->level_end[level] <= count; level++) {
        /* Shapes move pruned levels too, so the whole crown fades as one. */
        const float fade = clampf(detail - (form->layout.tier >= TIER_FIRST_SET ? 1 : (float)level), 0, 1);
        mix_run(from, to, share, fade, SKELETON_ZONES + level_start(s, level),
                SKELETON_ZONES + s->level_end[level], out);
    }
}

pose_source wood_pose_source(const vec3 *pose, uint32_t joint_count, float detail)
{
    pose_source source = {joint_count ? detail : 0.0f, .bends = pose + SKELETON_ZONES, .over_lean = true,
                          .joint_count = detail > 0 ? joint_count : 0};
    memcpy(source.winds_m_s, pose, sizeof source.winds_m_s);
    return source;
}
