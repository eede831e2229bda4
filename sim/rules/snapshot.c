#include "sim/rules/snapshot.h"

#include <string.h>

#include "proto/wire/finite_check.h"
#include "sim/rules/edit_apply.h"
#include "sim/rules/edit_limits.h"
#include "sim/rules/rules.h"
#include "sim/rules/scene_patch.h"
#include "sim/rules/spring.h"

typedef struct saved_planting {
    uint64_t id;
    uint32_t model_fingerprint, unused;
    vec3 position_m;
    quat rotation;
    float scale;
} saved_planting;

/* Its pieces and spans are the next in `pieces` and `spans`. Each piece that is falling has the next of
 * `falls`, and of `fall_ticks` the tick at which it was woken or cut again. */
typedef struct saved_tree {
    uint64_t id;
    tree_fingerprints fingerprints;
    uint32_t removed, piece_count, span_count;
    float shed_share;
} saved_tree;

typedef struct saved_fall {
    uint64_t heard_tick;
    debris_launch launch;
} saved_fall;

/* A piece that is yet to be tried for crushed limbs. */
typedef struct saved_landing {
    uint64_t tree_id;
    uint32_t number, unused;
} saved_landing;

_Static_assert(sizeof(saved_planting) == 48 && sizeof(saved_tree) == 32 && sizeof(tree_piece) == 40 &&
                   sizeof(saved_fall) == 72 && sizeof(placed_event) == 104 && sizeof(force_field) == 64 &&
                   sizeof(autumn) == 24 && sizeof(expiry) == 24 && sizeof(id_block) == 16 &&
                   sizeof(field_edit) == 88 && sizeof(spring) == 24,
               "the format fixes these");

/* `kept` is what did not fit the scene, or NULL. */
static void put_buffer(packer *p, const char *key, buffer *items, const buffer *kept)
{
    if (kept)
        buffer_append(items, kept->data, kept->size);
    p->out->failed |= items->failed;
    put_bin(p, key, items->data, items->size);
    buffer_free(items);
}

static void put_weather(const world_rules *r, packer *p)
{
    const weather *w = &r->world.weather;
    wind_tables saved = wind_save_changes(w->wind, INFINITY);
    put_bin(p, "wind", saved.changes.items, saved.changes.count * sizeof(double));
    put_bin(p, "wind_ramps", saved.ramps.items, saved.ramps.count * sizeof(double));
    wind_tables_free(&saved);
    put_bin(p, "field_edits", r->field_edits.items, r->field_edits.count * sizeof(field_edit));
    put_bin(p, "spring", &r->spring, sizeof(spring));
    put_bin(p, "fields", w->fields.items, w->fields.count * sizeof(force_field));
    put_bin(p, "autumn", &r->world.autumn, sizeof(autumn));
}

static void put_trees(const world_rules *r, packer *p)
{
    const changes *c = &r->world.changes;
    buffer planted = {0}, trees = {0}, pieces = {0}, spans = {0}, falls = {0}, fall_ticks = {0},
           removed_ids = {0};
    for (size_t i = 0; i < c->planted.count; i++) {
        const placement *place = c->planted.items[i];
        if (!place || changes_of(c, c->scene->tree_count + (uint32_t)i)->removed)
            continue;
        const saved_planting saved = {place->id, r->model_fingerprints[place->model],
                                      .position_m = place->position_m, place->rotation, place->scale};
        buffer_append(&planted, &saved, sizeof saved);
    }
    size_t cursor = 0;
    for (const tree_change *change; (change = id_map_next(&c->by_tree, &cursor));) {
        if (change_is_whole(change) || (change->removed && changes_is_planted(c, change->tree)))
            continue;
        const placement *place = changes_placement(c, change->tree);
        const saved_tree saved = {place->id,
                                  {change->place_fingerprint, r->model_fingerprints[place->model]},
                                  change->removed,
                                  (uint32_t)change->pieces.count,
                                  (uint32_t)change->spans.count,
                                  change->shed_share};
        buffer_append(&trees, &saved, sizeof saved);
        buffer_append(&spans, change->spans.items, change->spans.count * sizeof(wood_span));
        LIST_EACH(const tree_piece, piece, change->pieces) {
            const falling_piece *fall = id_map_get(&r->wreck->falling, piece_id(change->tree, piece->joint));
            buffer_append(&pieces, piece, sizeof *piece);
            if (piece->state != PIECE_FALLING)
                continue;
            buffer_append(&falls, &(saved_fall){fall->heard_tick, fall->launch}, sizeof(saved_fall));
            buffer_append(&fall_ticks, &fall->begun_tick, sizeof fall->begun_tick);
        }
    }
    used_ids_list(&c->removed_ids, &removed_ids);
    put_buffer(p, "planted", &planted, &r->unapplied.planted);
    put_buffer(p, "trees", &trees, &r->unapplied.trees);
    put_buffer(p, "pieces", &pieces, &r->unapplied.pieces);
    put_buffer(p, "falls", &falls, &r->unapplied.falls);
    put_buffer(p, "spans", &spans, &r->unapplied.spans);
    put_buffer(p, "fall_ticks", &fall_ticks, &r->unapplied.fall_ticks);
    buffer vacancies = {0};
    support_queue_save(&r->wreck->support, r->wreck->debris, &vacancies);
    put_buffer(p, "vacancies", &vacancies, NULL);
    put_buffer(p, "removed_ids", &removed_ids, NULL);
    put_bin(p, "expiries", r->expiries.count ? r->expiries.items + r->first_expiry : NULL,
            (r->expiries.count - r->first_expiry) * sizeof(expiry));
}

