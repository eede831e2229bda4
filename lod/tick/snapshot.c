#include "lod/tick/snapshot.h"

#include <string.h>

#include "lod/tick/state.h"
#include "proto/wire/words.h"

typedef struct saved_planting {
    uint64_t id;
    uint32_t model_mark, unused;
    vec3 position_m;
    quat rotation;
    float scale;
} saved_planting;

/* Its pieces are the next in `pieces`, and each that is falling has the next of `falls`. */
typedef struct saved_tree {
    uint64_t id;
    tree_marks marks;
    uint32_t removed, piece_count, unused;
    float shed_share;
} saved_tree;

typedef struct saved_fall {
    uint64_t heard_tick;
    debris_launch launch;
} saved_fall;

_Static_assert(sizeof(saved_planting) == 48 && sizeof(saved_tree) == 32 && sizeof(tree_piece) == 40 &&
                   sizeof(saved_fall) == 72 && sizeof(placed_event) == 104 && sizeof(force_field) == 64 &&
                   sizeof(autumn) == 24,
               "format 1 fixes these");

static void put_buffer(packer *p, const char *key, buffer *items)
{
    p->out->failed |= items->failed;
    put_bin(p, key, items->data, items->size);
    buffer_free(items);
}

static void put_weather(const ticker *t, packer *p)
{
    const weather *w = &t->world.weather;
    size_t count;
    double *numbers = wind_save_changes(w->wind, &count);
    put_bin(p, "wind", numbers, count * sizeof *numbers);
    free(numbers);
    put_bin(p, "fields", w->fields.items, w->fields.count * sizeof(force_field));
    put_bin(p, "autumn", &t->world.autumn, sizeof(autumn));
}

static void put_trees(const ticker *t, packer *p)
{
    const changes *c = &t->world.changes;
    buffer planted = {0}, trees = {0}, pieces = {0}, falls = {0};
    for (size_t i = 0; i < c->planted.count; i++) {
        const placement *place = c->planted.items[i];
        const saved_planting saved = {place->id, ticker_marks_of(t, c->scene->tree_count + (uint32_t)i).model,
                                      .position_m = place->position_m, place->rotation, place->scale};
        buffer_append(&planted, &saved, sizeof saved);
    }
    size_t cursor = 0;
    for (const tree_change *change; (change = id_map_next(&c->by_tree, &cursor));) {
        const saved_tree saved = {changes_placement(c, change->tree)->id, ticker_marks_of(t, change->tree),
                                  change->removed, (uint32_t)change->pieces.count,
                                  .shed_share = change->shed_share};
        buffer_append(&trees, &saved, sizeof saved);
        for (size_t i = 0; i < change->pieces.count; i++) {
            const tree_piece *piece = &change->pieces.items[i];
            const falling_piece *fall = id_map_get(&t->wreck->falling, piece_id(change->tree, piece->joint));
            buffer_append(&pieces, piece, sizeof *piece);
            if (piece->state == PIECE_FALLING)
                buffer_append(&falls, &(saved_fall){fall->heard_tick, fall->launch}, sizeof(saved_fall));
        }
    }
    put_buffer(p, "planted", &planted);
    put_buffer(p, "trees", &trees);
    put_buffer(p, "pieces", &pieces);
    put_buffer(p, "falls", &falls);
}

static void put_events(const bulletin *b, packer *p)
{
    buffer events = {0};
    for (uint64_t sequence = bulletin_oldest_event(b); sequence <= b->last_event; sequence++)
        if (b->last_event - sequence < SNAPSHOT_EVENTS)
            buffer_append(&events, &b->events[sequence % BULLETIN_EVENTS_KEPT], sizeof(placed_event));
    put_unsigned(p, "last_event", b->last_event);
    put_buffer(p, "events", &events);
}

static void pack_edit(packer *p, const edit *e)
{
    buffer stored = edit_to_bytes(e);
    p->out->failed |= stored.failed;
    pack_bin(p, stored.data, stored.size);
    buffer_free(&stored);
}

void ticker_put_snapshot(const ticker *t, packer *p)
{
    put_unsigned(p, "format", SNAPSHOT_FORMAT);
    put_unsigned(p, "tick", ticker_now(t));
    put_unsigned(p, "unapplied", t->edits_unapplied);
    put_weather(t, p);
    put_trees(t, p);
    put_events(&t->bulletin, p);
    put_array(p, "edits", t->mesh_edits.count + t->waiting.count);
    for (size_t i = 0; i < t->mesh_edits.count; i++)
        pack_edit(p, &t->mesh_edits.items[i]);
    for (size_t i = 0; i < t->waiting.count; i++)
        pack_edit(p, &t->waiting.items[i].edit);
}

static bytes items_of(const fields *f, const char *key, size_t item_size)
{
    return field_bin(f, key, item_size, UINT32_MAX / item_size);
}

static bool next_item(bytes *items, void *out, size_t size)
{
    if (items->size < size)
        return false;
    memcpy(out, items->data, size);
    *items = (bytes){items->data + size, items->size - size};
    return true;
}

