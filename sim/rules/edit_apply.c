#include "sim/rules/edit_apply.h"

#include <string.h>

#include "sim/rules/edit_conflict.h"
#include "sim/rules/edit_limits.h"
#include "sim/rules/field_edits.h"
#include "sim/rules/piece_edits.h"
#include "sim/rules/restore.h"
#include "sim/rules/spring.h"
#include "sim/scene/shelter.h"

#define AUTUMN_DURATION_S 60.0f

/* A blast strips no leaves below the first speed, and all at the second. */
#define STRIPPING_M_S STORM_LEAST_GUST_M_S
#define STRIPPED_M_S 120.0f

/* An edit that reaches a daemon later than this has its lasting effects, and no others. */
#define STALE_AFTER_S 1.0

enum {
    LEAVES_TORN_FROM_A_TREE = 600,
    TREES_TORN_BY_A_BLAST = WRECKAGE_MAX_LEAVES / LEAVES_TORN_FROM_A_TREE,
};

static bool is_stale(const world_rules *r, uint64_t tick)
{
    return r->loading || (double)rules_now(r) - (double)tick > STALE_AFTER_S * r->def.rate_hz;
}

void rules_tell(world_rules *r, uint32_t tree, forest_event event)
{
    const placement *place = world_tree(&r->world, tree);
    event.tree = place->id;
    event_log_add(&r->events, tile_at(place->position_m), event);
}

void rules_note_place(world_rules *r, uint32_t tree)
{
    const placement *place = world_tree(&r->world, tree);
    LIST_PUSH(r->effects.places, sphere_placed(place, world_model(&r->world, place)->bounds));
}

void rules_tell_of_place(world_rules *r, uint32_t tree, event_kind kind, uint64_t tick)
{
    const placement *place = world_tree(&r->world, tree);
    rules_tell(r, tree,
               (forest_event){
                   .tick = tick, .kind = kind, .point_m = place->position_m, .rotation = place->rotation});
    rules_note_place(r, tree);
}

uint32_t rules_plant(world_rules *r, placement place)
{
    const scene *s = r->def.scene;
    place.exposure = shelter_exposure(s, &place);
    const uint32_t tree = changes_plant(&r->world.changes, &place);
    LIST_PUSH(r->effects.planted, tree);
    return tree;
}

void rules_remove(world_rules *r, uint32_t tree)
{
    changes_remove(&r->world.changes, tree);
    LIST_PUSH(r->effects.removed, tree);
}

void rules_take_away(world_rules *r, uint32_t tree, const edit *e)
{
    pieces_clear(r, tree, EDIT_NO_JOINT, e->tick, edit_drops_pieces(e));
    if (edit_drops_pieces(e))
        pieces_suspect_near_tree(r, tree, e->tick);
    rules_remove(r, tree);
    rules_tell_of_place(r, tree, EVENT_REMOVE, e->tick);
}

void rules_shed(world_rules *r, uint32_t tree, float share, bool shows_leaves)
{
    if (shows_leaves)
        wreckage_tear_leaves(r->wreck, tree, world_shed_share(&r->world, tree), share,
                             LEAVES_TORN_FROM_A_TREE);
    changes_shed(&r->world.changes, tree, share);
    LIST_PUSH(r->effects.disturbed, tree);
}

void rules_scatter_leaves(world_rules *r, uint32_t tree, const tree_piece *piece, uint64_t tick)
{
    if (is_stale(r, tick))
        return;
    wreckage_scatter_leaves(r->wreck, tree, piece, LEAVES_TORN_FROM_A_TREE);
    r->work += 3 * BOUNDS_TEST_WORK * LEAVES_TORN_FROM_A_TREE;
}

static void begin_autumn(world_rules *r, float share, float duration_s, uint64_t tick)
{
    const double start_s = (double)tick / r->world.weather.rate_hz;
    r->world.autumn = (autumn){world_autumn_share(&r->world, start_s), share, start_s, duration_s};
    r->stripped_share = share;
}

