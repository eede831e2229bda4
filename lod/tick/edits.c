/* What an edit does when its tick comes. */
#include <inttypes.h>
#include <string.h>

#include "lod/tick/edits.h"
#include "sim/world/mark.h"

#define FIELD_DURATION_S 3.0f
#define BLAST_DURATION_S 0.4f
#define AUTUMN_DURATION_S 60.0f

/* A felled tree leaves its first segment as a stump if that is no taller than this. */
#define TALLEST_STUMP_M 0.6f

/* A blast strips no leaves below the first speed, and all at the second. */
#define STRIPPING_M_S STORM_LEAST_GUST_M_S
#define STRIPPED_M_S 120.0f

/* An edit that reaches a daemon later than this has its lasting effects, and no others. */
#define STALE_AFTER_S 1.0

enum {
    LEAVES_TORN_FROM_A_TREE = 600,
    MOST_WARNINGS = 20,
};

tree_marks ticker_marks_of(const ticker *t, uint32_t tree)
{
    const placement *place = world_tree(&t->world, tree);
    return (tree_marks){mark_of_place(place), mark_of_model(&t->def.scene->models[place->model])};
}

bool edit_add_mesh(static_meshes *set, const edit *e, error *err)
{
    vec3 *positions_m = memory_copy(e->positions.data, e->positions.size, 1);
    uint32_t *indices = memory_copy(e->indices.data, e->indices.size, 1);
    const bool added = static_meshes_add(set, e->mesh, positions_m, e->positions.size / sizeof(vec3), indices,
                                         e->indices.size / (3 * sizeof(uint32_t)), err);
    free(positions_m);
    free(indices);
    return added;
}

static void leave_unapplied(ticker *t, uint64_t tree_id, const char *cause)
{
    error warning;
    error_set(&warning, "a stored edit of tree %" PRIu64 " is kept but not applied, since %s%s", tree_id,
              cause, ++t->edits_unapplied == MOST_WARNINGS ? "; any more are only counted" : "");
    if (t->def.warn && t->edits_unapplied <= MOST_WARNINGS)
        t->def.warn(t->def.warn_context, warning.text);
}

int64_t ticker_marked_tree(ticker *t, uint64_t id, tree_marks marks)
{
    const int64_t tree = changes_find_tree(&t->world.changes, id);
    const tree_marks now = tree < 0 ? marks : ticker_marks_of(t, (uint32_t)tree);
    if (tree >= 0 && now.place == marks.place && now.model == marks.model)
        return tree;
    leave_unapplied(t, id,
                    tree < 0                   ? "the scene no longer has it"
                    : now.model != marks.model ? "its model has changed"
                                               : "its place has changed");
    return -1;
}

static bool is_stale(const ticker *t, uint64_t tick)
{
    return t->loading || (double)ticker_now(t) - (double)tick > STALE_AFTER_S * t->def.rate_hz;
}

static void tell(ticker *t, uint32_t tree, forest_event event)
{
    const placement *place = world_tree(&t->world, tree);
    event.tree = place->id;
    bulletin_add_event(&t->bulletin, tile_at(place->position_m), event);
}

static void raise_alarm(ticker *t, uint32_t tree)
{
    const placement *place = world_tree(&t->world, tree);
    if (!t->loading)
        LIST_PUSH(t->bulletin.alarms,
                  (alarm_zone){sphere_placed(place, world_model(&t->world, place)->bounds), INFINITY});
}

/* `event` has the cause, and any pose and velocity that the joint broke with. */
static void sever(ticker *t, uint32_t tree, forest_event event, vec3 fell_toward, bool ours)
{
    const placement *place = world_tree(&t->world, tree);
    const skeleton *s = &world_model(&t->world, place)->skeleton;
    const tree_change *change = changes_of(&t->world.changes, tree);
    if (!change_has_joint(change, s, event.joint))
        return;
    /* As of the break and not of now, so that it is the same whenever the edit arrives. */
    const float shed_share =
        piece_shed_share(s, change ? change->shed_share : 0.0f,
                         world_autumn_share(&t->world, (double)event.tick / t->def.rate_hz));
    const debris_launch launch = {{event.point_m, event.rotation}, event.vector, .fell_toward = fell_toward};
    wreckage_sever(t->wreck, tree, event.joint, shed_share, &launch, ours);
    if (event.detail != BROKEN_BY_TOUCH) {
        event.point_m = transform_point((transform){place->position_m, place->rotation},
                                        vec3_scale(s->joints[event.joint].base_m, place->scale));
        event.rotation = place->rotation;
    }
    tell(t, tree, event);
    watch *watched = watchlist_find(&t->watches, tree);
    if (watched)
        watchlist_disturb(&t->watches, watched);
    if (event.detail != BROKEN_BY_WIND)
        raise_alarm(t, tree);
}

