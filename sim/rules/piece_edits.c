#include "sim/rules/piece_edits.h"

#include "sim/cost/work.h"
#include "sim/rules/cutting.h"
#include "sim/rules/edit_apply.h"

void pieces_suspect_near_tree(world_rules *r, uint32_t tree, uint64_t tick)
{
    const placement *place = world_tree(&r->world, tree);
    if (debris_count(r->wreck->debris))
        support_queue_add(&r->wreck->support, sphere_placed(place, world_model(&r->world, place)->bounds),
                          tick);
}

static vec3 cut_point_m(const skeleton *s, wood_cut cut)
{
    return vec3_mix(s->joints[cut.joint].base_m, s->joints[cut.joint].tip_m, cut.along);
}

/* `event` has the cause, and any pose and velocity that the joint broke with. */
static void sever(world_rules *r, uint32_t tree, wood_cut cut, forest_event event, vec3 fell_toward,
                  bool ours)
{
    const placement *place = world_tree(&r->world, tree);
    const skeleton *s = rules_skeleton(r, tree);
    const tree_change *change = changes_of(&r->world.changes, tree);
    /* As of the break and not of now, so that it is the same whenever the edit arrives. */
    const float shed_share =
        piece_shed_share(s, change ? change->shed_share : 0.0f,
                         world_autumn_share(&r->world, (double)event.tick / r->def.rate_hz));
    const debris_launch launch = {{event.point_m, event.rotation}, event.vector, .fell_toward = fell_toward};
    event.joint = wreckage_sever(r->wreck, tree, cut.joint, cut.along, shed_share, &launch, ours);
    if (event.detail != BROKEN_BY_TOUCH) {
        event.point_m = placement_point(place, cut_point_m(s, cut));
        event.rotation = place->rotation;
    }
    rules_tell(r, tree, event);
    LIST_PUSH(r->effects.disturbed, tree);
    if (event.detail != BROKEN_BY_WIND)
        rules_note_place(r, tree);
}

static void tell_of_fallen_cut(world_rules *r, uint32_t tree, wood_cut cut, uint32_t outer, break_cause cause,
                               uint64_t tick)
{
    const transform pose = change_piece(changes_of(&r->world.changes, tree), outer)->pose;
    const vec3 cut_m =
        vec3_scale(cut_point_m(rules_skeleton(r, tree), cut), world_tree(&r->world, tree)->scale);
    rules_tell(r, tree,
               (forest_event){.tick = tick,
                              .kind = EVENT_BREAK,
                              .joint = outer,
                              .detail = cause,
                              .point_m = transform_point(pose, cut_m),
                              .rotation = pose.rotation});
}

void pieces_apply_cut(world_rules *r, uint32_t tree, const edit *e, bool ours)
{
    const skeleton *s = rules_skeleton(r, tree);
    const float scale = world_tree(&r->world, tree)->scale;
    wood_cut cut;
    for (uint32_t cursor = 0; cutting_next(e, s, scale, &cursor, &cut);) {
        const tree_change *change = changes_of(&r->world.changes, tree);
        if (!cutting_is_possible(change, s, scale, cut))
            continue;
        if (change_owner(change, s, cut.joint, cut.along) != PIECE_STANDING) {
            const cut_sides sides = wreckage_cut_piece(r->wreck, tree, cut.joint, cut.along, e->tick, ours);
            tell_of_fallen_cut(r, tree, cut, sides.outer, BROKEN_BY_EDIT, e->tick);
            continue;
        }
        if (cut.joint < s->level_end[0] && edit_drops_pieces(e))
            pieces_suspect_near_tree(r, tree, e->tick);
        sever(r, tree, cut, (forest_event){.tick = e->tick, .kind = EVENT_BREAK},
              isnan(e->toward.x) ? VEC3_ZERO : e->toward, ours);
    }
}

static void tell_of_clear(world_rules *r, uint32_t tree, const tree_piece *piece, uint64_t tick)
{
    rules_tell(r, tree,
               (forest_event){.tick = tick,
                              .kind = EVENT_CLEAR,
                              .joint = piece->joint,
                              .point_m = piece->pose.position_m,
                              .rotation = piece->pose.rotation});
}

void pieces_clear(world_rules *r, uint32_t tree, uint32_t number, uint64_t tick, bool drops)
{
    const tree_change *change = changes_of(&r->world.changes, tree);
    for (size_t i = 0; change && i < change->pieces.count; i++) {
        const tree_piece piece = change->pieces.items[i];
        if (number != EDIT_NO_JOINT && number != piece.joint)
            continue;
        if (drops)
            wreckage_suspect_near(r->wreck, tree, piece.joint, tick);
        if (wreckage_clear(r->wreck, tree, piece.joint))
            tell_of_clear(r, tree, &piece, tick);
    }
}

