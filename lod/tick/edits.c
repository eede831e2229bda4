/* Edits: whether one makes sense, and what it does when its tick comes. */
#include <inttypes.h>
#include <string.h>

#include "lod/tick/state.h"
#include "sim/world/mark.h"

#define FIELD_DURATION_S 3.0f
#define BLAST_DURATION_S 0.4f
#define LONGEST_FIELD_S 600.0f
#define AUTUMN_DURATION_S 60.0f

/* A felled tree leaves its first segment as a stump if that is no taller than this. */
#define TALLEST_STUMP_M 0.6f

/* A blast strips no leaves below the first speed, and all at the second. */
#define STRIPPING_M_S STORM_LEAST_GUST_M_S
#define STRIPPED_M_S 120.0f

/* An edit that reaches a daemon later than this has its lasting effects, and no others. */
#define STALE_AFTER_S 1.0

#define SMALLEST_SCALE 0.1f
#define LARGEST_SCALE 4.0f

enum {
    MOST_FIELDS = 256, /* blowing, or within the weather's history */
    MOST_WAITING_EDITS = 65536,
    LEAVES_TORN_FROM_A_TREE = 600,
    MOST_WARNINGS = 20,
};

tree_marks ticker_marks_of(const ticker *t, uint32_t tree)
{
    const placement *place = world_tree(&t->world, tree);
    return (tree_marks){mark_of_place(place), mark_of_model(&t->def.scene->models[place->model])};
}

static bool is_field(edit_kind kind)
{
    return kind >= EDIT_GUST && kind <= EDIT_ATTRACTOR;
}

static bool names_tree(const edit *e)
{
    return e->tree != EDIT_NO_ID && e->kind != EDIT_PLANT;
}

static bool check_tree(const ticker *t, edit *e, error *err)
{
    const int64_t tree = changes_find_tree(&t->world.changes, e->tree);
    const tree_change *change = tree < 0 ? NULL : changes_of(&t->world.changes, (uint32_t)tree);
    if (tree < 0 || (change && change->removed))
        return error_set(err, "there is no tree %" PRIu64 "%s; use an id from a tile or a ray", e->tree,
                         change ? " any more" : "");
    const tree_model *model = world_model(&t->world, world_tree(&t->world, (uint32_t)tree));
    const skeleton *s = &model->skeleton;
    if (!solver_of(model)->sever && (e->kind == EDIT_SEVER || e->kind == EDIT_FELL || e->kind == EDIT_SHED))
        return error_set(err,
                         "%" PRIu64 " is a plant with no wood to break or leaves to shed; remove it instead",
                         e->tree);
    e->marks = ticker_marks_of(t, (uint32_t)tree);
    if (e->joint != EDIT_NO_JOINT && e->joint >= s->joint_count)
        return error_set(err, "tree %" PRIu64 " has no joint %u; its last is %u", e->tree, e->joint,
                         s->joint_count - 1);
    if (e->kind == EDIT_CLEAR)
        return (e->joint == EDIT_NO_JOINT ? change && change->pieces.count
                                          : change_piece(change, e->joint) != NULL) ||
               error_set(err,
                         "nothing has been severed there from tree %" PRIu64 "; name the joint of a piece",
                         e->tree);
    if (e->kind != EDIT_REMOVE && change_has_felled(change))
        return error_set(err, "tree %" PRIu64 " has been felled already", e->tree);
    if (e->joint != EDIT_NO_JOINT && !change_has_joint(change, s, e->joint))
        return error_set(err, "joint %u of tree %" PRIu64 " has been severed already", e->joint, e->tree);
    return (e->kind != EDIT_SEVER && e->kind != EDIT_FELL) ||
           t->world.changes.piece_count < CHANGES_MAX_PIECES ||
           error_set(err, "a world holds at most %d pieces of broken wood", CHANGES_MAX_PIECES);
}

static bool check_planting(const ticker *t, edit *e, error *err)
{
    const scene *s = t->def.scene;
    const scene_model *best = NULL;
    for (const scene_model *m = s->models; m < s->models + s->model_count; m++)
        if (strcmp(m->species, e->species) == 0 && m->state == STEM_ALIVE &&
            (!best || fabsf(logf(m->model->height_m / e->height_m)) <
                          fabsf(logf(best->model->height_m / e->height_m))))
            best = m;
    if (!best)
        return error_set(err,
                         "the scene has no tree of species \"%s\"; plant one that it has, such as \"%s\"",
                         e->species, s->models[0].species);
    e->height_m = isnan(e->height_m) ? best->model->height_m : e->height_m;
    if (e->height_m < SMALLEST_SCALE * best->model->height_m ||
        e->height_m > LARGEST_SCALE * best->model->height_m)
        return error_set(
            err, "\"height_m\" is %g, and the nearest %s is %g m tall; keep within %g to %g times that",
            e->height_m, best->species, best->model->height_m, SMALLEST_SCALE, LARGEST_SCALE);
    e->marks = (tree_marks){.model = mark_of_model(best)};
    if (changes_find_tree(&t->world.changes, edit_planted_id(e)) >= 0)
        return error_set(err, "the id %" PRIu64 " has been used; give the tree another, or none",
                         edit_planted_id(e));
    return t->world.changes.planted.count < CHANGES_MAX_PLANTED ||
           error_set(err, "at most %d trees can be planted", CHANGES_MAX_PLANTED);
}