static void put_landings(const world_rules *r, packer *p)
{
    buffer landings = {0};
    LIST_EACH(const landing, l, r->wreck->crushing.landings) {
        const debris_body *b = debris_find(r->wreck->debris, l->body_id);
        if (b)
            buffer_append(&landings, &(saved_landing){b->tree, .number = (uint32_t)l->body_id},
                          sizeof(saved_landing));
    }
    put_buffer(p, "landings", &landings, NULL);
}

static void put_events(const event_log *log, uint64_t most, packer *p)
{
    buffer events = {0};
    for (uint64_t sequence = event_log_oldest(log); sequence <= log->last; sequence++)
        if (log->last - sequence < most)
            buffer_append(&events, event_log_at(log, sequence), sizeof(placed_event));
    put_unsigned(p, "last_event", log->last);
    put_buffer(p, "events", &events, NULL);
}

static void pack_edit(packer *p, const edit *e)
{
    buffer stored = edit_to_bytes(e);
    p->out->failed |= stored.failed;
    pack_bin(p, stored.data, stored.size);
    buffer_free(&stored);
}

static void put_edits(const world_rules *r, packer *p)
{
    put_array(p, "edits", r->mesh_edits.count + r->unapplied.edits.count + r->queue.heap.count);
    size_t cursor = 0;
    for (const edit *e; (e = id_map_next(&r->mesh_edits, &cursor));)
        pack_edit(p, e);
    LIST_EACH(const edit, e, r->unapplied.edits)
        pack_edit(p, e);
    waiting_edit **waiting = edit_queue_list(&r->queue);
    for (size_t i = 0; i < r->queue.heap.count; i++)
        pack_edit(p, &waiting[i]->edit);
    memory_free(waiting);
}

void rules_put_snapshot(const world_rules *r, uint64_t most_events, packer *p)
{
    put_unsigned(p, "format", SNAPSHOT_FORMAT);
    put_unsigned(p, "tick", rules_now(r));
    put_unsigned(p, "unapplied", r->unapplied.lost_count);
    put_unsigned(p, "id_moves", r->id_moves);
    if (r->reset_event)
        put_unsigned(p, "reset_event", r->reset_event);
    put_weather(r, p);
    put_trees(r, p);
    put_landings(r, p);
    put_events(&r->events, most_events, p);
    put_edits(r, p);
}

static bytes items_of(const fields *f, const char *key, size_t item_size)
{
    return field_bin(f, key, item_size, UINT32_MAX / item_size);
}

/* For a key that format 1 lacks. */
static bytes items_if_any(const fields *f, const char *key, size_t item_size)
{
    return field(f, key) ? items_of(f, key, item_size) : (bytes){0};
}

static bool next_item(bytes *items, void *out, size_t size)
{
    if (items->size < size)
        return false;
    memcpy(out, items->data, size);
    *items = (bytes){items->data + size, items->size - size};
    return true;
}