static void fell(ticker *t, uint32_t tree, const edit *e, bool ours)
{
    const placement *place = world_tree(&t->world, tree);
    const skeleton *s = &world_model(&t->world, place)->skeleton;
    for (uint32_t root = 0; root < s->level_end[0]; root++) {
        if (s->joints[root].parent >= 0)
            continue;
        uint32_t children = 0, child = root;
        for (uint32_t i = root; i < s->joint_count; i++)
            if (s->joints[i].parent == (int32_t)root && children++ == 0)
                child = i;
        const bool leaves_stump =
            children == 1 && s->joints[child].base_m.y * place->scale <= TALLEST_STUMP_M;
        sever(t, tree,
              (forest_event){.tick = e->tick, .kind = EVENT_BREAK, .joint = leaves_stump ? child : root},
              e->toward, ours);
    }
}

static void clear(ticker *t, uint32_t tree, uint32_t joint, uint64_t tick)
{
    const tree_change *change = changes_of(&t->world.changes, tree);
    for (size_t i = 0; change && i < change->pieces.count; i++) {
        const tree_piece piece = change->pieces.items[i];
        if ((joint == EDIT_NO_JOINT || joint == piece.joint) && wreckage_clear(t->wreck, tree, piece.joint))
            tell(t, tree,
                 (forest_event){.tick = tick,
                                .kind = EVENT_CLEAR,
                                .joint = piece.joint,
                                .point_m = piece.pose.position_m,
                                .rotation = piece.pose.rotation});
    }
}

static void tell_of_place(ticker *t, uint32_t tree, event_kind kind, uint64_t tick)
{
    const placement *place = world_tree(&t->world, tree);
    tell(t, tree,
         (forest_event){
             .tick = tick, .kind = kind, .point_m = place->position_m, .rotation = place->rotation});
    raise_alarm(t, tree);
}

int64_t ticker_model_to_plant(ticker *t, uint64_t id, uint32_t model_mark)
{
    const scene *s = t->def.scene;
    uint32_t model = 0;
    while (model < s->model_count && mark_of_model(&s->models[model]) != model_mark)
        model++;
    if (model < s->model_count && changes_find_tree(&t->world.changes, id) < 0 &&
        t->world.changes.planted.count < CHANGES_MAX_PLANTED)
        return model;
    leave_unapplied(
        t, id, model == s->model_count ? "the scene no longer has its model" : "another tree has its id");
    return -1;
}

uint32_t ticker_plant(ticker *t, placement place)
{
    const scene *s = t->def.scene;
    place.exposure = tree_model_exposure(s->models[place.model].model, &s->wind, place.scale);
    outlook_admit(&t->outlook, &place);
    return changes_plant(&t->world.changes, &place);
}

static void plant_tree(ticker *t, const edit *e)
{
    const scene *s = t->def.scene;
    const int64_t model = ticker_model_to_plant(t, edit_planted_id(e), e->marks.model);
    if (model < 0)
        return;
    const placement place = {edit_planted_id(e),
                             (uint32_t)model,
                             {e->at_m.x, scene_ground_m(s, e->at_m.x, e->at_m.z), e->at_m.z},
                             heading_rotation(isnan(e->heading_deg) ? 0.0f : e->heading_deg),
                             .scale = e->height_m / s->models[model].model->height_m};
    tell_of_place(t, ticker_plant(t, place), EVENT_PLANT, e->tick);
}

static void shed(ticker *t, uint32_t tree, float share, uint64_t tick)
{
    if (!is_stale(t, tick))
        wreckage_tear_leaves(t->wreck, tree, world_shed_share(&t->world, tree), share,
                             LEAVES_TORN_FROM_A_TREE);
    changes_shed(&t->world.changes, tree, share);
}

