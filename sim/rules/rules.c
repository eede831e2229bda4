#include "sim/rules/rules.h"

#include <string.h>

#include "sim/rules/edit_apply.h"
#include "sim/rules/edit_conflict.h"
#include "sim/rules/edit_limits.h"
#include "sim/rules/field_edits.h"
#include "sim/rules/query_job.h"
#include "sim/rules/reports.h"
#include "sim/rules/scene_patch.h"
#include "sim/rules/spring.h"

/* The weather is told of a change of wind this early, so that trees can wake for it. A shared log may yet
 * bring an earlier change, so there the wind waits its turn like all else. */
#define WIND_NOTICE_S 5.0

/* The daemon that wrote a log had this long to wake what an edit left in the air, and to crush limbs. */
#define VACANCY_SEEN_S 0.5

static void open_history(world_rules *r, uint64_t tick)
{
    r->world = world_open(r->def.scene, r->def.rate_hz, tick);
    r->first_tick = tick;
    r->wreck = wreckage_new(&r->world);
    r->storm = r->def.scene->damage.by_wind ? storm_new(&r->world) : NULL;
    if (!r->def.stepped)
        rules_prepare_queries(r);
}

static void close_history(world_rules *r)
{
    unapplied_edits *kept = &r->unapplied;
    size_t cursor = 0;
    for (const edit *e; (e = id_map_next(&r->mesh_edits, &cursor));)
        edit_free_copy(e);
    LIST_EACH(const edit, e, kept->edits)
        edit_free_copy(e);
    FREE_ALL(r->events.ring, r->usage.fields.items, r->effects.planted.items, r->effects.removed.items,
             r->effects.disturbed.items, r->effects.places.items, r->effects.fields.items,
             r->effects.stopped_fields.items, r->field_edits.items, r->blows.items, r->reach.near.items,
             kept->planted.data, kept->trees.data, kept->pieces.data, kept->spans.data, kept->falls.data,
             kept->fall_ticks.data, kept->edits.items, r->by_place, r->found.items, r->deferred.items,
             r->expiries.items);
    for (int i = 0; i < SCENE_MAX_MODELS; i++)
        memory_free(r->reach.envelopes[i]);
    forest_query_free(r->query_cache);
    id_map_free_with_values(&r->mesh_edits);
    counter_map_free(&r->usage.counts);
    counter_map_free(&kept->planted_ids);
    edit_queue_free(&r->queue);
    storm_free(r->storm);
    wreckage_free(r->wreck);
    world_close(&r->world);
    memset(&r->world, 0, sizeof *r - offsetof(world_rules, world));
}

static uint32_t *model_fingerprints_of(const scene *s)
{
    uint32_t *all = NEW(uint32_t, s->model_count);
    for (uint32_t i = 0; i < s->model_count; i++)
        all[i] = fingerprint_of_model(&s->models[i]);
    return all;
}

void rules_open(world_rules *r, const rules_def *def, uint64_t tick)
{
    *r = (world_rules){*def, model_fingerprints_of(def->scene), .log.complete_tick = UINT64_MAX};
    open_history(r, tick);
}

void rules_close(world_rules *r)
{
    close_history(r);
    colliders_free(&r->colliders);
    memory_free(r->model_fingerprints);
}

void rules_restart(world_rules *r, uint64_t tick)
{
    close_history(r);
    colliders_drop_grabs(&r->colliders);
    open_history(r, tick);
}

void rules_change_scene(world_rules *r, const scene *s)
{
    const uint64_t tick = rules_now(r);
    close_history(r);
    colliders_drop_grabs(&r->colliders);
    memory_free(r->model_fingerprints);
    r->model_fingerprints = model_fingerprints_of(s);
    r->def.scene = s;
    open_history(r, tick);
}

void rules_note_reset(world_rules *r, uint64_t event, uint64_t tick)
{
    r->reset_event = event;
    r->events.last = r->events.last_forgotten = event - 1;
    event_log_add(&r->events, (tile_key){0},
                  (forest_event){.tick = tick, .kind = EVENT_RESET, .rotation = QUAT_IDENTITY});
}

void rules_clear_effects(world_rules *r)
{
    edit_effects *e = &r->effects;
    e->planted.count = e->removed.count = e->disturbed.count = e->places.count = e->fields.count =
        e->stopped_fields.count = 0;
}

void rules_free_tree(world_rules *r, uint32_t tree)
{
    if (r->storm)
        storm_forget_tree(r->storm, tree);
    changes_free_slot(&r->world.changes, tree);
}

/* While loading, nobody is there to hear of a change or to refer to a tree. */
static void drop_effects(world_rules *r)
{
    changes_clear_news(&r->world.changes);
    LIST_EACH(const uint32_t, tree, r->effects.removed)
        if (changes_is_planted(&r->world.changes, *tree))
            rules_free_tree(r, *tree);
    rules_clear_effects(r);
    r->blows.count = 0;
}

static void note_cancelled(const world_rules *r, const waiting_edit *w, const char *cause)
{
    if (r->def.cancelled)
        r->def.cancelled(r->def.cancelled_context, w, cause);
}

static bool cancel_for_reset(void *rules, const waiting_edit *w)
{
    note_cancelled(rules, w, "the forest was reset");
    return true;
}

void rules_cancel_waiting(world_rules *r)
{
    edit_queue_drop(&r->queue, cancel_for_reset, r);
}

