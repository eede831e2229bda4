#include "clients/c/replica.h"

#include <string.h>

#include "proto/base/heap.h"
#include "proto/wire/asset.h"
#include "proto/wire/compress.h"
#include "proto/wire/shapes_message.h"

static uint64_t tile_key(int32_t x, int32_t z)
{
    return (uint64_t)(uint32_t)x << 32 | (uint32_t)z;
}

static size_t frames_kept(const replica *r)
{
    return r->is_in_process ? REPLICA_FRAMES_KEPT_IN_PROCESS : REPLICA_FRAMES_KEPT;
}

static size_t ring_index(const replica *r, size_t age)
{
    return (r->newest + frames_kept(r) - age) % frames_kept(r);
}

const frame *replica_frame(const replica *r, size_t age)
{
    return age < r->frame_count ? &r->frames[ring_index(r, age)].frame : NULL;
}

const placement *replica_tree(const replica *r, uint64_t tree)
{
    return id_map_get(&r->trees, tree);
}

const skeleton *replica_skeleton(const replica *r, uint32_t model)
{
    const wire_model *held = id_map_get(&r->models, model);
    return held && held->skeleton.joint_count ? &held->skeleton : NULL;
}

const tile *replica_tile(const replica *r, int32_t x, int32_t z)
{
    return id_map_get(&r->tiles, tile_key(x, z));
}

const held_frame *replica_pushed(const replica *r, size_t age)
{
    for (size_t i = 0; i < r->pushed_count && age < r->frame_count; i++) {
        const held_frame *held =
            &r->pushed[(r->newest_pushed + REPLICA_FRAMES_KEPT - i) % REPLICA_FRAMES_KEPT];
        if (held->frame.tick <= replica_frame(r, age)->tick)
            return held;
    }
    return NULL;
}

const tree_record *replica_record(const replica *r, uint64_t tree, size_t age)
{
    const held_frame *pushed = r->pushed_count ? replica_pushed(r, age) : NULL;
    const tree_record *record = pushed ? id_map_get(&pushed->records, tree) : NULL;
    if (record)
        return record;
    return age < r->frame_count ? id_map_get(&r->frames[ring_index(r, age)].records, tree) : NULL;
}

static void keep_model(replica *r, wire_model *model, const fields *f)
{
    /* A model never changes, and the first copy may have been lent out. */
    if (!model || id_map_get(&r->models, model->id)) {
        memory_free(model);
        return;
    }
    shape_basis *basis = memory_try_zeroed(1, sizeof *basis);
    const bool has_basis = basis && id_map_put(&r->shapes, model->id, basis);
    if (!has_basis)
        memory_free(basis);
    if (!has_basis || !id_map_put(&r->models, model->id, model)) {
        memory_free(model);
        fields_fail(f, "out of memory for a model");
    }
}

static void keep_shapes(replica *r, uint32_t model, const fields *f)
{
    const skeleton *s = replica_skeleton(r, model);
    if (s)
        wire_read_shapes(f, s, id_map_get(&r->shapes, model));
    else
        fields_fail(f, "the shapes of model %u have come before it", model);
}

static void drop_tile(replica *r, int32_t x, int32_t z, bool with_news)
{
    tile *t = id_map_remove(&r->tiles, tile_key(x, z));
    for (uint32_t i = 0; t && i < t->tree_count; i++)
        if (replica_tree(r, t->trees[i].id) == &t->trees[i])
            id_map_remove(&r->trees, t->trees[i].id);
    if (t && with_news)
        damage_forget_tile(&r->damage, t);
    memory_free(t);
}

/* Takes `t`, which may be NULL. */
static void keep_tile(replica *r, tile *t, bool is_fresh, const fields *f)
{
    if (!t)
        return;
    drop_tile(r, t->x, t->z, is_fresh);
    bool held = id_map_put(&r->tiles, tile_key(t->x, t->z), t);
    if (!held)
        memory_free(t);
    for (uint32_t i = 0; held && i < t->tree_count; i++)
        held = id_map_put(&r->trees, t->trees[i].id, (void *)&t->trees[i]);
    if (!held)
        fields_fail(f, "out of memory for a tile");
}