static void change_season(world_rules *r, const edit *e)
{
    const float duration_s = isnan(e->duration_s) ? AUTUMN_DURATION_S : e->duration_s;
    begin_autumn(r, e->share, duration_s, e->tick);
    /* An edit with no author was stored by format 1, and must leave the trees as it did then. */
    if (e->share <= r->world.autumn.from_share && e->author.client)
        spring_begin(r, e->share, duration_s, e->tick);
    else
        r->spring = (spring){0};
}

typedef struct field_start {
    world_rules *rules;
    const force_field *field;
    size_t stripped, tear_every; /* leaves are set loose from one in so many trees, or from none for 0 */
} field_start;

static void feel_field(void *context, uint32_t tree, const placement *place)
{
    field_start *start = context;
    world_rules *r = start->rules;
    const tree_model *model = world_model(&r->world, place);
    if (!r->loading)
        LIST_PUSH(r->effects.disturbed, tree);
    r->work += FIELD_WORK_A_TREE;
    if (start->field->kind != FIELD_BLAST || model->skeleton.air.flutter_rad == 0)
        return;
    const vec3 crown_m = placement_point(place, model->drag_centre_m);
    const float speed_m_s = vec3_length(force_field_wind_m_s(start->field, start->field->centre_m, crown_m));
    const float share = (speed_m_s - STRIPPING_M_S) / (STRIPPED_M_S - STRIPPING_M_S);
    const tree_change *change = changes_of(&r->world.changes, tree);
    if (share > 0)
        rules_shed(r, tree, mixf(change ? change->shed_share : 0.0f, 1, share),
                   start->tear_every && start->stripped++ % start->tear_every == 0);
}

static void count_tree(void *context, uint32_t tree, const placement *place)
{
    (void)tree, (void)place;
    ++*(size_t *)context;
}

static void start_field(world_rules *r, const edit *e)
{
    weather *w = &r->world.weather;
    const force_field field = edit_field(r, e);
    const bool matters = field.start_s + field.duration_s + WEATHER_HISTORY_S > weather_time_s(w);
    const bool strips = field.kind == FIELD_BLAST && field.speed_m_s > STRIPPING_M_S;
    const sphere bounds = world_field_first_bounds(&field);
    field_edits_add(r, e, &field);
    if (matters) {
        weather_add_field(w, &field);
        LIST_PUSH(r->effects.fields, field);
        edit_count_field(r, e->author.client, &field);
        LIST_PUSH(r->effects.places, bounds);
    }
    field_start start = {r, .field = &field};
    if (strips && !is_stale(r, e->tick)) {
        const sphere stripping = {field.centre_m, field.radius_m * (1 - STRIPPING_M_S / field.speed_m_s)};
        changes_visit(&r->world.changes, stripping, 0, count_tree, &start.tear_every);
        start.tear_every = 1 + start.tear_every / TREES_TORN_BY_A_BLAST;
    }
    if (matters || strips)
        changes_visit(&r->world.changes, bounds, 0, feel_field, &start);
}

static void apply_record(world_rules *r, const report_record *record, bool ours)
{
    const forest_event *event = &record->event;
    if (event->kind == EVENT_STRIP) {
        if (event->amount > r->world.autumn.to_share)
            begin_autumn(r, event->amount, STORM_STRIPPING_S, event->tick);
        return;
    }
    const int64_t found = changes_find_tree(&r->world.changes, event->tree);
    const uint32_t tree = (uint32_t)found;
    if (found >= 0 && fingerprints_are_equal(rules_fingerprints_of(r, tree), record->fingerprints))
        pieces_apply_event(r, tree, event, ours);
}