static bool add_mesh(static_meshes *set, const edit *e, error *err)
{
    vec3 *positions_m = memory_copy(e->positions.data, e->positions.size, 1);
    uint32_t *indices = memory_copy(e->indices.data, e->indices.size, 1);
    const bool added = static_meshes_add(set, e->mesh, positions_m, e->positions.size / sizeof(vec3), indices,
                                         e->indices.size / (3 * sizeof(uint32_t)), err);
    free(positions_m);
    free(indices);
    return added;
}

static bool check_mesh(const ticker *t, const edit *e, error *err)
{
    if (e->kind == EDIT_REMOVE_MESH)
        return static_meshes_has(t->wreck->meshes, e->mesh) ||
               error_set(err, "there is no mesh %" PRIu64 " to remove", e->mesh);
    static_meshes *trial = static_meshes_new();
    const bool sound = add_mesh(trial, e, err);
    static_meshes_free(trial);
    return sound &&
           static_meshes_have_room(t->wreck->meshes, e->mesh, e->indices.size / (3 * sizeof(uint32_t)), err);
}

static bool check_field(const ticker *t, const edit *e, error *err)
{
    size_t count = t->world.weather.fields.count;
    for (size_t i = 0; i < t->waiting.count && count <= MOST_FIELDS; i++)
        count += is_field(t->waiting.items[i].edit.kind);
    if (e->duration_s > LONGEST_FIELD_S)
        return error_set(err, "\"duration_s\" is %g; a force field lasts at most %g", e->duration_s,
                         LONGEST_FIELD_S);
    return count < MOST_FIELDS ||
           error_set(err, "there are %d force fields, counting those of the last %g s; wait for some to end",
                     MOST_FIELDS, WEATHER_HISTORY_S);
}

static vec3 downwind(const ticker *t)
{
    const weather *w = &t->world.weather;
    const float from_rad = wind_settings_at(w->wind, weather_time_s(w)).direction_deg * (float)RAD_PER_DEG;
    return (vec3){-sinf(from_rad), 0, cosf(from_rad)};
}

