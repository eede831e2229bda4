#include "sim/rules/edit_conflict.h"

#include <inttypes.h>

#include "sim/plant/solvers.h"
#include "sim/rules/cutting.h"
#include "sim/rules/field_edits.h"

placement edit_placement(const world_rules *r, const edit *e)
{
    const scene *s = r->def.scene;
    const int model = rules_find_model(r, e->fingerprints.model);
    return (placement){edit_planted_id(e),
                       (uint32_t)model,
                       {e->at_m.x, scene_ground_m(s, e->at_m.x, e->at_m.z), e->at_m.z},
                       isnan(e->rotation.w) ? heading_rotation(isnan(e->heading_deg) ? 0.0f : e->heading_deg)
                                            : quat_unit(e->rotation),
                       .scale = (isnan(e->scale) ? 1.0f : e->scale) * e->height_m /
                                s->models[model].model->height_m};
}

static subject_state copy_of(subject_state s)
{
    tree_change *c = &s.change;
    c->pieces.capacity = c->pieces.count;
    c->pieces.items =
        c->pieces.count ? memory_copy(c->pieces.items, c->pieces.count, sizeof(tree_piece)) : NULL;
    c->spans.capacity = c->spans.count;
    c->spans.items = c->spans.count ? memory_copy(c->spans.items, c->spans.count, sizeof(wood_span)) : NULL;
    if (c->severed)
        c->severed =
            memory_copy(c->severed, joint_set_words(s.model->skeleton.joint_count), sizeof(uint64_t));
    return s;
}

void subject_free(subject_state *s)
{
    FREE_ALL(s->change.pieces.items, s->change.spans.items, s->change.severed);
}

/* It borrows from the world. */
static subject_state subject_now(const world_rules *r, const edit *e)
{
    if (edit_is_of_mesh(e->kind))
        return (subject_state){.exists = static_meshes_has(r->wreck->meshes, e->mesh)};
    const int64_t tree =
        changes_find_tree(&r->world.changes, e->kind == EDIT_PLANT ? edit_planted_id(e) : e->tree);
    if (tree < 0)
        return (subject_state){0};
    const placement *place = world_tree(&r->world, (uint32_t)tree);
    const tree_change *change = changes_of(&r->world.changes, (uint32_t)tree);
    return (subject_state){!change || !change->removed,
                           world_model(&r->world, place),
                           rules_fingerprints_of(r, (uint32_t)tree),
                           place->scale,
                           change ? *change : (tree_change){0},
                           place->position_m,
                           changes_is_planted(&r->world.changes, (uint32_t)tree)};
}

static bool allows_felling(const subject_state *s, const edit *e, error *err)
{
    const skeleton *k = &s->model->skeleton;
    wood_cut cut;
    for (uint32_t cursor = 0; cutting_next(e, k, s->scale, &cursor, &cut);)
        if (cutting_is_possible(&s->change, k, s->scale, cut))
            return true;
    if (e->stump_m >= cutting_trunk_height_m(k, s->scale))
        return error_set(err,
                         "\"stump_m\" is %g, and the trunk of tree %" PRIu64 " is %.3g m tall; cut it lower",
                         e->stump_m, e->tree, cutting_trunk_height_m(k, s->scale));
    return error_set(err, "tree %" PRIu64 " has been felled already", e->tree);
}

static bool allows_severing(const subject_state *s, const edit *e, error *err)
{
    const skeleton *k = &s->model->skeleton;
    wood_cut cut;
    cutting_next(e, k, s->scale, &(uint32_t){0}, &cut);
    if (cutting_is_possible(&s->change, k, s->scale, cut))
        return true;
    const tree_piece *owner = change_piece(&s->change, change_owner(&s->change, k, cut.joint, cut.along));
    if (owner && owner->state == PIECE_GONE)
        return error_set(
            err, "that wood of joint %u of tree %" PRIu64 " has been cleared away; cut some that is there",
            e->joint, e->tree);
    if (!change_has_room_to_cut(&s->change, cut.along))
        return error_set(err,
                         "the segments of tree %" PRIu64
                         " can be cut into at most %d parts; cut at a joint, with an \"along\" of 0",
                         e->tree, PIECE_MAX_SPANS);
    return error_set(
        err, "joint %u of tree %" PRIu64 " has been severed already at that place; cut %g m or more from it",
        e->joint, e->tree, CUT_LEAST_M);
}

static bool is_cleared_by(const tree_piece *piece, uint32_t joint)
{
    return piece->state != PIECE_GONE && (joint == EDIT_NO_JOINT || joint == piece->joint);
}