static void apply_tree(replica *r, const fields *f)
{
    tree_news *news = wire_read_tree(f);
    const tile *home = news ? replica_tile(r, news->tile_x, news->tile_z) : NULL;
    tile *rebuilt = home ? damage_rebuild_tile(home, news, f) : NULL;
    r->tile_rebuilt = rebuilt;
    keep_tile(r, rebuilt, false, f);
    if (news)
        memory_free(id_map_remove(&r->damage.trees, news->tree));
    if (!news || !replica_tree(r, news->tree)) {
        memory_free(news);
    } else if (!id_map_put(&r->damage.trees, news->tree, news)) {
        memory_free(news);
        fields_fail(f, "out of memory for a tree");
    }
}

static void apply_drop_tile(replica *r, const fields *f)
{
    int32_t x, z;
    if (wire_read_tile_place(f, &x, &z))
        drop_tile(r, x, z, true);
}

static void drop_grids_from(replica *r, uint64_t tick)
{
    while (r->grid_count > 0 && r->grids[r->grid_count - 1].tick >= tick)
        memory_free(r->grids[--r->grid_count].winds_m_s);
}

static bool keep_grid(replica *r, const wind_grid *grid)
{
    drop_grids_from(r, grid->tick);
    if (r->grid_count == WIRE_GRIDS_KEPT) {
        memory_free(r->grids[0].winds_m_s);
        memmove(r->grids, r->grids + 1, --r->grid_count * sizeof *r->grids);
    }
    const size_t size = 2 * sizeof(float) * grid->columns * grid->rows;
    float *winds_m_s = memory_try(size);
    if (!winds_m_s)
        return false;
    r->grids[r->grid_count] = *grid;
    r->grids[r->grid_count++].winds_m_s = memcpy(winds_m_s, grid->winds_m_s, size);
    return true;
}

static bool index_records(const replica *r, held_frame *held, const fields *f)
{
    id_map_clear(&held->records);
    for (uint32_t i = 0; i < held->frame.record_count; i++) {
        const tree_record *record = &held->frame.records[i];
        const placement *place = replica_tree(r, record->tree);
        const wire_model *model = place ? id_map_get(&r->models, place->model) : NULL;
        const unsigned long long id = record->tree;
        if (!model)
            return fields_fail(f, "tree %llu has a record before its %s", id, place ? "model" : "tile");
        if (model->skeleton.joint_count && !wire_record_fits(record, &model->skeleton))
            return fields_fail(f, "the record of tree %llu does not fit its model", id);
        if (!id_map_put(&held->records, record->tree, (void *)record))
            return fields_fail(f, "out of memory for a frame");
    }
    return true;
}

static wood_form find_form(const void *context, uint64_t tree)
{
    const replica *r = context;
    const placement *place = replica_tree(r, tree);
    return place
               ? (wood_form){replica_skeleton(r, place->model), .basis = id_map_get(&r->shapes, place->model)}
               : (wood_form){0};
}

static bool read_frame(replica *r, const fields *f, held_frame *held)
{
    if (!field(f, "compact"))
        return wire_read_frame(f, &held->storage, &held->frame);
    const bytes bits = field_bin(f, "compact", 1, WIRE_MAX_MESSAGE_BYTES);
    return wire_read_frame_header(f, replica_frame(r, 0), &held->frame) &&
           compact_read_frame(&r->compact, bits, &(compact_source){find_form, r, r->rate_hz}, &held->storage,
                              &held->frame, f->err);
}

static void apply_frame(replica *r, const fields *f)
{
    /* The oldest frame gives up its storage, and is gone even if the new one proves faulty. */
    if (r->frame_count == frames_kept(r))
        r->frame_count--;
    const size_t next = (r->newest + 1) % frames_kept(r);
    held_frame *held = &r->frames[next];
    if (r->headers_only ? !wire_read_frame_header(f, replica_frame(r, 0), &held->frame)
                        : !read_frame(r, f, held) || !index_records(r, held, f) ||
                              !wire_read_falling(f, &held->falling, &held->frame))
        return;
    if (r->frame_count > 0 && held->frame.tick <= replica_frame(r, 0)->tick) {
        r->frame_count = 0;
        r->pushed_count = r->pushed[r->newest_pushed].frame.tick > held->frame.tick ? 0 : r->pushed_count;
        drop_grids_from(r, 0);
    }
    if (r->frame_count > 0 && !r->headers_only)
        damage_keep_falling(&r->damage, replica_frame(r, 0), &held->falling, &held->frame);
    r->newest = next;
    r->frame_count++;
    for (uint32_t i = 0; i < held->frame.grid_count; i++)
        if (!keep_grid(r, &held->frame.grids[i]))
            fields_fail(f, "out of memory for a wind grid");
}

