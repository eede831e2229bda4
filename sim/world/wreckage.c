#include "sim/world/wreckage.h"

#include <string.h>

#include "sim/geometry/cut_capsule.h"
#include "sim/world/cuts.h"
#include "sim/world/trunks.h"
#include "sim/world/wreckage_parts.h"

#define LEAVES_LIE_S 20.0f
#define KEPT_S 1.2

static float ground_m(void *context, float x_m, float z_m)
{
    return scene_ground_m(((const wreckage *)context)->world->scene, x_m, z_m);
}

static void sample_winds(void *context, const point_row *points_m, const float *heights_m,
                         point_row *winds_m_s)
{
    world_sample_leaf_winds(((const wreckage *)context)->world, points_m, heights_m, winds_m_s);
}

static vec3 wind_m_s(void *context, vec3 point_m)
{
    return world_wind_m_s(((const wreckage *)context)->world, point_m);
}

static size_t find_trunks(void *context, aabb within, standing_trunk *out, size_t capacity, float *work_left)
{
    return world_find_trunks(((const wreckage *)context)->world, within, out, capacity, work_left);
}

static size_t find_stumps(void *context, aabb within, standing_trunk *out, size_t capacity, float *work_left)
{
    return world_find_stumps(((const wreckage *)context)->world, within, out, capacity, work_left);
}

wreckage *wreckage_new(world *w)
{
    wreckage *wreck = NEW(wreckage, 1);
    wreck->world = w;
    wreck->meshes = static_meshes_new();
    wreck->kept_ticks = (uint32_t)ceil(KEPT_S * w->weather.rate_hz) + 1;
    for (size_t i = 0; i < w->scene->obstacle_count; i++) {
        const scene_obstacle *o = &w->scene->obstacles[i];
        /* The scene's reader has tried the same. */
        static_meshes_add(wreck->meshes, o->id, o->positions_m, o->position_count, o->indices,
                          o->triangle_count, &(error){0});
    }
    static_meshes_index(wreck->meshes);
    debris_def def = debris_default_def();
    def.context = wreck;
    def.ground_m = ground_m;
    def.trunks = find_trunks;
    def.stumps = find_stumps;
    def.wind_m_s = wind_m_s;
    def.meshes = wreck->meshes;
    wreck->debris = debris_new(&def);
    return wreck;
}

void wreckage_free(wreckage *wreck)
{
    if (!wreck)
        return;
    for (size_t i = 0; i < wreck->falls.count; i++)
        FREE_ALL(wreck->falls.items[i]->poses, wreck->falls.items[i]);
    FREE_ALL(wreck->falls.items, wreck->reports.items);
    id_map_free(&wreck->falling);
    id_map_free(&wreck->asked);
    support_queue_free(&wreck->support);
    crush_queue_free(&wreck->crushing);
    debris_free(wreck->debris);
    static_meshes_free(wreck->meshes);
    loose_leaves_free(wreck->leaves);
    memory_free(wreck);
}

debris_piece wreckage_shape_of(const wreckage *wreck, uint32_t tree, uint32_t number)
{
    const placement *place = world_tree(wreck->world, tree);
    const tree_model *model = world_model(wreck->world, place);
    const tree_change *change = changes_of(&wreck->world->changes, tree);
    uint64_t *others =
        memory_copy(change->severed, joint_set_words(model->skeleton.joint_count), sizeof *others);
    if (change->spans.count)
        change_find_others(change, &model->skeleton, number, others);
    LIST(wood_span) own = {0};
    LIST_EACH(const wood_span, span, change->spans)
        if (span->piece == number)
            LIST_PUSH(own, *span);
    return (debris_piece){piece_id(tree, number), model,  *place,
                          piece_segment(number),  others, change_piece(change, number)->shed_share,
                          {own.items, own.count}};
}

void wreckage_free_shape(const debris_piece *piece)
{
    FREE_ALL((void *)piece->severed, (void *)piece->spans.items);
}