static void take_weather(world_rules *r, const fields *f)
{
    weather *w = &r->world.weather;
    const bytes table = items_of(f, "wind", sizeof(double)),
                ramps = items_if_any(f, "wind_ramps", sizeof(double));
    wind_tables saved = wind_tables_copy(table.data, table.size, ramps.data, ramps.size);
    if (!wind_restore_changes(w->wind, &saved, true))
        fields_fail(f, "its wind is damaged");
    wind_tables_free(&saved);
    bytes items = items_of(f, "fields", sizeof(force_field));
    for (force_field blowing; next_item(&items, &blowing, sizeof blowing);) {
        weather_add_field(w, &blowing);
        edit_count_field(r, 0, &blowing);
    }
    items = items_if_any(f, "field_edits", sizeof(field_edit));
    for (field_edit made; next_item(&items, &made, sizeof made);)
        LIST_PUSH(r->field_edits, made);
    items = items_if_any(f, "spring", sizeof(spring));
    if (next_item(&items, &r->spring, sizeof(spring)) && !spring_is_sound(&r->spring))
        fields_fail(f, "its spring is damaged");
    items = items_of(f, "autumn", sizeof(autumn));
    next_item(&items, &r->world.autumn, sizeof(autumn));
    r->stripped_share = r->world.autumn.to_share;
    weather_index_fields(w);
    weather_recall(w);
}

/* A snapshot that is being taken. */
typedef struct restoring {
    world_rules *rules;
    const fields *fields;
    bytes pieces, spans, falls, fall_ticks; /* those that are left */
    id_map new_ids; /* by stored id, for trees that a patch to the scene has renumbered */
} restoring;

static void note_id(restoring *s, uint64_t stored_id, uint64_t id)
{
    if (id != stored_id)
        *(uint64_t *)id_map_get_or_new(&s->new_ids, stored_id, sizeof id) = id;
}

static uint64_t id_now(const restoring *s, uint64_t stored_id)
{
    const uint64_t *id = id_map_get(&s->new_ids, stored_id);
    return id ? *id : stored_id;
}

static void take_planting(restoring *s, const saved_planting *saved)
{
    world_rules *r = s->rules;
    const int model = rules_find_model(r, saved->model_fingerprint);
    if (model < 0) {
        patch_note_missing_model(r, saved->id);
        buffer_append(&r->unapplied.planted, saved, sizeof *saved);
        return;
    }
    const vec3 at_m = saved->position_m;
    const placement place = {patch_planted_id(r, saved->id),
                             (uint32_t)model,
                             {at_m.x, scene_ground_m(r->def.scene, at_m.x, at_m.z), at_m.z},
                             saved->rotation,
                             .scale = saved->scale};
    note_id(s, saved->id, place.id);
    if (changes_find_tree(&r->world.changes, place.id) < 0)
        rules_plant(r, place);
    else
        fields_fail(s->fields, "two planted trees have one id");
}

static void take_plantings(restoring *s)
{
    bytes items = items_of(s->fields, "planted", sizeof(saved_planting));
    if (items.size / sizeof(saved_planting) > CHANGES_MAX_SLOTS)
        fields_fail(s->fields, "it has too many planted trees");
    for (saved_planting saved; next_item(&items, &saved, sizeof saved) && fields_ok(s->fields);)
        if (TAIL_IS_TAME(saved_planting, &saved, position_m) && saved.scale > 0)
            take_planting(s, &saved);
        else
            fields_fail(s->fields, "a planted tree is damaged");
}

/* One tree's wood, aligned. */
typedef struct saved_wood {
    LIST(tree_piece) pieces;
    LIST(wood_span) spans;
    LIST(saved_fall) falls;
    LIST(uint64_t) fall_ticks;
} saved_wood;

static bool read_wood(restoring *s, const saved_tree *saved, saved_wood *out)
{
    for (uint32_t i = 0; i < saved->piece_count; i++) {
        tree_piece piece;
        saved_fall fall;
        uint64_t tick = 0;
        if (!next_item(&s->pieces, &piece, sizeof piece) || !TAIL_IS_TAME(tree_piece, &piece, shed_share) ||
            piece.state < PIECE_FALLING || piece.state > PIECE_GONE ||
            pieces_find(out->pieces.items, out->pieces.count, piece.joint) >= 0)
            return false;
        LIST_PUSH(out->pieces, piece);
        if (piece.state != PIECE_FALLING)
            continue;
        if (!next_item(&s->falls, &fall, sizeof fall))
            return false;
        next_item(&s->fall_ticks, &tick, sizeof tick);
        LIST_PUSH(out->falls, fall);
        LIST_PUSH(out->fall_ticks, tick);
    }
    for (wood_span span; out->spans.count < saved->span_count && next_item(&s->spans, &span, sizeof span);)
        LIST_PUSH(out->spans, span);
    return out->spans.count == saved->span_count &&
           spans_are_sound((wood_spans){out->spans.items, out->spans.count}, out->pieces.items,
                           out->pieces.count);
}

