#include "sim/rules/tree_geometry.h"

#include <inttypes.h>

#include "sim/cost/work.h"

typedef struct placed_tree {
    const placement *place;
    const skeleton *skeleton;
    tree_pose pose;
    transform *joints;
    const tree_piece **pieces; /* that each joint is part of, or NULL */
} placed_tree;

static transform piece_pose_at(const wreckage *wreck, uint32_t tree, const tree_piece *piece, double tick)
{
    const falling_piece *fall = id_map_get(&wreck->falling, piece_id(tree, piece->joint));
    return fall && fall->launched ? wreckage_pose_at(wreck, fall, tick) : piece->pose;
}

static void place_pieces(placed_tree *t, const world_rules *r, uint32_t tree, double tick)
{
    const tree_change *change = changes_of(&r->world.changes, tree);
    for (uint32_t i = 0; change && i < t->skeleton->joint_count; i++) {
        const int32_t parent = t->skeleton->joints[i].parent;
        const tree_piece *parents = parent < 0 ? NULL : t->pieces[parent];
        t->pieces[i] = joint_set_has(change->severed, i) ? change_piece(change, i) : parents;
        if (t->pieces[i])
            t->joints[i] = piece_joint(t->skeleton, t->place->scale,
                                       piece_pose_at(r->wreck, tree, t->pieces[i], tick), i);
    }
}

static void list_segments(const placed_tree *t, buffer *out)
{
    for (uint32_t i = 0; i < t->skeleton->joint_count; i++) {
        const skeleton_joint *joint = &t->skeleton->joints[i];
        const wire_segment segment = {joint->parent,
                                      joint->level,
                                      t->pieces[i] ? t->pieces[i]->state : 0,
                                      t->joints[i],
                                      pose_point(t->skeleton, t->place, t->joints, i, joint->tip_m),
                                      joint->base_radius_m * t->place->scale,
                                      joint->tip_radius_m * t->place->scale};
        buffer_append(out, &segment, sizeof segment);
    }
}

static void list_blades(const placed_tree *t, buffer *out)
{
    const skeleton *s = t->skeleton;
    for (uint32_t i = 0; i < s->leaf_count; i++) {
        const skeleton_leaf *leaf = &s->leaves[i];
        const tree_piece *piece = t->pieces[leaf->joint];
        if ((piece && piece->state == PIECE_GONE) ||
            pose_leaf_is_shed(i, piece ? piece->shed_share : t->pose.shed_share))
            continue;
        leaf_hinge hinge = {0};
        if (!piece && t->pose.hinges && !isnan(t->pose.hinges[i].pitch))
            hinge = t->pose.hinges[i];
        else if (!piece)
            hinge = pose_particle(&s->air, leaf, t->joints[leaf->joint].rotation,
                                  t->pose.winds_m_s[s->joints[leaf->joint].zone], t->pose.time_s);
        const wire_blade blade = {i, leaf->joint, pose_leaf(s, t->place, t->joints, leaf, hinge),
                                  leaf->length_m * t->place->scale, leaf->width_m * t->place->scale};
        buffer_append(out, &blade, sizeof blade);
    }
}

bool tree_geometry_find(const query_job *job, world_rules *r, const tree_poser *poser, tree_geometry *out,
                        error *err)
{
    const world *w = &r->world;
    const wire_query *asked = &job->asked;
    const int64_t found = changes_find_tree(&w->changes, asked->tree);
    const uint32_t tree = (uint32_t)found;
    const tree_change *change = found < 0 ? NULL : changes_of(&w->changes, tree);
    if (found < 0 || (change && change->removed))
        return error_set(err, "there is no tree %" PRIu64 "; trees with no id of their own count from 0",
                         asked->tree);
    const placement *place = world_tree(w, tree);
    const skeleton *s = &world_model(w, place)->skeleton;
    placed_tree t = {place,
                     s,
                     {NEW(vec3, s->joint_count), .time_s = asked->tick / w->weather.rate_hz,
                      .shed_share = world_shed_share(w, tree)},
                     NEW(transform, s->joint_count),
                     NEW(const tree_piece *, s->joint_count)};
    poser->pose(poser->context, tree, &t.pose);
    pose_joints(s, place, t.pose.bends, t.joints);
    place_pieces(&t, r, tree, asked->tick);
    *out = (tree_geometry){(uint64_t)asked->tick, .accuracy_m = t.pose.accuracy_m};
    if (asked->of_leaves)
        list_blades(&t, &out->items);
    else
        list_segments(&t, &out->items);
    r->work += t.pose.work +
               POSE_WORK_A_JOINT * (float)(s->joint_count + (asked->of_leaves ? 2 * s->leaf_count : 0)) +
               3 * WORK_A_BYTE * (float)out->items.size;
    FREE_ALL(t.pose.bends, t.joints, (void *)t.pieces);
    return true;
}