void wreckage_add_resting(wreckage *wreck, uint32_t tree, uint32_t number, transform pose)
{
    const debris_piece shape = wreckage_shape_of(wreck, tree, number);
    debris_add_resting(wreck->debris, &shape, pose);
    wreckage_free_shape(&shape);
}

void wreckage_begin_fall(wreckage *wreck, falling_piece begun)
{
    falling_piece *piece = memory_copy(&begun, 1, sizeof begun);
    const uint64_t id = piece_id(piece->tree, piece->joint);
    LIST_PUSH(wreck->falls, piece);
    id_map_set(&wreck->falling, id, piece);
    id_map_remove(&wreck->asked, id);
    if (piece->begun_tick && !launch_has_pose(&piece->launch)) {
        piece->is_in_place = true;
        piece->lain_pose = change_piece(changes_of(&wreck->world->changes, piece->tree), piece->joint)->pose;
        if (!debris_find(wreck->debris, id))
            wreckage_add_resting(wreck, piece->tree, piece->joint, piece->lain_pose);
        piece->lain_bounds = debris_find(wreck->debris, id)->bounds;
    }
}

uint32_t wreckage_sever(wreckage *wreck, uint32_t tree, uint32_t joint, float along, float shed_share,
                        const debris_launch *launch, bool ours)
{
    const placement *place = world_tree(wreck->world, tree);
    const tree_piece fresh = {0, PIECE_FALLING, shed_share, {place->position_m, place->rotation}};
    const uint32_t number = changes_cut(&wreck->world->changes, tree, joint, along, fresh).outer;
    wreckage_begin_fall(wreck, (falling_piece){tree, number, *launch, .ours = ours});
    return number;
}

static void end_fall(wreckage *wreck, uint32_t tree, uint32_t joint)
{
    falling_piece *piece = id_map_remove(&wreck->falling, piece_id(tree, joint));
    for (size_t i = wreck->falls.count; piece && i-- > 0;)
        if (wreck->falls.items[i] == piece) {
            memmove(wreck->falls.items + i, wreck->falls.items + i + 1,
                    (--wreck->falls.count - i) * sizeof(falling_piece *));
            FREE_ALL(piece->poses, piece);
            return;
        }
}

transform wreckage_leaning_joint(const world *w, uint32_t tree, uint32_t joint)
{
    const placement *place = world_tree(w, tree);
    const skeleton *s = &world_model(w, place)->skeleton;
    const vec3 grid_m_s = quat_rotate(
        quat_inverse(place->rotation),
        world_shed_wind_m_s(w, tree, world_grid_wind_m_s(&w->weather, w->crown_height_m, place->position_m)));
    transform leaning = {s->joints[joint].base_m, QUAT_IDENTITY};
    for (int32_t at = (int32_t)joint; at >= 0; at = s->joints[at].parent) {
        const skeleton_joint *j = &s->joints[at];
        const vec3 load =
            pose_load(&s->air, vec3_scale(grid_m_s, s->zone_exposure[j->zone] * place->exposure));
        const quat turn = pose_bend_rotation(pose_lean(j, load));
        leaning = (transform){vec3_add(j->base_m, quat_rotate(turn, vec3_sub(leaning.position_m, j->base_m))),
                              quat_mul(turn, leaning.rotation)};
    }
    return (transform){placement_point(place, leaning.position_m),
                       quat_mul(place->rotation, leaning.rotation)};
}

/* How a piece goes on once it has been cut, if it is not lying still. */
static debris_launch motion_of(const wreckage *wreck, uint32_t tree, uint32_t number)
{
    const falling_piece *fall = id_map_get(&wreck->falling, piece_id(tree, number));
    if (!fall || fall->is_in_place)
        return (debris_launch){0};
    if (fall->launched)
        return debris_motion(wreck->debris, piece_id(tree, number));
    debris_launch launch = fall->launch;
    if (!launch_has_pose(&launch))
        launch.joint = wreckage_leaning_joint(wreck->world, tree, piece_segment(number));
    return launch;
}

