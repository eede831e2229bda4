#include "sim/model/tip_sample.h"

#include "proto/base/random.h"
#include "proto/pose/cage.h"

/* A mesh's vertices come in rows, so even steps could take them all from one edge. */
static tip_sample sample_surface(const skeleton *s, uint32_t most)
{
    const uint32_t all = s->cage->vertex_count;
    tip_sample t = {.skeleton = *s, .tip_count = most < all ? most : all};
    t.tips = NEW(uint32_t, t.tip_count);
    random_stream random = {all};
    for (uint64_t i = 0; i < t.tip_count; i++) {
        const uint64_t first = i * all / t.tip_count, end = (i + 1) * all / t.tip_count;
        t.tips[i] = (uint32_t)(first + random_next(&random) % (end - first));
    }
    return t;
}

tip_sample sample_tips(const tree_model *model, uint32_t most)
{
    const skeleton *whole = &model->skeleton;
    if (whole->cage)
        return sample_surface(whole, most);
    tip_sample t = {.skeleton = *whole, .tip_count = most < model->tip_count ? most : model->tip_count};
    t.tips = NEW(uint32_t, t.tip_count);
    t.joints = NEW(uint32_t, whole->joint_count);
    uint32_t *numbers = NEW(uint32_t, whole->joint_count); /* first a mark, then the new number */
    for (uint32_t i = 0; i < t.tip_count; i++) {
        t.tips[i] = model->tips[(2 * (uint64_t)i + 1) * model->tip_count / (2 * (uint64_t)t.tip_count)];
        for (int32_t joint = (int32_t)t.tips[i]; joint >= 0 && !numbers[joint];
             joint = whole->joints[joint].parent)
            numbers[joint] = 1;
    }
    skeleton *s = &t.skeleton;
    s->joints = NEW(skeleton_joint, whole->joint_count);
    s->joint_count = 0;
    for (uint32_t i = 0; i < whole->joint_count; i++) {
        if (numbers[i]) {
            skeleton_joint *joint = &s->joints[s->joint_count];
            *joint = whole->joints[i];
            joint->parent = joint->parent < 0 ? -1 : (int32_t)numbers[joint->parent];
            t.joints[s->joint_count] = i;
            numbers[i] = s->joint_count++;
        }
        s->level_end[whole->joints[i].level] = s->joint_count;
    }
    for (uint32_t i = 0; i < t.tip_count; i++)
        t.tips[i] = numbers[t.tips[i]];
    memory_free(numbers);
    return t;
}

void tip_sample_free(tip_sample *t)
{
    if (!t->skeleton.cage)
        memory_free(t->skeleton.joints);
    FREE_ALL(t->joints, t->tips);
}

void tip_poser_free(tip_poser *p)
{
    FREE_ALL(p->streamed.items, p->bends.items, p->joints.items);
}

static void pose_surface(const tip_sample *t, const placement *place, const pose_source *source,
                         vec3 grid_m_s, tip_poser *p, vec3 *tips_m)
{
    const skeleton *s = &t->skeleton;
    vec3 winds_m_s[SKELETON_ZONES], *shifts_m = LIST_RESERVE(p->bends, s->joint_count);
    pose_resolve(s, place, source, grid_m_s, winds_m_s, shifts_m);
    cage_shifts(s, shifts_m, shifts_m);
    for (uint32_t i = 0; i < t->tip_count; i++)
        tips_m[i] =
            quat_rotate(place->rotation,
                        vec3_scale(cage_vertex_at(&s->cage->vertices[t->tips[i]], shifts_m), place->scale));
}

void tip_sample_pose(const tip_sample *t, const placement *place, const pose_source *source, vec3 grid_m_s,
                     tip_poser *p, vec3 *tips_m)
{
    const skeleton *s = &t->skeleton;
    if (s->cage) {
        pose_surface(t, place, source, grid_m_s, p, tips_m);
        return;
    }
    uint32_t streamed = source->over_lean ? 0 : pose_streamed_joints(s, source->detail);
    while (source->over_lean && streamed < s->joint_count && t->joints[streamed] < source->joint_count)
        streamed++;
    pose_source thinned = *source;
    thinned.joint_count = streamed;
    thinned.bends = LIST_RESERVE(p->streamed, streamed);
    for (uint32_t i = 0; i < streamed; i++)
        p->streamed.items[i] = source->bends[t->joints[i]];
    placement local = *place;
    local.position_m = VEC3_ZERO;
    vec3 winds_m_s[SKELETON_ZONES];
    pose_resolve(s, &local, &thinned, grid_m_s, winds_m_s, LIST_RESERVE(p->bends, s->joint_count));
    pose_joints(s, &local, p->bends.items, LIST_RESERVE(p->joints, s->joint_count));
    for (uint32_t i = 0; i < t->tip_count; i++)
        tips_m[i] = pose_point(s, &local, p->joints.items, t->tips[i], s->joints[t->tips[i]].tip_m);
}