static void take_weather(ticker *t, const fields *f)
{
    weather *w = &t->world.weather;
    const bytes saved = items_of(f, "wind", sizeof(double));
    double *numbers = memory_copy(saved.data, saved.size, 1);
    if (!wind_restore_changes(w->wind, numbers, saved.size / sizeof *numbers))
        fields_fail(f, "its wind is damaged");
    free(numbers);
    bytes items = items_of(f, "fields", sizeof(force_field));
    for (force_field blowing; next_item(&items, &blowing, sizeof blowing);)
        LIST_PUSH(w->fields, blowing);
    items = items_of(f, "autumn", sizeof(autumn));
    next_item(&items, &t->world.autumn, sizeof(autumn));
    t->stripped_share = t->world.autumn.to_share;
    weather_recall(w);
}

static void take_plantings(ticker *t, const fields *f)
{
    bytes items = items_of(f, "planted", sizeof(saved_planting));
    for (saved_planting saved; next_item(&items, &saved, sizeof saved) && fields_ok(f);) {
        const int64_t model = ticker_model_to_plant(t, saved.id, saved.model_mark);
        if (!TAIL_IS_TAME(saved_planting, &saved, position_m) || saved.scale <= 0)
            fields_fail(f, "a planted tree is damaged");
        else if (model >= 0)
            ticker_plant(t, (placement){saved.id, (uint32_t)model, saved.position_m, saved.rotation,
                                        .scale = saved.scale});
    }
}

/* Wood that expires starts its time again, and any daemon that knows better clears it sooner. */
static void restore_piece(ticker *t, uint32_t tree, const tree_piece *piece, const saved_fall *fall,
                          uint64_t tick)
{
    wreckage_sever(t->wreck, tree, piece->joint, piece->shed_share, &fall->launch, !t->shared);
    if (piece->state == PIECE_FALLING) {
        t->wreck->falls.items[t->wreck->falls.count - 1]->heard_tick = fall->heard_tick;
    } else if (piece->state == PIECE_RESTING) {
        wreckage_lay_to_rest(t->wreck, tree, piece->joint, piece->pose);
        ticker_plan_expiry(t, tree, piece->joint, tick);
    } else {
        wreckage_clear(t->wreck, tree, piece->joint);
        changes_settle(&t->world.changes, tree, piece->joint, PIECE_GONE, &piece->pose);
    }
}

static void take_trees(ticker *t, const fields *f)
{
    changes *c = &t->world.changes;
    bytes trees = items_of(f, "trees", sizeof(saved_tree)),
          pieces = items_of(f, "pieces", sizeof(tree_piece)),
          falls = items_of(f, "falls", sizeof(saved_fall));
    const uint64_t tick = field_unsigned(f, "tick", WIRE_MAX_TICK);
    for (saved_tree saved; next_item(&trees, &saved, sizeof saved) && fields_ok(f);) {
        const int64_t found = ticker_marked_tree(t, saved.id, saved.marks);
        const uint32_t tree = (uint32_t)found;
        for (uint32_t i = 0; i < saved.piece_count && fields_ok(f); i++) {
            tree_piece piece;
            saved_fall fall = {0};
            if (!next_item(&pieces, &piece, sizeof piece) || !TAIL_IS_TAME(tree_piece, &piece, shed_share) ||
                (piece.state == PIECE_FALLING && !next_item(&falls, &fall, sizeof fall)))
                fields_fail(f, "its fallen wood is damaged");
            else if (found >= 0 &&
                     change_has_joint(changes_of(c, tree),
                                      &world_model(&t->world, world_tree(&t->world, tree))->skeleton,
                                      piece.joint))
                restore_piece(t, tree, &piece, &fall, tick);
        }
        if (found >= 0)
            changes_shed(c, tree, saved.shed_share);
        if (found >= 0 && saved.removed)
            changes_remove(c, tree);
    }
}

static void take_events(bulletin *b, const fields *f)
{
    bytes items = items_of(f, "events", sizeof(placed_event));
    const uint64_t last = field_unsigned(f, "last_event", WIRE_MAX_TICK);
    if (items.size / sizeof(placed_event) > last) {
        fields_fail(f, "its events are damaged");
        return;
    }
    b->last_event = b->last_forgotten = last - items.size / sizeof(placed_event);
    for (placed_event placed; next_item(&items, &placed, sizeof placed);)
        bulletin_add_event(b, placed.tile, placed.event);
    b->last_event_before = b->last_event;
}

static void take_edits(ticker *t, const fields *f)
{
    const msgpack_object_array all = value_array(f, field_needed(f, "edits"), "edits", 0, WIRE_MAX_VALUES);
    unpacker inner = {0};
    edit e;
    for (uint32_t i = 0; i < all.size && fields_ok(f); i++) {
        const bytes stored = value_bin(f, &all.ptr[i], "edits", 1, UINT32_MAX);
        if (fields_ok(f) && edit_from_bytes(&inner, stored, &e, f->err))
            ticker_queue_edit(t, &e, !t->shared);
    }
    unpacker_free(&inner);
}

bool ticker_take_snapshot(ticker *t, const fields *f)
{
    const uint64_t format = field_unsigned(f, "format", UINT32_MAX);
    if (format != SNAPSHOT_FORMAT)
        return fields_fail(f, "the snapshot has format %u, and this soughd reads %d", (unsigned)format,
                           SNAPSHOT_FORMAT);
    ticker_forget_edits(t);
    take_weather(t, f);
    take_plantings(t, f);
    take_trees(t, f);
    take_events(&t->bulletin, f);
    take_edits(t, f);
    t->edits_unapplied += field_unsigned(f, "unapplied", WIRE_MAX_TICK);
    return fields_ok(f);
}