static void plan_expiry(world_rules *r, const forest_event *rest)
{
    const float expire_s = r->def.scene->damage.expire_s;
    if (expire_s > 0)
        LIST_PUSH(r->expiries, (expiry){rest->tick + (uint64_t)(expire_s * r->world.weather.rate_hz),
                                        rest->tree, .joint = rest->joint});
}

/* By a daemon that took the fall over while its own was only slow, or that sent a report twice. */
static bool is_retold(const world_rules *r, const falling_piece *fall, uint64_t tick)
{
    return r->log.is_shared && (tick < fall->heard_tick ||
                                (tick == fall->heard_tick && fall->heard_report != r->reports_applied));
}

static void apply_break(world_rules *r, uint32_t tree, const forest_event *event, bool ours)
{
    const skeleton *s = rules_skeleton(r, tree);
    const wood_cut cut = {.joint = event->joint};
    if (!cutting_is_possible(changes_of(&r->world.changes, tree), s, world_tree(&r->world, tree)->scale, cut))
        return;
    forest_event broken = *event;
    broken.vector = event->detail == BROKEN_BY_WIND ? VEC3_ZERO : event->vector;
    /* A stem goes over the way that it was blown or pushed, where a limb only drops. */
    const bool is_stem = event->joint < s->level_end[0];
    /* A stored break may be from before pieces could wake. */
    if (is_stem && !r->loading)
        pieces_suspect_near_tree(r, tree, event->tick);
    sever(r, tree, cut, broken, is_stem ? event->vector : VEC3_ZERO, ours);
}

bool pieces_can_crush(const world_rules *r, uint32_t tree, const forest_event *crush)
{
    const skeleton *s = rules_skeleton(r, tree);
    const tree_change *change = changes_of(&r->world.changes, tree);
    const wood_cut cut = {crush->detail, .may_be_fallen = true};
    return r->world.changes.piece_count < CHANGES_MAX_PIECES &&
           piece_rests_at(change_piece(change, crush->joint), crush->point_m) &&
           cutting_is_possible(change, s, world_tree(&r->world, tree)->scale, cut) &&
           change_owner(change, s, cut.joint, 0) == crush->joint;
}

/* Clients hear of a break and then a clear, so they need to know no other kind of event. */
static void apply_crush(world_rules *r, uint32_t tree, const forest_event *event)
{
    if (!pieces_can_crush(r, tree, event))
        return;
    const uint32_t limb = wreckage_crush(r->wreck, tree, event->detail, event->tick);
    r->work += EDIT_WORK + BOUNDS_TEST_WORK * (float)rules_skeleton(r, tree)->joint_count;
    tell_of_fallen_cut(r, tree, (wood_cut){.joint = event->detail}, limb, BROKEN_BY_TOUCH, event->tick);
    const tree_piece *shattered = change_piece(changes_of(&r->world.changes, tree), limb);
    tell_of_clear(r, tree, shattered, event->tick);
    rules_scatter_leaves(r, tree, shattered, event->tick);
}

static void apply_rest(world_rules *r, uint32_t tree, forest_event event)
{
    if (!wreckage_lay_to_rest(r->wreck, tree, event.joint, (transform){event.point_m, event.rotation},
                              event.tick))
        return;
    if (event.detail & REST_ON_COLLIDER)
        wreckage_suspect_near(r->wreck, tree, event.joint, VACANCY_KEPT);
    if (event.detail & REST_CRUSHES)
        crush_queue_add(&r->wreck->crushing, piece_id(tree, event.joint), event.tick);
    event.detail &= ~REST_CRUSHES;
    rules_tell(r, tree, event);
    plan_expiry(r, &event);
}

void pieces_apply_event(world_rules *r, uint32_t tree, const forest_event *event, bool ours)
{
    falling_piece *fall = id_map_get(&r->wreck->falling, piece_id(tree, event->joint));
    const transform pose = {event->point_m, event->rotation};
    if (event->kind == EVENT_BREAK) {
        apply_break(r, tree, event, ours);
    } else if (event->kind == EVENT_CLEAR) {
        pieces_clear(r, tree, event->joint, event->tick, event->detail == CLEAR_DROPS);
    } else if ((event->kind == EVENT_IMPACT || event->kind == EVENT_MOVING) && fall &&
               !is_retold(r, fall, event->tick)) {
        fall->heard_tick = event->tick;
        fall->heard_report = r->reports_applied;
        if (event->kind == EVENT_IMPACT)
            rules_tell(r, tree, *event);
        else
            wreckage_move_on(r->wreck, fall, pose);
    } else if (event->kind == EVENT_WAKE &&
               wreckage_wake(r->wreck, tree, event->joint, pose, event->tick, ours)) {
        rules_tell(r, tree, *event);
    } else if (event->kind == EVENT_REST) {
        apply_rest(r, tree, *event);
    } else if (event->kind == EVENT_CRUSH) {
        apply_crush(r, tree, event);
    }
}