/* Returns whether it was a change of wind that began in the past. */
static bool apply_first(world_rules *r)
{
    waiting_edit *w = edit_queue_pop(&r->queue);
    const bool changes_past = w->edit.kind == EDIT_WIND && w->edit.tick < rules_now(r);
    error cause;
    edit_count_usage(r, &w->edit, -1);
    spring_advance(r, w->due_tick);
    const uint64_t seen_ticks = rules_ticks_in(r, VACANCY_SEEN_S);
    if (r->loading && w->due_tick > r->vacancies_seen_tick + seen_ticks) {
        r->vacancies_seen_tick = w->due_tick - seen_ticks;
        support_queue_forget(&r->wreck->support, r->vacancies_seen_tick);
        crush_queue_forget(&r->wreck->crushing, r->vacancies_seen_tick);
    }
    if (edit_can_apply(r, &w->edit, &cause))
        edit_apply(r, w);
    else
        note_cancelled(r, w, cause.text);
    waiting_edit_free(w);
    return changes_past;
}

static void apply_through(world_rules *r, uint64_t tick, bool only_wind)
{
    tick = tick < rules_now(r) ? tick : rules_now(r);
    tick = tick < r->log.complete_tick ? tick : r->log.complete_tick;
    bool past_has_changed = false;
    for (const waiting_edit *next; (next = edit_queue_first(&r->queue)) && next->due_tick <= tick &&
                                   (!only_wind || next->edit.kind == EDIT_WIND);)
        past_has_changed |= apply_first(r);
    if (!only_wind)
        spring_advance(r, tick);
    if (r->loading)
        drop_effects(r);
    else if (past_has_changed)
        weather_recall(&r->world.weather);
}

static void queue(world_rules *r, const edit *e, edit_origin origin)
{
    const uint64_t notice_ticks =
        e->kind == EDIT_WIND && !r->log.is_shared ? rules_ticks_in(r, WIND_NOTICE_S) : 0;
    edit_count_usage(r, e, +1);
    edit_queue_add(&r->queue, (waiting_edit){*e, e->tick > notice_ticks ? e->tick - notice_ticks : 0,
                                             .sender = origin.sender, origin.ours});
}

void rules_restore_edit(world_rules *r, const edit *e)
{
    edit followed = edit_copy(e);
    if (patch_follow_edit(r, &followed))
        queue(r, &followed, (edit_origin){.ours = !r->log.is_shared});
    edit_free_copy(&followed);
}

typedef struct cancelling {
    world_rules *rules;
    const edit *cancel;
} cancelling;

static bool cancel_one(void *context, const waiting_edit *w)
{
    const cancelling *c = context;
    if (!edit_cancels(c->cancel, c->cancel->tick, w))
        return false;
    edit_count_usage(c->rules, &w->edit, -1);
    note_cancelled(c->rules, w, "it was cancelled");
    return true;
}

/* Those that wait for a tree which the scene lacks would otherwise apply when it is back. */
static void cancel_unapplied(world_rules *r, const edit *cancel)
{
    unapplied_edits *all = &r->unapplied;
    size_t kept = 0;
    LIST_EACH(const edit, e, all->edits) {
        const waiting_edit w = {*e, .due_tick = e->tick};
        if (!edit_cancels(cancel, cancel->tick, &w)) {
            all->edits.items[kept++] = w.edit;
            continue;
        }
        note_cancelled(r, &w, "it was cancelled");
        edit_free_copy(&w.edit);
        all->count--;
    }
    all->edits.count = kept;
}

/* Format 1 accepted whatever reached the log, and those edits have been answered. */
static bool admit(world_rules *r, const edit *e, edit_origin origin, error *err)
{
    if (e->author.client && !edit_fits_queue(r, e, e->tick, err))
        return false;
    if (e->kind == EDIT_CANCEL) {
        edit_queue_drop(&r->queue, cancel_one, &(cancelling){r, e});
        cancel_unapplied(r, e);
    }
    /* A force field must stop at the same tick for everybody, so that part of a cancel waits its turn. */
    if (e->kind != EDIT_CANCEL || field_edits_find(r, e, e->tick))
        queue(r, e, origin);
    return true;
}

bool rules_take_edit(world_rules *r, const edit *e, edit_origin origin, error *err)
{
    if (e->reset_event != r->reset_event)
        return error_set(
            err, "the forest was reset before this edit reached the log; send it again if it still applies");
    if (!r->loading) {
        const bool accepted = admit(r, e, origin, err);
        apply_through(r, UINT64_MAX, true);
        return accepted;
    }
    /* All that was due when this one was made had been applied by then, and nothing later had. */
    apply_through(r, origin.made_tick, false);
    edit followed = edit_copy(e);
    const bool accepted = !patch_follow_edit(r, &followed) || admit(r, &followed, origin, err);
    edit_free_copy(&followed);
    return accepted;
}

void rules_begin_loading(world_rules *r)
{
    r->loading = true;
}

void rules_end_loading(world_rules *r)
{
    apply_through(r, UINT64_MAX, false);
    r->loading = false;
    r->id_moves += r->has_moved_ids;
    r->has_moved_ids = false;
    memory_free(r->by_place);
    r->by_place = NULL;
    r->work += static_meshes_index(r->wreck->meshes);
    weather_index_fields(&r->world.weather);
    weather_recall(&r->world.weather);
}

void rules_step(world_rules *r)
{
    weather_advance(&r->world.weather);
    const size_t field_count = r->world.weather.fields.count;
    apply_through(r, UINT64_MAX, false);
    if (r->world.weather.fields.count > field_count)
        weather_index_fields(&r->world.weather);
    r->work += static_meshes_index(r->wreck->meshes);
    colliders_begin_tick(&r->colliders, r->def.rate_hz);
    r->work +=
        wreckage_step(r->wreck, r->colliders.solids.items, r->colliders.solids.count, &r->def.parallel);
    reports_step(r);
}