static bool tree_allows(const subject_state *s, const edit *e, error *err)
{
    const edit_kind kind = e->kind;
    const uint64_t id = e->tree;
    const uint32_t joint = e->joint;
    const skeleton *k = &s->model->skeleton;
    if (!solver_of(s->model)->sever && (kind == EDIT_SEVER || kind == EDIT_FELL || kind == EDIT_SHED))
        return error_set(
            err, "%" PRIu64 " is a plant with no wood to break or leaves to shed; remove it instead", id);
    if (joint != EDIT_NO_JOINT && (kind == EDIT_CLEAR ? piece_segment(joint) : joint) >= k->joint_count)
        return error_set(err, "tree %" PRIu64 " has no joint %u; its last is %u", id, joint,
                         k->joint_count - 1);
    if (kind == EDIT_CLEAR) {
        LIST_EACH(tree_piece, piece, s->change.pieces)
            if (is_cleared_by(piece, joint))
                return true;
        return error_set(err, "nothing lies severed there from tree %" PRIu64 "; name the joint of a piece",
                         id);
    }
    if (kind == EDIT_FELL || kind == EDIT_SEVER)
        return (kind == EDIT_FELL ? allows_felling : allows_severing)(s, e, err);
    if (kind != EDIT_REMOVE && s->change.bare)
        return error_set(err, "tree %" PRIu64 " has been felled already", id);
    return joint == EDIT_NO_JOINT || change_has_joint(&s->change, k, joint) ||
           error_set(err, "joint %u of tree %" PRIu64 " has been severed already", joint, id);
}

static bool allows(const subject_state *s, const edit *e, error *err)
{
    if (edit_is_of_mesh(e->kind))
        return e->kind == EDIT_ADD_MESH || s->exists ||
               error_set(err, "there is no mesh %" PRIu64 " to remove", e->mesh);
    if (e->kind == EDIT_PLANT)
        return !s->exists ||
               error_set(err, "the id %" PRIu64 " has been used; give the tree another, or none",
                         edit_planted_id(e));
    if (!subject_is_known(s, e->kind) || !fingerprints_are_equal(s->fingerprints, e->fingerprints))
        return error_set(err, "there is no tree %" PRIu64 " any more; use an id from a tile or a ray",
                         e->tree);
    return e->kind == EDIT_RESTORE || tree_allows(s, e, err);
}

static void cut(subject_state *s, wood_cut at)
{
    if (cutting_is_possible(&s->change, &s->model->skeleton, s->scale, at))
        change_cut(&s->change, &s->model->skeleton, at.joint, at.along, (tree_piece){.state = PIECE_FALLING});
}

static void crush(subject_state *s, uint32_t joint)
{
    const skeleton *k = &s->model->skeleton;
    if (cutting_is_possible(&s->change, k, s->scale, (wood_cut){joint, .may_be_fallen = true}) &&
        change_owner(&s->change, k, joint, 0) != PIECE_STANDING)
        change_cut(&s->change, k, joint, 0, (tree_piece){.state = PIECE_GONE});
}

static void restore(subject_state *s)
{
    change_restore(&s->change, &s->model->skeleton);
    s->exists = true;
}

static void restore_in_area(subject_state *s, const edit *e)
{
    if (!s->model || !edit_area_holds(e, s->foot_m))
        return;
    if (s->is_planted)
        s->exists = false;
    else
        restore(s);
}

/* Does to a copy what applying the change will do to the world. Returns false if that is nothing. */
static bool advance(const world_rules *r, subject_state *s, waiting_change change)
{
    const edit *e = &change.source->edit;
    error ignored;
    if (edit_is_of_area(e)) {
        restore_in_area(s, e);
        return true;
    }
    if (e->kind == EDIT_REPORT ? !s->exists : !allows(s, e, &ignored))
        return false;
    if (change.kind == EDIT_PLANT) {
        const placement place = edit_placement(r, e);
        subject_free(s);
        *s = (subject_state){true,
                             world_model(&r->world, &place),
                             {fingerprint_of_site(r->def.scene, &place), e->fingerprints.model},
                             .scale = place.scale,
                             .foot_m = place.position_m,
                             true};
    } else if (e->kind == EDIT_SEVER || e->kind == EDIT_FELL) {
        wood_cut at;
        for (uint32_t cursor = 0; cutting_next(e, &s->model->skeleton, s->scale, &cursor, &at);)
            cut(s, at);
    } else if (change.kind == EDIT_SEVER) {
        cut(s, (wood_cut){.joint = change.joint});
    } else if (change.kind == EDIT_REPORT) {
        crush(s, change.joint);
    } else if (change.kind == EDIT_RESTORE) {
        restore(s);
    } else if (change.kind == EDIT_CLEAR) {
        LIST_EACH(tree_piece, piece, s->change.pieces)
            if (is_cleared_by(piece, change.joint))
                piece->state = PIECE_GONE;
    } else {
        s->exists = change.kind != EDIT_REMOVE && change.kind != EDIT_REMOVE_MESH;
    }
    return true;
}

/* What waits for one subject, and for any area, in the order in which it will apply. */
typedef struct coming_changes {
    waiting_changes own, of_areas;
} coming_changes;

static coming_changes coming_changes_of(const world_rules *r, const edit *e)
{
    return (coming_changes){edit_queue_changes(&r->queue, edit_subject(e)),
                            edit_queue_changes(&r->queue, EDIT_AREA_SUBJECT)};
}