static bool restore_wood(world_rules *r, uint32_t tree, const saved_wood *wood)
{
    changes *c = &r->world.changes;
    /* A patch to the scene can lead two stored trees to one. */
    if (!change_is_whole(changes_of(c, tree)))
        return true;
    if (!changes_set_wood(c, tree, wood->pieces.items, wood->pieces.count,
                          (wood_spans){wood->spans.items, wood->spans.count}))
        return false;
    size_t next = 0;
    LIST_EACH(const tree_piece, piece, wood->pieces) {
        if (piece->state == PIECE_RESTING)
            wreckage_add_resting(r->wreck, tree, piece->joint, piece->pose);
        if (piece->state == PIECE_FALLING && next < wood->falls.count) {
            wreckage_begin_fall(r->wreck, (falling_piece){tree, piece->joint, wood->falls.items[next].launch,
                                                          .ours = !r->log.is_shared,
                                                          .begun_tick = wood->fall_ticks.items[next],
                                                          .heard_tick = wood->falls.items[next].heard_tick});
            next++;
        }
    }
    return true;
}

static void keep_wood(unapplied_edits *kept, const saved_tree *saved, const saved_wood *wood)
{
    buffer_append(&kept->trees, saved, sizeof *saved);
    buffer_append(&kept->pieces, wood->pieces.items, wood->pieces.count * sizeof(tree_piece));
    buffer_append(&kept->spans, wood->spans.items, wood->spans.count * sizeof(wood_span));
    buffer_append(&kept->falls, wood->falls.items, wood->falls.count * sizeof(saved_fall));
    buffer_append(&kept->fall_ticks, wood->fall_ticks.items, wood->fall_ticks.count * sizeof(uint64_t));
}

static void take_tree(restoring *s, const saved_tree *saved)
{
    world_rules *r = s->rules;
    changes *c = &r->world.changes;
    uint64_t id = saved->id;
    tree_fingerprints fingerprints = saved->fingerprints;
    const int64_t found = patch_follow_tree(r, &id, &fingerprints) ? changes_find_tree(c, id) : -1;
    const uint32_t tree = (uint32_t)found;
    saved_wood wood = {0};
    if (!read_wood(s, saved, &wood) || (found >= 0 && !restore_wood(r, tree, &wood)))
        fields_fail(s->fields, "its fallen wood is damaged");
    if (found < 0) {
        patch_note_missing_tree(r, saved->id, saved->fingerprints);
        keep_wood(&r->unapplied, saved, &wood);
    }
    FREE_ALL(wood.pieces.items, wood.spans.items, wood.falls.items, wood.fall_ticks.items);
    if (found < 0)
        return;
    note_id(s, saved->id, id);
    changes_shed(c, tree, saved->shed_share);
    if (saved->removed && !changes_of(c, tree)->removed)
        rules_remove(r, tree);
}

static void take_trees(restoring *s)
{
    bytes trees = items_of(s->fields, "trees", sizeof(saved_tree));
    s->pieces = items_of(s->fields, "pieces", sizeof(tree_piece));
    s->falls = items_of(s->fields, "falls", sizeof(saved_fall));
    s->spans = items_if_any(s->fields, "spans", sizeof(wood_span));
    s->fall_ticks = items_if_any(s->fields, "fall_ticks", sizeof(uint64_t));
    bytes boxes = items_if_any(s->fields, "vacancies", sizeof(aabb));
    for (aabb box; next_item(&boxes, &box, sizeof box);)
        if (TAIL_IS_TAME(aabb, &box, low_m))
            LIST_PUSH(s->rules->wreck->support.vacancies, (vacancy){box, VACANCY_KEPT});
    for (saved_tree saved; next_item(&trees, &saved, sizeof saved) && fields_ok(s->fields);)
        take_tree(s, &saved);
    bytes blocks = items_if_any(s->fields, "removed_ids", sizeof(id_block));
    for (id_block block; next_item(&blocks, &block, sizeof block);)
        used_ids_add_block(&s->rules->world.changes.removed_ids, block);
}

