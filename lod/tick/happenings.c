/* What the forest does of itself: wood falls and expires, the wind breaks it, and leaves drop. None of it
 * changes the world until it has been reported to the log and has come back. */
#include "lod/tick/state.h"

/* A storm takes this share of the broadleaves' leaves in a second for each m/s by which its gusts pass the
 * least. */
#define STRIPPING_PER_M 2e-4f

/* Autumn's leaves are only for show, so they are set loose only near cameras, and only some of them. */
#define AUTUMN_RADIUS_M 30.0f
#define AUTUMN_EVERY_S 0.5

enum {
    AUTUMN_LEAVES_AT_ONCE = 6,
    MOST_EXPIRIES_A_TICK = 1024,
};

static report_record record_of(const ticker *t, uint32_t tree, forest_event event)
{
    event.tick = ticker_now(t);
    event.tree = world_tree(&t->world, tree)->id;
    return (report_record){event, ticker_marks_of(t, tree)};
}

void ticker_report(ticker *t, uint32_t tree, forest_event event)
{
    LIST_PUSH(t->found, record_of(t, tree, event));
}

/* For what every daemon with this log finds, and only one need tell. */
static void report_in_turn(ticker *t, uint32_t tree, report_record record)
{
    if (t->shared)
        LIST_PUSH(t->deferred, (deferred_report){record, tree});
    else
        LIST_PUSH(t->found, record);
}

bool ticker_take_report(ticker *t, edit *out)
{
    *out = edit_blank(EDIT_REPORT);
    out->records = (bytes){(const uint8_t *)t->found.items, t->found.count * sizeof(report_record)};
    t->found.count = 0;
    return out->records.size > 0;
}

static void report_piece(ticker *t, const piece_report *news)
{
    const debris_impact *impact = &news->impact;
    forest_event event = {.kind = EVENT_REST,
                          .joint = news->joint,
                          .point_m = news->pose.position_m,
                          .rotation = news->pose.rotation};
    if (!news->rested) {
        event = (forest_event){.other = impact->struck_id,
                               .kind = EVENT_IMPACT,
                               .joint = news->joint,
                               .detail = impact->struck,
                               impact->point_m,
                               QUAT_IDENTITY,
                               impact->impulse_n_s,
                               impact->speed_m_s};
        if (impact->struck == STRUCK_DEBRIS)
            event.other = world_tree(&t->world, (uint32_t)(impact->struck_id / SKELETON_MAX_JOINTS))->id;
        if (impact->struck == STRUCK_COLLIDER) {
            touches_name_collider(t, impact->struck_id, &event);
            touches_push_collider(t, impact->struck_id, impact->point_m, vec3_scale(impact->impulse_n_s, -1));
        }
    }
    if (news->ours)
        ticker_report(t, news->tree, event);
    else
        report_in_turn(t, news->tree, record_of(t, news->tree, event));
}

static void blow_storm(ticker *t)
{
    const weather *w = &t->world.weather;
    size_t count;
    const storm_break *breaks = storm_step(t->storm, &t->def.parallel, &count);
    for (size_t i = 0; i < count && t->world.changes.piece_count + t->found.count < CHANGES_MAX_PIECES; i++) {
        const forest_event event = {.kind = EVENT_BREAK,
                                    .joint = breaks[i].joint,
                                    .detail = BROKEN_BY_WIND,
                                    .vector = breaks[i].wind_m_s};
        report_in_turn(t, breaks[i].tree, record_of(t, breaks[i].tree, event));
    }

    const float gust_m_s = wind_speed_at(w->wind, weather_time_s(w)) * (1 + w->settings.turbulence);
    if (gust_m_s <= STORM_LEAST_GUST_M_S || t->stripped_share >= 1 ||
        w->tick % (uint64_t)(STORM_STRIPPING_S * w->rate_hz))
        return;
    t->stripped_share =
        minf(t->stripped_share + STRIPPING_PER_M * STORM_STRIPPING_S * (gust_m_s - STORM_LEAST_GUST_M_S), 1);
    report_in_turn(
        t, 0, (report_record){.event = {.tick = w->tick, .kind = EVENT_STRIP, .amount = t->stripped_share}});
}