static void begin_autumn(ticker *t, float share, float duration_s, uint64_t tick)
{
    const double start_s = (double)tick / t->world.weather.rate_hz;
    t->world.autumn = (autumn){world_autumn_share(&t->world, start_s), share, start_s, duration_s};
    t->stripped_share = share;
}

typedef struct field_start {
    ticker *ticker;
    const force_field *field;
    uint64_t tick;
} field_start;

static void feel_field(void *context, uint32_t tree, const placement *place)
{
    const field_start *start = context;
    ticker *t = start->ticker;
    const tree_model *model = world_model(&t->world, place);
    watch *watched = watchlist_find(&t->watches, tree);
    if (watched)
        watchlist_disturb(&t->watches, watched);
    if (start->field->kind != FIELD_BLAST || model->skeleton.air.flutter_rad == 0)
        return;
    const vec3 crown_m = sphere_placed(place, (sphere){.centre_m = model->drag_centre_m}).centre_m;
    const float speed_m_s = vec3_length(force_field_wind_m_s(start->field, start->field->centre_m, crown_m));
    const float share = (speed_m_s - STRIPPING_M_S) / (STRIPPED_M_S - STRIPPING_M_S);
    const tree_change *change = changes_of(&t->world.changes, tree);
    if (share > 0)
        shed(t, tree, mixf(change ? change->shed_share : 0.0f, 1, share), start->tick);
}

static void start_field(ticker *t, const edit *e)
{
    weather *w = &t->world.weather;
    const force_field field = {
        .kind = (force_field_kind)(e->kind - EDIT_GUST),
        .centre_m = e->at_m,
        .velocity_m_s = isnan(e->velocity_m_s.x) ? VEC3_ZERO : e->velocity_m_s,
        .direction = e->kind == EDIT_GUST ? vec3_unit(e->toward, VEC3_UP) : VEC3_ZERO,
        .ground_m = scene_ground_m(t->def.scene, e->at_m.x, e->at_m.z),
        .radius_m = e->radius_m,
        .speed_m_s = e->speed_m_s,
        .duration_s = !isnan(e->duration_s)   ? e->duration_s
                      : e->kind == EDIT_BLAST ? BLAST_DURATION_S
                                              : FIELD_DURATION_S,
        .start_s = (double)(e->tick - 1) / w->rate_hz,
    };
    const bool matters = field.start_s + field.duration_s + WEATHER_HISTORY_S > weather_time_s(w);
    const sphere bounds = world_field_bounds(&field, field.start_s, field.start_s + OUTLOOK_AHEAD_S);
    if (matters) {
        LIST_PUSH(w->fields, field);
        LIST_PUSH(t->bulletin.alarms, (alarm_zone){bounds, INFINITY});
    }
    if (matters || (field.kind == FIELD_BLAST && field.speed_m_s > STRIPPING_M_S))
        changes_visit(&t->world.changes, bounds, 0, feel_field, &(field_start){t, &field, e->tick});
}

/* By a daemon that took the fall over while its own was only slow, or that sent a report twice. */
static bool is_retold(const ticker *t, const falling_piece *fall, uint64_t tick)
{
    return t->shared && (tick < fall->heard_tick ||
                         (tick == fall->heard_tick && fall->heard_report != t->reports_applied));
}

static void apply_record(ticker *t, const report_record *record, bool ours)
{
    const forest_event *event = &record->event;
    if (event->kind == EVENT_STRIP) {
        if (event->amount > t->world.autumn.to_share)
            begin_autumn(t, event->amount, STORM_STRIPPING_S, event->tick);
        return;
    }
    const int64_t found = ticker_marked_tree(t, event->tree, record->marks);
    const uint32_t tree = (uint32_t)found;
    if (found < 0)
        return;
    falling_piece *fall = id_map_get(&t->wreck->falling, piece_id(tree, event->joint));
    if (event->kind == EVENT_BREAK) {
        forest_event broken = *event;
        broken.vector = event->detail == BROKEN_BY_WIND ? VEC3_ZERO : event->vector;
        /* A stem goes over downwind, where a limb only drops. */
        const skeleton *s = &world_model(&t->world, world_tree(&t->world, tree))->skeleton;
        const bool is_stem = event->detail == BROKEN_BY_WIND && event->joint < s->level_end[0];
        sever(t, tree, broken, is_stem ? event->vector : VEC3_ZERO, ours);
    } else if (event->kind == EVENT_CLEAR) {
        clear(t, tree, event->joint, event->tick);
    } else if (event->kind == EVENT_IMPACT && fall && !is_retold(t, fall, event->tick)) {
        fall->heard_tick = event->tick;
        fall->heard_report = t->reports_applied;
        tell(t, tree, *event);
    } else if (event->kind == EVENT_REST &&
               wreckage_lay_to_rest(t->wreck, tree, event->joint,
                                    (transform){event->point_m, event->rotation})) {
        tell(t, tree, *event);
        ticker_plan_expiry(t, tree, event->joint, event->tick);
    }
}