bool ticker_check_edit(const ticker *t, edit *e, error *err)
{
    if (t->waiting.count >= MOST_WAITING_EDITS)
        return error_set(err, "%d edits wait for their ticks; let some apply first", MOST_WAITING_EDITS);
    /* Settled now, so that it is the same whenever the log is replayed. */
    if ((e->kind == EDIT_FELL || e->kind == EDIT_GUST) && isnan(e->toward.x))
        e->toward = downwind(t);
    if (e->kind == EDIT_PLANT)
        return check_planting(t, e, err);
    if (e->kind == EDIT_ADD_MESH || e->kind == EDIT_REMOVE_MESH)
        return check_mesh(t, e, err);
    return is_field(e->kind) ? check_field(t, e, err) : !names_tree(e) || check_tree(t, e, err);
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

static void free_edit(const edit *e)
{
    free((void *)e->positions.data);
    free((void *)e->indices.data);
    free((void *)e->records.data);
}

static bytes copy_of(bytes bulk)
{
    return bulk.size ? (bytes){memory_copy(bulk.data, bulk.size, 1), bulk.size} : (bytes){0};
}

static edit copy_edit(const edit *e)
{
    edit copy = *e;
    copy.positions = copy_of(e->positions);
    copy.indices = copy_of(e->indices);
    copy.records = copy_of(e->records);
    return copy;
}

static void change_mesh(ticker *t, const edit *e)
{
    if (e->kind == EDIT_ADD_MESH ? !add_mesh(t->wreck->meshes, e, &(error){0})
                                 : !static_meshes_remove(t->wreck->meshes, e->mesh))
        return;
    size_t kept = 0;
    for (size_t i = 0; i < t->mesh_edits.count; i++)
        if (t->mesh_edits.items[i].mesh == e->mesh)
            free_edit(&t->mesh_edits.items[i]);
        else
            t->mesh_edits.items[kept++] = t->mesh_edits.items[i];
    t->mesh_edits.count = kept;
    if (e->kind == EDIT_ADD_MESH || e->mesh < t->def.scene->obstacle_count)
        LIST_PUSH(t->mesh_edits, copy_edit(e));
}

/* No change that is yet to come will begin before `settled_tick`. */
static void change_wind(ticker *t, const edit *e, uint64_t settled_tick)
{
    const weather *w = &t->world.weather;
    ticker_edit_wind(t, e->tick, (wind_edit){e->speed_m_s, e->direction_deg});
    if (t->loading || e->tick < w->tick)
        wind_forget_before(w->wind,
                           fmin((double)settled_tick / w->rate_hz, weather_time_s(w) - WEATHER_HISTORY_S));
}

static void apply(ticker *t, const edit *e, bool ours)
{
    if (names_tree(e)) {
        const int64_t tree = ticker_marked_tree(t, e->tree, e->marks);
        if (tree >= 0)
            apply_to_tree(t, (uint32_t)tree, e, ours);
    } else if (is_field(e->kind)) {
        start_field(t, e);
    } else if (e->kind == EDIT_PLANT) {
        plant_tree(t, e);
    } else if (e->kind == EDIT_AUTUMN) {
        begin_autumn(t, e->share, isnan(e->duration_s) ? AUTUMN_DURATION_S : e->duration_s, e->tick);
    } else if (e->kind == EDIT_ADD_MESH || e->kind == EDIT_REMOVE_MESH) {
        change_mesh(t, e);
    } else if (e->kind == EDIT_WIND) {
        change_wind(t, e, e->tick);
    }
    t->reports_applied += e->kind == EDIT_REPORT;
    for (size_t at = 0; at < e->records.size; at += sizeof(report_record)) {
        report_record record;
        memcpy(&record, e->records.data + at, sizeof record);
        apply_record(t, &record, ours);
    }
}

static void apply_through(ticker *t, uint64_t tick)
{
    size_t done = 0;
    bool past_has_changed = false;
    for (; done < t->waiting.count && t->waiting.items[done].edit.tick <= tick; done++) {
        const waiting_edit *next = &t->waiting.items[done];
        past_has_changed |= next->edit.kind == EDIT_WIND && next->edit.tick < ticker_now(t);
        apply(t, &next->edit, next->ours);
        free_edit(&next->edit);
    }
    if (past_has_changed && !t->loading)
        weather_recall(&t->world.weather);
    t->waiting.count -= done;
    if (done)
        memmove(t->waiting.items, t->waiting.items + done, t->waiting.count * sizeof(waiting_edit));
}

void ticker_apply_due_edits(ticker *t)
{
    const bool is_held = t->shared && t->sharing.settled_tick < ticker_now(t);
    apply_through(t, is_held ? t->sharing.settled_tick : ticker_now(t));
}

void ticker_take_edit(ticker *t, const edit *e, uint64_t made_tick, bool ours)
{
    /* All that was due when this one was made had been applied by then, and nothing later had. */
    if (t->loading)
        apply_through(t, made_tick < ticker_now(t) ? made_tick : ticker_now(t));
    /* A shared log may yet bring an earlier change, so there the wind waits its turn like all else. */
    if (e->kind == EDIT_WIND && !t->shared)
        change_wind(t, e, made_tick);
    else
        ticker_queue_edit(t, e, ours);
}

void ticker_queue_edit(ticker *t, const edit *e, bool ours)
{
    size_t place = t->waiting.count;
    while (place > 0 && t->waiting.items[place - 1].edit.tick > e->tick)
        place--;
    waiting_edit *all = LIST_RESERVE(t->waiting, t->waiting.count + 1);
    memmove(all + place + 1, all + place, (t->waiting.count++ - place) * sizeof *all);
    all[place] = (waiting_edit){copy_edit(e), ours};
}

void ticker_begin_loading(ticker *t)
{
    t->loading = true;
}

void ticker_end_loading(ticker *t)
{
    ticker_apply_due_edits(t);
    t->loading = false;
    changes_clear_news(&t->world.changes);
    bulletin_clear(&t->bulletin);
    weather_recall(&t->world.weather);
    outlook_forget(&t->outlook);
}

void ticker_drop_edits(ticker *t)
{
    for (size_t i = 0; i < t->waiting.count; i++)
        free_edit(&t->waiting.items[i].edit);
    for (size_t i = 0; i < t->mesh_edits.count; i++)
        free_edit(&t->mesh_edits.items[i]);
    t->mesh_edits.count = t->deferred.count = 0;
    t->waiting.count = t->found.count = t->expiries.count = t->first_expiry = 0;
    t->edits_unapplied = 0;
    t->stripped_share = 0;
}
