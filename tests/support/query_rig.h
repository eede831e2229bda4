/* Trees that lean in a steady wind, and queries that try every segment and leaf as a client would draw it. */
#pragma once

#include "proto/base/memory.h"
#include "sim/query/query.h"

typedef struct query_rig {
    const scene *scene;
    vec3 wind_m_s;
    uint64_t tick;
    const uint64_t *severed;
    float shed_share;
    size_t poses; /* asked for so far */
} query_rig;

static inline void rig_pose(void *context, const placement *tree, tree_pose *out)
{
    query_rig *rig = context;
    const skeleton *s = &rig->scene->models[tree->model].model->skeleton;
    pose_resolve(s, tree, &(pose_source){0}, rig->wind_m_s, out->winds_m_s, out->bends);
    out->time_s = (double)rig->tick / 30;
    out->severed = rig->severed;
    out->shed_share = rig->shed_share;
    out->accuracy_m = 0.25f;
    rig->poses++;
}

static inline uint64_t rig_pose_key(void *context, const placement *tree)
{
    (void)tree;
    return ((const query_rig *)context)->tick;
}

static inline query_view rig_view(query_rig *rig, float sway_share)
{
    return (query_view){rig, HIT_ANYTHING, rig_pose, rig_pose_key, .sway_share = sway_share};
}

typedef struct drawn_part {
    uint32_t joint;
    int32_t leaf;
    capsule wood;
    triangle halves[2];
} drawn_part;

/* In the world. Release with free(parts.items). */
typedef struct drawn_tree {
    uint64_t id;
    LIST(drawn_part) parts;
    leaf_mask mask;
} drawn_tree;

static inline bool is_cut_off(const skeleton *s, const uint64_t *severed, uint32_t joint)
{
    int32_t at = (int32_t)joint;
    while (at >= 0 && !joint_set_has(severed, (uint32_t)at))
        at = s->joints[at].parent;
    return at >= 0;
}

static inline drawn_tree draw_tree(const skeleton *s, const tree_look *look, const placement *place,
                                   const tree_pose *pose)
{
    drawn_tree drawn = {.id = place->id};
    leaf_mask_paint(&drawn.mask, look, foliage_aspect(s));
    transform *joints = NEW(transform, s->joint_count);
    pose_joints(s, place, pose->bends, joints);
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const skeleton_joint *j = &s->joints[i];
        const capsule wood = {joints[i].position_m, pose_point(s, place, joints, i, j->tip_m),
                              j->base_radius_m * place->scale, j->tip_radius_m * place->scale};
        if (!is_cut_off(s, pose->severed, i))
            LIST_PUSH(drawn.parts, (drawn_part){i, -1, .wood = wood});
    }
    for (uint32_t i = 0; i < s->leaf_count; i++) {
        const skeleton_leaf *leaf = &s->leaves[i];
        if (pose_leaf_is_shed(i, pose->shed_share) || is_cut_off(s, pose->severed, leaf->joint))
            continue;
        leaf_hinge hinge = pose_particle(&s->air, leaf, joints[leaf->joint].rotation,
                                         pose->winds_m_s[s->joints[leaf->joint].zone], pose->time_s);
        if (pose->hinges && !isnan(pose->hinges[i].pitch))
            hinge = pose->hinges[i];
        const transform stalk = pose_leaf(s, place, joints, leaf, hinge);
        vec3 c[4];
        for (int corner = 0; corner < 4; corner++) {
            const vec3 local_m = {((corner & 1) - 0.5f) * leaf->width_m, (corner >> 1) * leaf->length_m, 0};
            c[corner] = transform_point(stalk, vec3_scale(local_m, place->scale));
        }
        LIST_PUSH(drawn.parts, (drawn_part){leaf->joint, (int32_t)i,
                                            .halves = {{{c[0], c[1], c[3]}}, {{c[0], c[3], c[2]}}}});
    }
    free(joints);
    return drawn;
}

static inline drawn_tree rig_draw(query_rig *rig, const placement *tree)
{
    const skeleton *s = &rig->scene->models[tree->model].model->skeleton;
    tree_pose pose = {.bends = NEW(vec3, s->joint_count)};
    rig_pose(rig, tree, &pose);
    const drawn_tree drawn = draw_tree(s, &rig->scene->models[tree->model].look, tree, &pose);
    free(pose.bends);
    return drawn;
}

static inline bool card_cast(const drawn_tree *drawn, const drawn_part *p, const ray *r, surface_point *at)
{
    if (!triangle_cast(&p->halves[0], r, at) && !triangle_cast(&p->halves[1], r, at))
        return false;
    const vec3 first_m = p->halves[0].corners_m[0], arm_m = vec3_sub(at->point_m, first_m),
               across_m = vec3_sub(p->halves[0].corners_m[1], first_m),
               along_m = vec3_sub(p->halves[1].corners_m[2], first_m);
    return leaf_mask_covers(&drawn->mask, vec3_dot(arm_m, across_m) / vec3_dot(across_m, across_m),
                            vec3_dot(arm_m, along_m) / vec3_dot(along_m, along_m));
}

/* Shortens `r` to each hit. */
static inline void drawn_cast(const drawn_tree *drawn, ray *r, query_hit *hit)
{
    for (size_t i = 0; i < drawn->parts.count; i++) {
        const drawn_part *p = &drawn->parts.items[i];
        surface_point at;
        if (p->leaf < 0 ? capsule_cast(&p->wood, r, &at) : card_cast(drawn, p, r, &at)) {
            *hit = (query_hit){p->leaf < 0 ? HIT_WOOD : HIT_LEAF, p->joint, p->leaf, .tree = drawn->id,
                               .at = at};
            r->reach_m = at.distance_m;
        }
    }
}

/* Casts in turns of this much work. */
static inline void rig_cast(forest_query *q, const query_view *view, const ray *rays, size_t count,
                            query_hit *hits, float turn_work)
{
    query_progress progress = {.most_work = turn_work};
    while (!forest_query_cast(q, view, rays, count, hits, &progress)) {
    }
    query_progress_free(&progress);
}

/* A tree at a time. Returns how many things it touches. */
static inline size_t rig_overlap(forest_query *q, const query_view *view, sphere ball, query_hit *hits,
                                 size_t capacity)
{
    query_progress progress = {.most_work = 1};
    while (!forest_query_overlap(q, view, ball, hits, capacity, &progress)) {
    }
    query_progress_free(&progress);
    return progress.total;
}
