#include "sim/rules/reports.h"

#include <string.h>

#include "sim/geometry/cut_capsule.h"
#include "sim/rules/piece_edits.h"

/* A storm takes this share of the broadleaves' leaves in a second for each m/s by which its gusts pass the
 * least. */
#define STRIPPING_PER_M 2e-4f

enum {
    MOST_EXPIRIES_A_TICK = 1024
};

static report_record record_of(const world_rules *r, uint32_t tree, forest_event event)
{
    event.tick = rules_now(r);
    event.tree = world_tree(&r->world, tree)->id;
    return (report_record){event, rules_fingerprints_of(r, tree)};
}

void rules_report(world_rules *r, uint32_t tree, forest_event event)
{
    LIST_PUSH(r->found, record_of(r, tree, event));
}

/* For what every daemon with this log finds, and only one need tell. */
static void report_in_turn(world_rules *r, report_record record)
{
    if (r->log.is_shared)
        LIST_PUSH(r->deferred, record);
    else
        LIST_PUSH(r->found, record);
}

bool rules_take_report(world_rules *r, edit *out)
{
    *out = edit_blank(EDIT_REPORT);
    out->records = (bytes){(const uint8_t *)r->found.items, r->found.count * sizeof(report_record)};
    r->found.count = 0;
    return out->records.size > 0;
}

/* An accepted cut must find its wood. It wakes the piece, which is tried again when it rests. */
static bool is_due_to_be_cut(const world_rules *r, uint32_t tree, uint32_t limb)
{
    const skeleton *s = rules_skeleton(r, tree);
    const edit of_tree = {.kind = EDIT_SEVER, .tree = world_tree(&r->world, tree)->id};
    const waiting_changes waiting = edit_queue_changes(&r->queue, edit_subject(&of_tree));
    LIST_EACH(const waiting_change, change, waiting)
        if (change->kind == EDIT_SEVER && change->joint < s->joint_count &&
            joint_grows_from(s, change->joint, limb))
            return true;
    return false;
}

static void report_piece(world_rules *r, const piece_report *news)
{
    static const event_kind kinds[] = {
        [PIECE_STRUCK] = EVENT_IMPACT, [PIECE_RESTED] = EVENT_REST,    [PIECE_MOVES_ON] = EVENT_MOVING,
        [PIECE_IS_LOOSE] = EVENT_WAKE, [PIECE_IS_SHOVED] = EVENT_WAKE, [PIECE_IS_CRUSHED] = EVENT_CRUSH};
    const debris_impact *impact = &news->impact;
    forest_event event = {.kind = kinds[news->news],
                          .joint = news->joint,
                          .point_m = news->pose.position_m,
                          .rotation = news->pose.rotation};
    if (news->news == PIECE_RESTED) {
        event.detail = (news->was_stepped ? REST_CRUSHES : 0) | (news->is_on_collider ? REST_ON_COLLIDER : 0);
    } else if (news->news == PIECE_IS_CRUSHED) {
        event.detail = news->crushed_joint;
    } else if (news->news == PIECE_STRUCK) {
        event = (forest_event){.other = impact->struck_id,
                               .kind = EVENT_IMPACT,
                               .joint = news->joint,
                               .detail = impact->struck,
                               impact->point_m,
                               QUAT_IDENTITY,
                               impact->impulse_n_s,
                               impact->speed_m_s};
        if (impact->struck == STRUCK_DEBRIS)
            event.other = world_tree(&r->world, piece_id_tree(impact->struck_id))->id;
        if (impact->struck == STRUCK_COLLIDER) {
            const collider_place at = r->colliders.places.items[impact->struck_id];
            event.other = at.owner->colliders.items[at.index].id;
            event.other_viewer = at.owner->client;
        }
    }
    if ((event.kind == EVENT_WAKE && r->log.cut_off) || (event.kind == EVENT_MOVING && !r->log.is_shared) ||
        (event.kind == EVENT_CRUSH && is_due_to_be_cut(r, news->tree, event.detail)))
        return;
    if (news->ours || news->news == PIECE_IS_SHOVED)
        rules_report(r, news->tree, event);
    else
        report_in_turn(r, record_of(r, news->tree, event));
}

static void blow_storm(world_rules *r)
{
    const weather *w = &r->world.weather;
    size_t count;
    const storm_break *breaks = storm_step(r->storm, &r->def.parallel, &count, &r->work);
    for (size_t i = 0; i < count && r->world.changes.piece_count + r->found.count < CHANGES_MAX_PIECES; i++) {
        const forest_event event = {.kind = EVENT_BREAK,
                                    .joint = breaks[i].joint,
                                    .detail = BROKEN_BY_WIND,
                                    .vector = breaks[i].wind_m_s};
        report_in_turn(r, record_of(r, breaks[i].tree, event));
    }

    const float gust_m_s = wind_speed_at(w->wind, weather_time_s(w)) * (1 + w->settings.turbulence);
    if (gust_m_s <= STORM_LEAST_GUST_M_S || r->stripped_share >= 1 ||
        w->tick % (uint64_t)(STORM_STRIPPING_S * w->rate_hz))
        return;
    r->stripped_share =
        minf(r->stripped_share + STRIPPING_PER_M * STORM_STRIPPING_S * (gust_m_s - STORM_LEAST_GUST_M_S), 1);
    report_in_turn(
        r, (report_record){.event = {.tick = w->tick, .kind = EVENT_STRIP, .amount = r->stripped_share}});
}

