#include "sim/query/outline.h"

#include "proto/base/memory.h"
#include "proto/pose/cage.h"

/* A soft plant may hang or flap, so any of it can sway this many times as far as wood at its top would. */
#define SOFT_SWAY 2.5f

/* Wood is taken in slices, so that a long segment widens only the drums that it is in. */
enum {
    SLICES = 3
};

typedef struct part {
    uint32_t joint;
    capsule shape;
} part;

typedef LIST(part) part_list;

static part_list list_parts(outline *o, float *crown_base_m)
{
    const skeleton *s = o->skeleton;
    part_list parts = {0};
    for (uint32_t joint = 0; joint < s->joint_count; joint++) {
        const skeleton_joint *j = &s->joints[joint];
        const float radius_m = maxf(j->base_radius_m, j->tip_radius_m);
        for (int i = 0; i < SLICES; i++)
            LIST_PUSH(parts,
                      (part){joint,
                             {vec3_mix(j->base_m, j->tip_m, (float)i / SLICES),
                              vec3_mix(j->base_m, j->tip_m, (float)(i + 1) / SLICES), radius_m, radius_m}});
        if (j->level > 0)
            *crown_base_m = minf(*crown_base_m, minf(j->base_m.y, j->tip_m.y) - radius_m);
    }
    for (const skeleton_leaf *leaf = s->leaves; leaf < s->leaves + s->leaf_count; leaf++) {
        const skeleton_joint *j = &s->joints[leaf->joint];
        const float reach_m = hypotf(leaf->length_m, 0.5f * leaf->width_m);
        const float out_m =
            capsule_nearest(&(capsule){j->base_m, j->tip_m, 0, 0}, leaf->position_m).distance_m;
        LIST_PUSH(parts, (part){leaf->joint, {leaf->position_m, leaf->position_m, reach_m, reach_m}});
        o->joints[leaf->joint].stalks_m = maxf(o->joints[leaf->joint].stalks_m, out_m);
        *crown_base_m = minf(*crown_base_m, leaf->position_m.y - reach_m);
    }
    return parts;
}

static part_list list_surface_edges(const cage *c)
{
    part_list parts = {0};
    for (size_t i = 0; i < 3 * (size_t)c->triangle_count; i++)
        LIST_PUSH(parts, (part){0,
                                {c->vertices[c->triangles[i]].position_m,
                                 c->vertices[c->triangles[i / 3 * 3 + (i + 1) % 3]].position_m, 0, 0}});
    return parts;
}

static bool is_in(const drum *d, const part *p)
{
    const aabb box = capsule_bounds(&p->shape, 0);
    return box.low_m.y < d->high_m && box.high_m.y >= d->low_m;
}

static void fill_drum(outline *o, int index, float low_m, float high_m, const part_list *parts)
{
    drum *d = &o->drums[index];
    *d = (drum){.low_m = low_m, .high_m = high_m};
    aabb all = aabb_around(VEC3_ZERO, 0);
    LIST_EACH(const part, p, *parts)
        if (is_in(d, p))
            all = aabb_join(all, capsule_bounds(&p->shape, 0));
    d->x_m = 0.5f * (all.low_m.x + all.high_m.x);
    d->z_m = 0.5f * (all.low_m.z + all.high_m.z);
    LIST_EACH(const part, p, *parts)
        for (int end = 0; end < 2 && is_in(d, p); end++) {
            const vec3 at_m = end ? p->shape.to_m : p->shape.from_m;
            const float out_m = vec3_length((vec3){at_m.x - d->x_m, 0, at_m.z - d->z_m});
            d->radius_m = maxf(d->radius_m, out_m + p->shape.from_radius_m);
            o->furthest_m[index] = maxf(o->furthest_m[index], vec3_length(at_m) + p->shape.from_radius_m);
            o->joints[p->joint].drums |= 1 << index;
        }
    o->reach_m = maxf(o->reach_m, o->furthest_m[index]);
}