/* Its trees may be in tiles that are not held yet, so a record is checked only when it is used. */
static void apply_pushed(replica *r, const fields *f)
{
    r->pushed_count -= r->pushed_count == REPLICA_FRAMES_KEPT;
    const frame *last = &r->pushed[r->newest_pushed].frame;
    const size_t next = (r->newest_pushed + 1) % REPLICA_FRAMES_KEPT;
    held_frame *held = &r->pushed[next];
    if (!wire_read_frame(f, &held->storage, &held->frame) ||
        !wire_read_falling(f, &held->falling, &held->frame))
        return;
    id_map_clear(&held->records);
    for (const tree_record *record = held->frame.records;
         record < held->frame.records + held->frame.record_count; record++)
        if (!id_map_put(&held->records, record->tree, (void *)record))
            fields_fail(f, "out of memory for a frame");
    r->pushed_count = held->frame.tick > last->tick ? r->pushed_count : 0;
    if (r->pushed_count > 0)
        damage_keep_falling(&r->damage, last, &held->falling, &held->frame);
    r->newest_pushed = next;
    r->pushed_count++;
}

static void apply(replica *r, message_type type, const fields *f)
{
    if (type == MESSAGE_FRAME)
        apply_frame(r, f);
    else if (type == MESSAGE_WELCOME)
        r->rate_hz = (float)field_number(f, "tick_rate_hz", 1e-3, 1e6);
    else if (type == MESSAGE_EVENTS)
        wire_read_events(f, &r->damage.events);
    else if (r->headers_only)
        return;
    else if (type == MESSAGE_MODEL)
        keep_model(r, wire_read_model(f, r->model), f);
    else if (type == MESSAGE_SHAPES)
        keep_shapes(r, r->model, f);
    else if (type == MESSAGE_TILE)
        keep_tile(r, wire_read_tile(f), true, f);
    else if (type == MESSAGE_TREE)
        apply_tree(r, f);
    else if (type == MESSAGE_PUSHED)
        apply_pushed(r, f);
    else if (type == MESSAGE_LOOSE)
        damage_take_loose(&r->damage, f);
    else if (type == MESSAGE_DROP_TILE)
        apply_drop_tile(r, f);
}

/* Returns whether the part completes a message, which then replaces `f`. */
static bool join_part(replica *r, fields *f)
{
    bytes slice;
    bool last;
    if (!wire_read_part(f, &slice, &last) || r->headers_only)
        return false;
    buffer *parts = &r->parts[field_flag(f, "background")];
    if (slice.size > WIRE_MAX_MESSAGE_BYTES - parts->size)
        return fields_fail(f, "parts add up to more than %d bytes", WIRE_MAX_MESSAGE_BYTES);
    buffer_append(parts, slice.data, slice.size);
    if (parts->failed)
        return fields_fail(f, "out of memory for a message in parts");
    r->whole_parts = last ? parts : NULL;
    return last && unpack_message(&r->unpacker, (bytes){parts->data, parts->size}, f, &r->error) &&
           (wire_message_type(f) != MESSAGE_PART || fields_fail(f, "a part holds another part"));
}

/* Replaces `f`, whose bytes are `body`, with any message that it holds or stands for. Returns false if there
 * is nothing to apply. */
