#include "sim/query/outline.h"

#include "proto/base/memory.h"

/* Wood is taken in slices, so that a long segment widens only the drums that it is in. */
enum {
    SLICES = 3
};

typedef LIST(capsule) part_list;

static part_list list_parts(const skeleton *s, float *crown_base_m)
{
    part_list parts = {0};
    for (const skeleton_joint *j = s->joints; j < s->joints + s->joint_count; j++) {
        const float radius_m = maxf(j->base_radius_m, j->tip_radius_m);
        for (int i = 0; i < SLICES; i++)
            LIST_PUSH(parts,
                      (capsule){vec3_mix(j->base_m, j->tip_m, (float)i / SLICES),
                                vec3_mix(j->base_m, j->tip_m, (float)(i + 1) / SLICES), radius_m, radius_m});
        if (j->level > 0)
            *crown_base_m = minf(*crown_base_m, minf(j->base_m.y, j->tip_m.y) - radius_m);
    }
    for (const skeleton_leaf *leaf = s->leaves; leaf < s->leaves + s->leaf_count; leaf++) {
        const float reach_m = hypotf(leaf->length_m, 0.5f * leaf->width_m);
        LIST_PUSH(parts, (capsule){leaf->position_m, leaf->position_m, reach_m, reach_m});
        *crown_base_m = minf(*crown_base_m, leaf->position_m.y - reach_m);
    }
    return parts;
}

static bool is_in(const drum *d, aabb box)
{
    return box.low_m.y < d->high_m && box.high_m.y >= d->low_m;
}

/* Its heights are set. Returns how far its parts are from the foot. */
static float fill_drum(drum *d, const part_list *parts)
{
    aabb all = aabb_around(VEC3_ZERO, 0);
    for (const capsule *c = parts->items; c < parts->items + parts->count; c++)
        if (is_in(d, capsule_bounds(c, 0)))
            all = aabb_join(all, capsule_bounds(c, 0));
    d->x_m = 0.5f * (all.low_m.x + all.high_m.x);
    d->z_m = 0.5f * (all.low_m.z + all.high_m.z);
    float furthest_m = 0;
    for (const capsule *c = parts->items; c < parts->items + parts->count; c++)
        for (int end = 0; end < 2 && is_in(d, capsule_bounds(c, 0)); end++) {
            const vec3 at_m = end ? c->to_m : c->from_m;
            const float out_m = vec3_length((vec3){at_m.x - d->x_m, 0, at_m.z - d->z_m});
            d->radius_m = maxf(d->radius_m, out_m + c->from_radius_m);
            furthest_m = maxf(furthest_m, vec3_length(at_m) + c->from_radius_m);
        }
    return furthest_m;
}

outline outline_of(const skeleton *s)
{
    float crown_m = INFINITY;
    const part_list parts = list_parts(s, &crown_m);
    aabb all = AABB_EMPTY;
    for (size_t i = 0; i < parts.count; i++)
        all = aabb_join(all, capsule_bounds(&parts.items[i], 1e-3f));
    const float foot_m = all.low_m.y, top_m = all.high_m.y;
    crown_m = clampf(crown_m - 1e-3f, foot_m, top_m);

    /* Two for the bare trunk, where most rays pass, and three for the crown. */
    const float heights_m[OUTLINE_DRUMS + 1] = {foot_m,
                                                mixf(foot_m, crown_m, 0.5f),
                                                crown_m,
                                                mixf(crown_m, top_m, 0.15f),
                                                mixf(crown_m, top_m, 0.55f),
                                                top_m};
    outline o = {0};
    for (int i = 0; i < OUTLINE_DRUMS; i++) {
        o.drums[i] = (drum){.low_m = heights_m[i], .high_m = heights_m[i + 1]};
        o.furthest_m[i] = fill_drum(&o.drums[i], &parts);
        o.reach_m = maxf(o.reach_m, o.furthest_m[i]);
    }
    free(parts.items);
    return o;
}

drum outline_drum(const outline *o, int index, const placement *place, float sway_share)
{
    const drum *d = &o->drums[index];
    const float scale = place->scale, half_m = 0.5f * (d->high_m - d->low_m);
    const vec3 centre_m = transform_point((transform){place->position_m, place->rotation},
                                          vec3_scale((vec3){d->x_m, d->low_m + half_m, d->z_m}, scale));
    const vec3 up = quat_rotate(place->rotation, VEC3_UP);
    const float tilt = sqrtf(up.x * up.x + up.z * up.z), sway_m = sway_share * o->furthest_m[index];
    const float rise_m = scale * (half_m + tilt * d->radius_m + sway_m);
    return (drum){centre_m.x, centre_m.z, scale * (d->radius_m + tilt * half_m + sway_m), centre_m.y - rise_m,
                  centre_m.y + rise_m};
}