static bool is_resting(const world_rules *r, uint64_t tree_id, uint32_t joint)
{
    const tree_piece *piece = rules_find_piece(r, tree_id, joint);
    return piece && piece->state == PIECE_RESTING;
}

static void expire_pieces(world_rules *r)
{
    for (int i = 0; i < MOST_EXPIRIES_A_TICK && r->first_expiry < r->expiries.count; i++, r->first_expiry++) {
        const expiry *next = &r->expiries.items[r->first_expiry];
        if (next->tick > rules_now(r))
            break;
        if (is_resting(r, next->tree_id, next->joint))
            report_in_turn(
                r,
                record_of(r, (uint32_t)changes_find_tree(&r->world.changes, next->tree_id),
                          (forest_event){.kind = EVENT_CLEAR, .joint = next->joint, .detail = CLEAR_DROPS}));
    }
    if (r->first_expiry > r->expiries.count / 2) {
        r->expiries.count -= r->first_expiry;
        memmove(r->expiries.items, r->expiries.items + r->first_expiry, r->expiries.count * sizeof(expiry));
        r->first_expiry = 0;
    }
}

typedef enum verdict {
    VERDICT_WAIT,
    VERDICT_REPORT,
    VERDICT_DROP, /* the log has it from another daemon */
} verdict;

static verdict after_waiting(const world_rules *r, uint64_t since_tick, double wait_s)
{
    const double waited_s = ((double)rules_now(r) - (double)since_tick) / r->def.rate_hz;
    return !r->log.cut_off && waited_s >= wait_s + r->log.patience_s ? VERDICT_REPORT : VERDICT_WAIT;
}

/* All that a fall did is told at once, from the last impact that its own daemon told of. */
static verdict judge_fall(const world_rules *r, const forest_event *event, uint32_t tree)
{
    const falling_piece *piece = id_map_get(&r->wreck->falling, piece_id(tree, event->joint));
    if (!piece || (event->kind == EVENT_IMPACT && event->tick <= piece->heard_tick) ||
        (event->kind == EVENT_REST && event->tick != piece->landed_tick))
        return VERDICT_DROP;
    const uint64_t since_tick =
        piece->heard_tick > piece->landed_tick ? piece->heard_tick : piece->landed_tick;
    return piece->landed_tick ? after_waiting(r, since_tick, REPORTS_TAKE_OVER_S) : VERDICT_WAIT;
}

static verdict judge(const world_rules *r, const forest_event *event)
{
    if (event->kind == EVENT_STRIP)
        return event->amount > r->world.autumn.to_share ? after_waiting(r, event->tick, 0) : VERDICT_DROP;
    const int64_t found = changes_find_tree(&r->world.changes, event->tree);
    const uint32_t tree = (uint32_t)found;
    if (found < 0)
        return VERDICT_DROP;
    if (event->kind == EVENT_IMPACT || event->kind == EVENT_REST)
        return judge_fall(r, event, tree);
    if (event->kind == EVENT_CRUSH)
        return pieces_can_crush(r, tree, event) ? after_waiting(r, event->tick, 0) : VERDICT_DROP;
    if (event->kind == EVENT_WAKE &&
        !piece_rests_at(rules_find_piece(r, event->tree, event->joint), event->point_m))
        return VERDICT_DROP;
    const bool is_news = event->kind == EVENT_BREAK ? change_has_joint(changes_of(&r->world.changes, tree),
                                                                       rules_skeleton(r, tree), event->joint)
                                                    : is_resting(r, event->tree, event->joint);
    return is_news ? after_waiting(r, event->tick, 0) : VERDICT_DROP;
}

static void review_deferred(world_rules *r)
{
    size_t kept = 0;
    LIST_EACH(const report_record, record, r->deferred) {
        const verdict outcome = judge(r, &record->event);
        if (outcome == VERDICT_REPORT)
            LIST_PUSH(r->found, *record);
        else if (outcome == VERDICT_WAIT)
            r->deferred.items[kept++] = *record;
    }
    r->deferred.count = kept;
}

void reports_step(world_rules *r)
{
    colliders_feel_debris(&r->colliders, &r->wreck->news);
    LIST_EACH(const piece_report, news, r->wreck->reports)
        report_piece(r, news);
    if (r->storm && !r->log.cut_off)
        blow_storm(r);
    expire_pieces(r);
    review_deferred(r);
}