static const waiting_change *next_change(coming_changes *c)
{
    const bool area_is_next =
        c->of_areas.count &&
        (!c->own.count || waiting_edit_is_before(c->of_areas.items->source, c->own.items->source));
    waiting_changes *from = area_is_next ? &c->of_areas : &c->own;
    if (from->count == 0)
        return NULL;
    from->count--;
    return from->items++;
}

subject_state subject_at(const world_rules *r, const edit *e, uint64_t tick)
{
    subject_state s = copy_of(subject_now(r, e));
    coming_changes coming = coming_changes_of(r, e);
    for (const waiting_change *c; (c = next_change(&coming)) && c->source->due_tick <= tick;)
        advance(r, &s, *c);
    return s;
}

/* `before` is the subject as `e` finds it, and is used up. */
static bool leaves_later_edits(const world_rules *r, const edit *e, uint64_t tick, subject_state *before,
                               error *err)
{
    coming_changes coming = coming_changes_of(r, e);
    if (coming.own.count == 0 || coming.own.items[coming.own.count - 1].source->due_tick <= tick)
        return true;
    subject_state after = copy_of(*before);
    advance(r, &after, (waiting_change){&(waiting_edit){.edit = *e}, e->kind, e->joint});
    const waiting_edit *stopped = NULL;
    for (const waiting_change *c; !stopped && (c = next_change(&coming));) {
        if (c->source->due_tick <= tick)
            continue;
        const bool would_apply = advance(r, before, *c), still_applies = advance(r, &after, *c);
        const bool is_reserved = c->source->due_tick - tick <= rules_ticks_in(r, EDIT_RESERVED_S);
        stopped = would_apply && !still_applies && is_reserved ? c->source : NULL;
    }
    subject_free(&after);
    return !stopped || error_set(err,
                                 "this would stop edit %" PRIu64 ", which was accepted for tick %" PRIu64
                                 "; wait for that one, or cancel it",
                                 stopped->edit.id, stopped->edit.tick);
}

bool edit_cancel_names(const edit *cancel, uint64_t edit_id, const edit_author *of)
{
    const edit_author *by = &cancel->author;
    if (of->is_admin && !by->is_admin)
        return false;
    return cancel->cancelled_id != EDIT_NO_ID ? edit_id == cancel->cancelled_id
                                              : by->is_admin || by->client == of->client;
}

bool edit_cancels(const edit *cancel, uint64_t tick, const waiting_edit *w)
{
    return w->due_tick > tick && w->edit.kind != EDIT_REPORT &&
           edit_cancel_names(cancel, w->edit.id, &w->edit.author);
}

static bool finds_edit_to_cancel(const world_rules *r, const edit *e, uint64_t tick, error *err)
{
    LIST_EACH(const edit, kept, r->unapplied.edits)
        if (edit_cancels(e, tick, &(waiting_edit){*kept, .due_tick = kept->tick}))
            return true;
    for (size_t i = 0; i < r->queue.heap.count; i++)
        if (edit_cancels(e, tick, r->queue.heap.items[i]))
            return true;
    return field_edits_find(r, e, tick) ||
           error_set(
               err,
               "no edit %" PRIu64
               " waits for a later tick or is a force field that blows, or it is an admin's; name another",
               e->cancelled_id);
}

/* Clients may still know of the tree that had it. */
static bool id_is_fresh(const world_rules *r, const edit *e, error *err)
{
    const uint64_t id = edit_planted_id(e);
    bool is_used = changes_find_tree(&r->world.changes, id) >= 0 ||
                   used_ids_has(&r->world.changes.removed_ids, id) ||
                   counter_map_get(&r->unapplied.planted_ids, id);
    const waiting_changes waiting = edit_queue_changes(&r->queue, edit_subject(e));
    LIST_EACH(const waiting_change, change, waiting)
        is_used |= change->kind == EDIT_PLANT;
    return !is_used || error_set(err, "the id %" PRIu64 " has been used; give the tree another, or none", id);
}

bool edit_fits_queue(const world_rules *r, const edit *e, uint64_t tick, error *err)
{
    if (e->cancelled_id != EDIT_NO_ID)
        return finds_edit_to_cancel(r, e, tick, err);
    if (e->kind == EDIT_PLANT)
        return id_is_fresh(r, e, err);
    if (!edit_subject(e) || edit_is_of_area(e))
        return true;
    subject_state s = subject_at(r, e, tick);
    const bool fits = allows(&s, e, err) && leaves_later_edits(r, e, tick, &s, err);
    subject_free(&s);
    return fits;
}

bool edit_can_apply(const world_rules *r, const edit *e, error *err)
{
    if (e->kind == EDIT_PLANT && changes_slots_in_use(&r->world.changes) == CHANGES_MAX_SLOTS)
        return error_set(err, "the forest has no room for another tree");
    if (!edit_subject(e) || edit_is_of_area(e))
        return true;
    const subject_state s = subject_now(r, e);
    return allows(&s, e, err);
}