static void apply_to_tree(world_rules *r, uint32_t tree, const edit *e, bool ours)
{
    if (e->kind == EDIT_IMPULSE && !is_stale(r, e->tick)) {
        LIST_PUSH(r->blows,
                  (tree_blow){world_tree(&r->world, tree)->id, {e->joint, e->at_m, e->impulse_n_s}});
    } else if (e->kind == EDIT_SEVER || e->kind == EDIT_FELL) {
        pieces_apply_cut(r, tree, e, ours);
    } else if (e->kind == EDIT_SHED) {
        rules_shed(r, tree, e->share, !is_stale(r, e->tick));
    } else if (e->kind == EDIT_CLEAR) {
        pieces_clear(r, tree, e->joint, e->tick, edit_drops_pieces(e));
    } else if (e->kind == EDIT_REMOVE) {
        rules_take_away(r, tree, e);
    }
}

static void change_mesh(world_rules *r, const edit *e)
{
    if (static_meshes_has(r->wreck->meshes, e->mesh) && edit_drops_pieces(e))
        LIST_PUSH(r->wreck->support.vacancies,
                  (vacancy){static_meshes_bounds(r->wreck->meshes, e->mesh), e->tick});
    if (e->kind == EDIT_ADD_MESH) {
        /* A waiting edit's bulk is a copy, and so is aligned. */
        static_meshes_add(r->wreck->meshes, e->mesh, (const vec3 *)e->positions_m.data,
                          e->positions_m.size / sizeof(vec3), (const uint32_t *)e->indices.data,
                          edit_triangle_count(e), &(error){0});
    } else {
        static_meshes_remove(r->wreck->meshes, e->mesh);
    }
    edit *last = id_map_remove(&r->mesh_edits, e->mesh);
    if (last)
        edit_free_copy(last);
    memory_free(last);
    if (e->kind == EDIT_ADD_MESH || e->mesh < r->def.scene->obstacle_count) {
        last = id_map_get_or_new(&r->mesh_edits, e->mesh, sizeof *last);
        *last = edit_copy(e);
        last->author = (edit_author){0};
    }
}

static void change_wind(world_rules *r, const waiting_edit *change)
{
    const weather *w = &r->world.weather;
    const edit *e = &change->edit;
    wind_change(w->wind, (double)e->tick / w->rate_hz, e->speed_m_s, e->direction_deg, e->turbulence,
                e->duration_s);
    /* No change that is yet to come begins before this one was due. */
    if (r->loading || e->tick < w->tick)
        wind_forget_before(
            w->wind, fmin((double)change->due_tick / w->rate_hz, weather_time_s(w) - WEATHER_HISTORY_S));
}

void edit_apply(world_rules *r, const waiting_edit *w)
{
    const edit *e = &w->edit;
    r->work += EDIT_WORK + MESH_WORK_A_TRIANGLE * (float)edit_triangle_count(e);
    if (e->kind == EDIT_RESTORE) {
        restore_apply(r, e);
    } else if (edit_names_tree(e)) {
        apply_to_tree(r, (uint32_t)changes_find_tree(&r->world.changes, e->tree), e, w->ours);
    } else if (edit_is_field(e->kind)) {
        start_field(r, e);
    } else if (e->kind == EDIT_PLANT) {
        rules_tell_of_place(r, rules_plant(r, edit_placement(r, e)), EVENT_PLANT, e->tick);
    } else if (e->kind == EDIT_AUTUMN) {
        change_season(r, e);
    } else if (e->kind == EDIT_CANCEL) {
        field_edits_stop(r, e);
    } else if (edit_is_of_mesh(e->kind)) {
        change_mesh(r, e);
    } else if (e->kind == EDIT_WIND) {
        change_wind(r, w);
    }
    r->reports_applied += e->kind == EDIT_REPORT;
    for (size_t at = 0; at < e->records.size; at += sizeof(report_record)) {
        report_record record;
        memcpy(&record, e->records.data + at, sizeof record);
        apply_record(r, &record, w->ours);
    }
}