cut_sides wreckage_cut_piece(wreckage *wreck, uint32_t tree, uint32_t joint, float along, uint64_t tick,
                             bool ours)
{
    changes *c = &wreck->world->changes;
    const placement *place = world_tree(wreck->world, tree);
    const skeleton *s = &world_model(wreck->world, place)->skeleton;
    const uint32_t whole = change_owner(changes_of(c, tree), s, joint, along);
    debris_launch launch = motion_of(wreck, tree, whole);
    debris_remove(wreck->debris, piece_id(tree, whole));
    end_fall(wreck, tree, whole);
    changes_set_piece(c, tree, whole, PIECE_FALLING, NULL);
    const cut_sides sides = changes_cut(c, tree, joint, along, *change_piece(changes_of(c, tree), whole));
    for (int side = 0; side < 2; side++) {
        wreckage_begin_fall(wreck, (falling_piece){tree, side ? sides.outer : sides.inner, launch,
                                                   .ours = ours, .begun_tick = tick, .heard_tick = tick});
        const vec3 on_m = vec3_sub(s->joints[joint].base_m, s->joints[piece_segment(whole)].base_m);
        if (launch_has_pose(&launch))
            launch.joint.position_m = transform_point(launch.joint, vec3_scale(on_m, place->scale));
        launch.fell_toward = VEC3_ZERO;
    }
    return sides;
}

void wreckage_suspect_near(wreckage *wreck, uint32_t tree, uint32_t joint, uint64_t tick)
{
    const debris_body *b = debris_find(wreck->debris, piece_id(tree, joint));
    if (b)
        support_queue_add(&wreck->support, b->bounds, tick);
}

uint32_t wreckage_crush(wreckage *wreck, uint32_t tree, uint32_t joint, uint64_t tick)
{
    changes *c = &wreck->world->changes;
    const skeleton *s = &world_model(wreck->world, world_tree(wreck->world, tree))->skeleton;
    const tree_piece whole =
        *change_piece(changes_of(c, tree), change_owner(changes_of(c, tree), s, joint, 0));
    wreckage_suspect_near(wreck, tree, whole.joint, tick);
    debris_remove(wreck->debris, piece_id(tree, whole.joint));
    const cut_sides sides =
        changes_cut(c, tree, joint, 0, (tree_piece){0, PIECE_GONE, whole.shed_share, whole.pose});
    wreckage_add_resting(wreck, tree, whole.joint, whole.pose);
    /* What is left has other capsules. */
    crush_queue_add(&wreck->crushing, piece_id(tree, whole.joint), tick);
    return sides.outer;
}

bool wreckage_lay_to_rest(wreckage *wreck, uint32_t tree, uint32_t joint, transform pose, uint64_t tick)
{
    const falling_piece *fall = id_map_get(&wreck->falling, piece_id(tree, joint));
    if (!fall || tick < fall->begun_tick)
        return false;
    changes_set_piece(&wreck->world->changes, tree, joint, PIECE_RESTING, &pose);
    const debris_body *b = debris_find(wreck->debris, piece_id(tree, joint));
    /* Another daemon's fall ended elsewhere, and pieces may have come to rest on this one's. */
    if (fall->launched && b->resting && body_shift_m(b, pose) > IN_PLACE_M)
        support_queue_add(&wreck->support, b->bounds, tick);
    if (!debris_put_to_rest(wreck->debris, piece_id(tree, joint), pose))
        wreckage_add_resting(wreck, tree, joint, pose);
    end_fall(wreck, tree, joint);
    return true;
}

bool wreckage_wake(wreckage *wreck, uint32_t tree, uint32_t joint, transform pose, uint64_t tick, bool ours)
{
    if (!piece_rests_at(change_piece(changes_of(&wreck->world->changes, tree), joint), pose.position_m))
        return false;
    changes_set_piece(&wreck->world->changes, tree, joint, PIECE_FALLING, NULL);
    wreckage_begin_fall(wreck,
                        (falling_piece){tree, joint, .ours = ours, .begun_tick = tick, .heard_tick = tick});
    return true;
}