static bool unwrap(replica *r, bytes body, fields *f)
{
    message_type type = wire_message_type(f);
    if (type == MESSAGE_MODEL || type == MESSAGE_ASSET || type == MESSAGE_CACHED)
        r->model = (uint32_t)field_unsigned(f, "model", UINT32_MAX);
    if (type != MESSAGE_ASSET && type != MESSAGE_CACHED && type != MESSAGE_COMPRESSED)
        return true;
    if (r->headers_only)
        return false;
    const bool is_cached = type == MESSAGE_CACHED;
    if (is_cached) {
        body = model_cache_find(&r->cache, f);
        if (!fields_ok(f) || !unpack_message(&r->unpacker, body, f, &r->error))
            return false;
        type = wire_message_type(f);
    } else if (field(f, "hash")) {
        r->to_save_hash = field_unsigned(f, "hash", UINT64_MAX);
        r->to_save = body;
    }
    if (type == MESSAGE_ASSET) {
        const bytes content = wire_asset_content(f);
        return fields_ok(f) && unpack_message(&r->unpacker, content, f, &r->error);
    }
    if (wire_expand(f, &r->expanded, &r->unpacker) && !is_cached && wire_message_type(f) == MESSAGE_MODEL)
        r->model = (uint32_t)field_unsigned(f, "model", UINT32_MAX);
    return fields_ok(f);
}

static bool next_whole(replica *r, bytes *body, fields *f)
{
    if (r->error.text[0])
        return false;
    if (r->input.failed)
        return error_set(&r->error, "out of memory for the stream");
    if (r->input_used == r->input.size)
        return false;
    bytes stream = {r->input.data + r->input_used, r->input.size - r->input_used};
    const framing_status status = framing_take(&stream, WIRE_MAX_MESSAGE_BYTES, body);
    if (status == FRAMING_TOO_LARGE)
        return error_set(&r->error, "a message claims over %d bytes; is this a sough server?",
                         WIRE_MAX_MESSAGE_BYTES);
    r->input_used = r->input.size - stream.size;
    return status == FRAMING_WHOLE && unpack_message(&r->unpacker, *body, f, &r->error);
}

bool replica_next(replica *r, message_type *type, fields *message)
{
    if (r->whole_parts)
        buffer_free(r->whole_parts);
    r->whole_parts = NULL;
    *message = (fields){.err = &r->error};
    r->to_save = (bytes){0};
    r->to_save_hash = 0;
    for (bytes body = {0}; next_whole(r, &body, message);) {
        if (wire_message_type(message) == MESSAGE_PART && !join_part(r, message))
            continue;
        if (r->whole_parts)
            body = (bytes){r->whole_parts->data, r->whole_parts->size};
        if (!unwrap(r, body, message))
            continue;
        *type = wire_message_type(message);
        apply(r, *type, message);
        return fields_ok(message);
    }
    return false;
}

buffer *replica_input(replica *r)
{
    buffer_consume(&r->input, r->input_used);
    r->input_used = 0;
    return &r->input;
}

bool replica_feed(replica *r, const void *data, size_t size)
{
    buffer_append(replica_input(r), data, size);
    message_type type;
    fields message;
    while (replica_next(r, &type, &message)) {
    }
    return r->error.text[0] == '\0';
}

static void free_frame(held_frame *held)
{
    buffer_free(&held->storage);
    buffer_free(&held->falling);
    id_map_free(&held->records);
}

void replica_free(replica *r)
{
    id_map_free_with_values(&r->models);
    id_map_free_with_values(&r->tiles);
    id_map_free(&r->trees);
    drop_grids_from(r, 0);
    for (size_t i = 0; i < REPLICA_FRAMES_KEPT; i++) {
        free_frame(&r->frames[i]);
        free_frame(&r->pushed[i]);
    }
    damage_free(&r->damage);
    compact_reader_free(&r->compact);
    size_t cursor = 0;
    for (shape_basis *basis; (basis = id_map_next(&r->shapes, &cursor));)
        shape_basis_free(basis);
    id_map_free_with_values(&r->shapes);
    model_cache_free(&r->cache);
    buffer_free(&r->expanded);
    buffer_free(&r->input);
    buffer_free(&r->parts[0]);
    buffer_free(&r->parts[1]);
    buffer_free(&r->joint_scratch);
    buffer_free(&r->leaf_scratch);
    unpacker_free(&r->unpacker);
    *r = (replica){0};
}