outline *outline_new(const skeleton *s)
{
    outline *o = memory_new(1, sizeof *o + s->joint_count * sizeof(outline_joint));
    o->skeleton = s;
    float crown_m = INFINITY;
    const part_list parts = s->cage ? list_surface_edges(s->cage) : list_parts(o, &crown_m);
    aabb all = AABB_EMPTY;
    LIST_EACH(const part, p, parts)
        all = aabb_join(all, capsule_bounds(&p->shape, 1e-3f));
    const float foot_m = all.low_m.y, top_m = all.high_m.y;
    crown_m = clampf(crown_m - 1e-3f, foot_m, top_m);

    /* Two for the bare trunk, where most rays pass, and three for the crown. */
    const float heights_m[OUTLINE_DRUMS + 1] = {foot_m,
                                                mixf(foot_m, crown_m, 0.5f),
                                                crown_m,
                                                mixf(crown_m, top_m, 0.15f),
                                                mixf(crown_m, top_m, 0.55f),
                                                top_m};
    for (int i = 0; i < OUTLINE_DRUMS; i++)
        fill_drum(o, i, heights_m[i], heights_m[i + 1], &parts);
    for (int i = 0; i < OUTLINE_DRUMS && s->cage; i++)
        o->furthest_m[i] = o->drums[i].radius_m > 0 ? SOFT_SWAY * o->reach_m : 0;
    for (uint32_t i = 0; i < s->joint_count && s->cage; i++)
        o->joints[i].drums = (1 << OUTLINE_DRUMS) - 1;
    memory_free(parts.items);
    return o;
}

/* A drum of the model, moved and enlarged in that frame, and then placed. */
static drum place_drum(const drum *d, const placement *place, vec3 shift_m, float wider_m, float taller_m)
{
    const vec3 middle_m = vec3_add(shift_m, (vec3){d->x_m, 0.5f * (d->low_m + d->high_m), d->z_m});
    const vec3 at_m = placement_point(place, middle_m);
    const float half_m = place->scale * (0.5f * (d->high_m - d->low_m) + taller_m);
    const float radius_m = place->scale * (d->radius_m + wider_m);
    const vec3 up = quat_rotate(place->rotation, VEC3_UP);
    const float tilt = sqrtf(up.x * up.x + up.z * up.z), rise_m = half_m + tilt * radius_m;
    return (drum){at_m.x, at_m.z, radius_m + tilt * half_m, at_m.y - rise_m, at_m.y + rise_m};
}

void outline_swaying(const outline *o, const placement *place, float sway_share, drum out[OUTLINE_DRUMS])
{
    for (int i = 0; i < OUTLINE_DRUMS; i++) {
        const float sway_m = sway_share * o->furthest_m[i];
        out[i] = place_drum(&o->drums[i], place, VEC3_ZERO, sway_m, sway_m);
    }
}

void outline_posed(const outline *o, const placement *place, const transform *joints, drum out[OUTLINE_DRUMS])
{
    /* How far the joints that are in each set of drums have moved. */
    aabb moves[1 << OUTLINE_DRUMS];
    for (int set = 0; set < 1 << OUTLINE_DRUMS; set++)
        moves[set] = AABB_EMPTY;
    for (uint32_t i = 0; i < o->skeleton->joint_count; i++) {
        const skeleton_joint *j = &o->skeleton->joints[i];
        const quat q = joints[i].rotation;
        const float turned_m = 2 * o->joints[i].stalks_m * vec3_length((vec3){q.x, q.y, q.z});
        const vec3 tip_m = transform_point(joints[i], vec3_sub(j->tip_m, j->base_m));
        const capsule moved = {vec3_sub(joints[i].position_m, j->base_m), vec3_sub(tip_m, j->tip_m), turned_m,
                               turned_m};
        moves[o->joints[i].drums] = aabb_join(moves[o->joints[i].drums], capsule_bounds(&moved, 0));
    }
    for (int i = 0; i < OUTLINE_DRUMS; i++) {
        aabb all = aabb_around(VEC3_ZERO, 0);
        for (int set = 0; set < 1 << OUTLINE_DRUMS; set++)
            if (set >> i & 1)
                all = aabb_join(all, moves[set]);
        const vec3 half_m = vec3_scale(vec3_sub(all.high_m, all.low_m), 0.5f);
        out[i] = place_drum(&o->drums[i], place, vec3_add(all.low_m, half_m),
                            vec3_length((vec3){half_m.x, 0, half_m.z}), half_m.y);
    }
}