bool wreckage_clear(wreckage *wreck, uint32_t tree, uint32_t joint)
{
    const tree_piece *piece = change_piece(changes_of(&wreck->world->changes, tree), joint);
    if (!piece || piece->state == PIECE_GONE)
        return false;
    changes_set_piece(&wreck->world->changes, tree, joint, PIECE_GONE, NULL);
    debris_remove(wreck->debris, piece_id(tree, joint));
    end_fall(wreck, tree, joint);
    return true;
}

transform wreckage_pose_at(const wreckage *wreck, const falling_piece *piece, double tick)
{
    const uint64_t now = wreck->world->weather.tick;
    const double held =
        fmin(fmax(tick, fmax((double)piece->launch_tick, (double)now - wreck->kept_ticks + 1)), (double)now);
    const uint64_t before = (uint64_t)held, after = before < now ? before + 1 : now;
    return transform_mix(piece->poses[before % wreck->kept_ticks], piece->poses[after % wreck->kept_ticks],
                         (float)(held - (double)before));
}

transform wreckage_piece_pose(const wreckage *wreck, uint32_t tree, const tree_piece *piece, double tick)
{
    const falling_piece *fall = id_map_get(&wreck->falling, piece_id(tree, piece->joint));
    return fall && fall->launched ? wreckage_pose_at(wreck, fall, tick) : piece->pose;
}

/* `pose` is that of the tree or the piece that has the leaf. */
static void set_loose(wreckage *wreck, const placement *place, transform pose, const skeleton_leaf *leaf)
{
    if (!wreck->leaves)
        wreck->leaves = loose_leaves_new(
            &(loose_leaves_def){WRECKAGE_MAX_LEAVES, LEAVES_LIE_S, wreck, ground_m, sample_winds});
    const transform stalk = {transform_point(pose, vec3_scale(leaf->position_m, place->scale)),
                             quat_mul(pose.rotation, leaf->rotation)};
    loose_leaves_add(wreck->leaves,
                     &(loose_leaf){.model = place->model,
                                   .length_m = leaf->length_m * place->scale,
                                   .width_m = leaf->width_m * place->scale,
                                   .pose = stalk},
                     VEC3_ZERO);
}

void wreckage_tear_leaves(wreckage *wreck, uint32_t tree, float from_share, float to_share, uint32_t most)
{
    const world *w = wreck->world;
    const placement *place = world_tree(w, tree);
    const skeleton *s = &world_model(w, place)->skeleton;
    const tree_change *change = changes_of(&w->changes, tree);
    /* Leaves are shed in no order of place, so the first few are as good a sample as any. */
    to_share = minf(to_share, from_share + (float)most / ((float)s->leaf_count + 1e-9f));
    for (uint32_t i = 0; i < s->leaf_count; i++)
        if (pose_leaf_is_shed(i, to_share) && !pose_leaf_is_shed(i, from_share) &&
            change_has_joint(change, s, s->leaves[i].joint))
            set_loose(wreck, place, (transform){place->position_m, place->rotation}, &s->leaves[i]);
}

void wreckage_scatter_leaves(wreckage *wreck, uint32_t tree, const tree_piece *piece, uint32_t most)
{
    const placement *place = world_tree(wreck->world, tree);
    const skeleton *s = &world_model(wreck->world, place)->skeleton;
    const tree_change *change = changes_of(&wreck->world->changes, tree);
    for (uint32_t i = 0; i < s->leaf_count; i += 1 + s->leaf_count / most)
        if (joint_grows_from(s, s->leaves[i].joint, piece_segment(piece->joint)) &&
            !pose_leaf_is_shed(i, piece->shed_share) &&
            change_owner(change, s, s->leaves[i].joint, 1) == piece->joint)
            set_loose(wreck, place, piece->pose, &s->leaves[i]);
}