static void apply_to_tree(ticker *t, uint32_t tree, const edit *e, bool ours)
{
    const tree_change *change = changes_of(&t->world.changes, tree);
    if (change && change->removed)
        return;
    if (e->kind == EDIT_IMPULSE && !is_stale(t, e->tick) && !change_has_felled(change)) {
        touches_add_blow(t, tree, (touch_blow){e->joint, e->at_m, e->impulse_n_s});
    } else if (e->kind == EDIT_SEVER) {
        sever(t, tree, (forest_event){.tick = e->tick, .kind = EVENT_BREAK, .joint = e->joint}, VEC3_ZERO,
              ours);
    } else if (e->kind == EDIT_FELL) {
        fell(t, tree, e, ours);
    } else if (e->kind == EDIT_SHED) {
        shed(t, tree, e->share, e->tick);
    } else if (e->kind == EDIT_CLEAR) {
        clear(t, tree, e->joint, e->tick);
    } else if (e->kind == EDIT_REMOVE) {
        clear(t, tree, EDIT_NO_JOINT, e->tick);
        changes_remove(&t->world.changes, tree);
        tell_of_place(t, tree, EVENT_REMOVE, e->tick);
    }
}

static void change_mesh(ticker *t, const edit *e)
{
    if (e->kind == EDIT_ADD_MESH ? !edit_add_mesh(t->wreck->meshes, e, &(error){0})
                                 : !static_meshes_remove(t->wreck->meshes, e->mesh))
        return;
    size_t kept = 0;
    for (size_t i = 0; i < t->mesh_edits.count; i++)
        if (t->mesh_edits.items[i].mesh == e->mesh)
            edit_free_copy(&t->mesh_edits.items[i]);
        else
            t->mesh_edits.items[kept++] = t->mesh_edits.items[i];
    t->mesh_edits.count = kept;
    if (e->kind == EDIT_ADD_MESH || e->mesh < t->def.scene->obstacle_count)
        LIST_PUSH(t->mesh_edits, edit_copy(e));
}

void ticker_change_wind(ticker *t, const edit *e, uint64_t settled_tick)
{
    const weather *w = &t->world.weather;
    ticker_edit_wind(t, e->tick, (wind_edit){e->speed_m_s, e->direction_deg});
    if (t->loading || e->tick < w->tick)
        wind_forget_before(w->wind,
                           fmin((double)settled_tick / w->rate_hz, weather_time_s(w) - WEATHER_HISTORY_S));
}

void ticker_apply_edit(ticker *t, const edit *e, bool ours)
{
    if (edit_names_tree(e)) {
        const int64_t tree = ticker_marked_tree(t, e->tree, e->marks);
        if (tree >= 0)
            apply_to_tree(t, (uint32_t)tree, e, ours);
    } else if (edit_is_field(e->kind)) {
        start_field(t, e);
    } else if (e->kind == EDIT_PLANT) {
        plant_tree(t, e);
    } else if (e->kind == EDIT_AUTUMN) {
        begin_autumn(t, e->share, isnan(e->duration_s) ? AUTUMN_DURATION_S : e->duration_s, e->tick);
    } else if (e->kind == EDIT_ADD_MESH || e->kind == EDIT_REMOVE_MESH) {
        change_mesh(t, e);
    } else if (e->kind == EDIT_WIND) {
        ticker_change_wind(t, e, e->tick);
    }
    t->reports_applied += e->kind == EDIT_REPORT;
    for (size_t at = 0; at < e->records.size; at += sizeof(report_record)) {
        report_record record;
        memcpy(&record, e->records.data + at, sizeof record);
        apply_record(t, &record, ours);
    }
}