/* Resting wood that has no time of its own, because it was stored without one or the scene had none, starts
 * now. */
static void take_expiries(restoring *s)
{
    world_rules *r = s->rules;
    const changes *c = &r->world.changes;
    if (r->def.scene->damage.expire_s == 0)
        return;
    const uint64_t latest_tick = field_unsigned(s->fields, "tick", WIRE_MAX_TICK) +
                                 (uint64_t)(r->def.scene->damage.expire_s * r->def.rate_hz);
    id_map timed = {0};
    bytes items = items_if_any(s->fields, "expiries", sizeof(expiry));
    for (expiry saved; next_item(&items, &saved, sizeof saved);) {
        const uint64_t id = id_now(s, saved.tree_id);
        if (!rules_find_piece(r, id, saved.joint))
            continue;
        id_map_set(&timed, piece_id((uint32_t)changes_find_tree(c, id), saved.joint), r);
        LIST_PUSH(r->expiries,
                  (expiry){saved.tick < latest_tick ? saved.tick : latest_tick, id, .joint = saved.joint});
    }
    size_t cursor = 0;
    for (const tree_change *change; (change = id_map_next(&c->by_tree, &cursor));)
        LIST_EACH(const tree_piece, piece, change->pieces)
            if (piece->state == PIECE_RESTING && !id_map_get(&timed, piece_id(change->tree, piece->joint)))
                LIST_PUSH(r->expiries, (expiry){latest_tick, changes_placement(c, change->tree)->id,
                                                .joint = piece->joint});
    id_map_free(&timed);
}

static void take_landings(restoring *s)
{
    world_rules *r = s->rules;
    bytes items = items_if_any(s->fields, "landings", sizeof(saved_landing));
    for (saved_landing saved; next_item(&items, &saved, sizeof saved);) {
        const int64_t tree = changes_find_tree(&r->world.changes, id_now(s, saved.tree_id));
        if (tree >= 0)
            crush_queue_add(&r->wreck->crushing, piece_id((uint32_t)tree, saved.number), VACANCY_KEPT);
    }
}

static void take_events(restoring *s)
{
    event_log *log = &s->rules->events;
    bytes items = items_of(s->fields, "events", sizeof(placed_event));
    const uint64_t last = field_unsigned(s->fields, "last_event", WIRE_MAX_TICK);
    if (items.size / sizeof(placed_event) > last) {
        fields_fail(s->fields, "its events are damaged");
        return;
    }
    log->last = log->last_forgotten = last - items.size / sizeof(placed_event);
    for (placed_event placed; next_item(&items, &placed, sizeof placed);) {
        placed.event.tree = id_now(s, placed.event.tree);
        event_log_add(log, placed.tile, placed.event);
    }
}

static void take_edits(world_rules *r, const fields *f)
{
    const msgpack_object_array all = value_array(f, field_needed(f, "edits"), "edits", 0, WIRE_MAX_VALUES);
    unpacker inner = {0};
    edit e;
    for (uint32_t i = 0; i < all.size && fields_ok(f); i++) {
        const bytes stored = value_bin(f, &all.ptr[i], "edits", 1, UINT32_MAX);
        if (fields_ok(f) && edit_from_bytes(&inner, stored, &e, f->err))
            rules_restore_edit(r, &e);
    }
    unpacker_free(&inner);
}

bool snapshot_is_readable(const fields *f)
{
    const uint64_t format = field_unsigned(f, "format", UINT32_MAX);
    return format <= SNAPSHOT_FORMAT ||
           fields_fail(f, "the snapshot has format %u, and this soughd reads up to %d", (unsigned)format,
                       SNAPSHOT_FORMAT);
}

bool rules_take_snapshot(world_rules *r, const fields *f)
{
    restoring s = {r, .fields = f};
    r->id_moves = field(f, "id_moves") ? field_unsigned(f, "id_moves", UINT32_MAX) : 0;
    r->reset_event = field(f, "reset_event") ? field_unsigned(f, "reset_event", WIRE_MAX_TICK) : 0;
    take_weather(r, f);
    take_plantings(&s);
    take_trees(&s);
    take_expiries(&s);
    take_landings(&s);
    take_events(&s);
    take_edits(r, f);
    r->unapplied.lost_count = field_unsigned(f, "unapplied", WIRE_MAX_TICK);
    r->unapplied.count += r->unapplied.lost_count;
    id_map_free_with_values(&s.new_ids);
    return fields_ok(f);
}