void ticker_plan_expiry(ticker *t, uint32_t tree, uint32_t joint, uint64_t rested_tick)
{
    const float expire_s = t->def.scene->damage.expire_s;
    if (expire_s > 0)
        LIST_PUSH(t->expiries,
                  (expiry){rested_tick + (uint64_t)(expire_s * t->world.weather.rate_hz), tree, joint});
}

static void expire_pieces(ticker *t)
{
    for (int i = 0; i < MOST_EXPIRIES_A_TICK && t->first_expiry < t->expiries.count; i++, t->first_expiry++) {
        const expiry *next = &t->expiries.items[t->first_expiry];
        if (next->tick > ticker_now(t))
            return;
        if (change_piece(changes_of(&t->world.changes, next->tree), next->joint)->state == PIECE_RESTING)
            report_in_turn(
                t, next->tree,
                record_of(t, next->tree, (forest_event){.kind = EVENT_CLEAR, .joint = next->joint}));
    }
    if (t->first_expiry == t->expiries.count)
        t->first_expiry = t->expiries.count = 0;
}

typedef struct leaf_fall {
    ticker *ticker;

    uint64_t every_ticks;
    float from_share, to_share;
} leaf_fall;

static void drop_leaves(void *context, uint32_t tree, const placement *place)
{
    const leaf_fall *fall = context;
    ticker *t = fall->ticker;
    const tree_change *change = changes_of(&t->world.changes, tree);
    if (world_model(&t->world, place)->skeleton.air.flutter_rad > 0 &&
        (!change || change->shed_share < fall->to_share))
        wreckage_tear_leaves(t->wreck, tree, fall->from_share, fall->to_share, AUTUMN_LEAVES_AT_ONCE);
}

/* Whether an earlier viewer's leaves fall around this one too. */
static bool shares_leaves(const ticker *t, size_t place)
{
    const vec3 eye_m = t->viewers.items[place]->latest_camera.eye_m;
    for (size_t i = 0; i < place; i++)
        if (t->viewers.items[i]->interest.has_camera &&
            vec3_distance(t->viewers.items[i]->latest_camera.eye_m, eye_m) < AUTUMN_RADIUS_M)
            return true;
    return false;
}

static void drop_autumn_leaves(ticker *t)
{
    const weather *w = &t->world.weather;
    leaf_fall fall = {t, .every_ticks = (uint64_t)ceil(AUTUMN_EVERY_S * w->rate_hz),
                      .from_share = world_autumn_share(&t->world, weather_time_s(w) - AUTUMN_EVERY_S),
                      .to_share = world_autumn_share(&t->world, weather_time_s(w))};
    for (size_t i = w->tick % fall.every_ticks; i < t->viewers.count && fall.to_share > fall.from_share;
         i += fall.every_ticks)
        if (t->viewers.items[i]->interest.has_camera && !shares_leaves(t, i))
            changes_visit(&t->world.changes,
                          (sphere){t->viewers.items[i]->latest_camera.eye_m, AUTUMN_RADIUS_M}, -1,
                          drop_leaves, &fall);
}

void ticker_step_wreckage(ticker *t)
{
    const weather *w = &t->world.weather;
    size_t collider_count;
    const solid *colliders = touches_move_colliders(t, &collider_count);
    drop_autumn_leaves(t);
    wreckage_step(t->wreck, colliders, collider_count, &t->def.parallel);
    for (size_t i = 0; i < t->wreck->reports.count; i++)
        report_piece(t, &t->wreck->reports.items[i]);
    if (t->storm && !t->sharing.cut_off)
        blow_storm(t);
    expire_pieces(t);
    ticker_review_deferred(t);
    for (const force_field *f = w->fields.items; f && f < w->fields.items + w->fields.count; f++)
        LIST_PUSH(t->bulletin.stirs, world_field_bounds(f, weather_time_s(w) - t->outlook.memory_s,
                                                        weather_time_s(w) + OUTLOOK_AHEAD_S));
}
