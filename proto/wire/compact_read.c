#include <inttypes.h>

#include "proto/base/heap.h"
#include "proto/wire/compact.h"
#include "proto/wire/finite_check.h"
#include "proto/wire/wood_reader.h"

/* A few bytes can add a tree, so the numbers that a server may have a reader hold are limited. */
enum {
    MOST_VALUES = 64 << 20,
    FULL_WEIGHT = (1 << COMPACT_WEIGHT_BITS) - 1
};

typedef struct held_limb {
    uint32_t limb, weight;
    track flutter;
} held_limb;

typedef struct held_tree {
    uint64_t id;
    uint32_t detail, limb_count;
    wood_reader wood;
    held_limb *limbs;
} held_tree;

typedef struct reading {
    compact_reader *reader;
    bit_reader in;
    uint64_t tick;
    const compact_source *source;
    error *err;
    size_t grid_count, value_count, limb_count; /* that the frame will hold */
} reading;

static void free_track(track *t)
{
    memory_free(t->from);
    *t = (track){0};
}

static void free_limbs(held_limb *limbs, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        free_track(&limbs[i].flutter);
    memory_free(limbs);
}

static void free_tree(held_tree *tree)
{
    wood_reader_free(&tree->wood);
    free_limbs(tree->limbs, tree->limb_count);
    memory_free(tree);
}

/* The lists hold pointers, and NULL for a tree that has moved to the other. */
static held_tree **trees_of(const buffer *list, size_t *count)
{
    *count = list->size / sizeof(held_tree *);
    return (held_tree **)list->data;
}

static void free_trees(buffer *list)
{
    size_t count;
    held_tree **trees = trees_of(list, &count);
    for (size_t i = 0; i < count; i++)
        if (trees[i])
            free_tree(trees[i]);
    list->size = 0;
}

void compact_reader_free(compact_reader *r)
{
    free_trees(&r->trees);
    free_trees(&r->last_trees);
    free_track(&r->grid);
    buffer_free(&r->trees);
    buffer_free(&r->last_trees);
    buffer_free(&r->scratch);
    *r = (compact_reader){0};
}

static bool out_of_memory(reading *g)
{
    return error_set(g->err, "out of memory for a compact frame");
}

static bool is_sound(reading *g)
{
    return !g->in.faulty || error_set(g->err, "a compact frame is cut short or out of range");
}

/* `layout` has the counts. */
static bool read_key(reading *g, track *t, track layout)
{
    layout.from = t->count == layout.count ? t->from : NULL;
    if (!layout.from) {
        free_track(t);
        if (!(layout.from = memory_try_zeroed(2 * (size_t)layout.count, sizeof *layout.from)))
            return out_of_memory(g);
    }
    layout.to = layout.from + layout.count;
    *t = layout;
    track_read_key(t, g->tick, &g->in);
    return is_sound(g);
}

static bool read_advance(reading *g, track *t)
{
    track_read_advance(t, &g->in);
    g->in.faulty |= t->end_tick < g->tick;
    return is_sound(g);
}

static bool count_values(reading *g, size_t count)
{
    g->value_count += count;
    return g->value_count <= MOST_VALUES ||
           error_set(g->err, "a compact frame holds over %d numbers", MOST_VALUES);
}

static bool holds_tick(const reading *g, const track *t)
{
    return t->from && t->end_tick >= g->tick;
}

static bool is_in_order(const reading *g, const track *t)
{
    return t->start_tick < g->tick || error_set(g->err, "a compact frame goes back in time");
}

static float read_real(reading *g)
{
    const uint32_t word = bits_get(&g->in, 32);
    float value;
    memcpy(&value, &word, sizeof value);
    g->in.faulty |= !words_are_tame(&value, 1);
    return value;
}

static bool read_grid_form(reading *g, grid_form *form)
{
    wind_grid *layout = &form->layout;
    layout->x_m = read_real(g);
    layout->z_m = read_real(g);
    layout->cell_m = read_real(g);
    layout->columns = bits_get(&g->in, COMPACT_GRID_SIZE_BITS);
    layout->rows = bits_get(&g->in, COMPACT_GRID_SIZE_BITS);
    form->is_uneven = bits_get(&g->in, 1);
    form->wave_count = bits_get(&g->in, COMPACT_WAVE_COUNT_BITS);
    for (uint32_t i = 0; i < 2 * form->wave_count; i++)
        form->wave_cycles[i / 2][i % 2] = read_real(g);
    g->in.faulty |= layout->cell_m < 1e-3f || layout->columns < 2 || layout->rows < 2;
    return is_sound(g);
}

static bool read_grid(reading *g)
{
    compact_reader *r = g->reader;
    if (!bits_get(&g->in, 1))
        return is_sound(g);
    g->grid_count = 1 + bits_get(&g->in, 1);
    if (g->grid_count == 1)
        return read_advance(g, &r->grid);
    return read_grid_form(g, &r->grid_form) && read_key(g, &r->grid, grid_track_of(&r->grid_form));
}

/* Limbs that stay keep their tracks. */
static bool read_limbs(reading *g, held_tree *tree, uint32_t count)
{
    held_limb *limbs = count ? memory_try_zeroed(count, sizeof *limbs) : NULL;
    if (count && !limbs)
        return out_of_memory(g);
    for (uint32_t i = 0, at = 0, next = 0; i < count && !g->in.faulty; next = limbs[i++].limb + 1) {
        limbs[i].limb = next + bits_get_number(&g->in, 0);
        limbs[i].weight = bits_get(&g->in, 1) ? bits_get(&g->in, COMPACT_WEIGHT_BITS) : FULL_WEIGHT;
        g->in.faulty |= limbs[i].limb >= tree->wood.form.skeleton->limb_count;
        while (at < tree->limb_count && tree->limbs[at].limb < limbs[i].limb)
            at++;
        if (at < tree->limb_count && tree->limbs[at].limb == limbs[i].limb) {
            limbs[i].flutter = tree->limbs[at].flutter;
            tree->limbs[at].flutter = (track){0};
        }
    }
    free_limbs(tree->limbs, tree->limb_count);
    tree->limbs = limbs;
    tree->limb_count = count;
    return is_sound(g);
}

static bool read_layout(reading *g, held_tree *tree)
{
    const uint32_t tier = bits_get(&g->in, COMPACT_TIER_BITS), levels = bits_get_number(&g->in, 0);
    const bool eases = bits_get(&g->in, 1);
    g->in.faulty |= levels > tree->wood.form.skeleton->level_count;
    if (!is_sound(g))
        return false;
    if (tier > shape_top_tier(tree->wood.form.basis))
        return error_set(g->err, "tree %" PRIu64 " has a record before its model's shapes", tree->id);
    wood_reader_expect(&tree->wood, (wood_layout){(uint8_t)tier, (uint8_t)levels}, eases);
    return true;
}

static bool read_revision(reading *g, held_tree *tree)
{
    const skeleton *s = tree->wood.form.skeleton;
    if (bits_get(&g->in, 1))
        tree->detail = bits_get(&g->in, COMPACT_DETAIL_BITS);
    if (bits_get(&g->in, 1) && !read_layout(g, tree))
        return false;
    const bool has_limbs = bits_get(&g->in, 1);
    const uint32_t limb_count = has_limbs ? bits_get_number(&g->in, 0) : 0;
    g->in.faulty |= tree->detail > s->level_count * COMPACT_DETAIL_STEPS || limb_count > s->limb_count;
    return is_sound(g) && (!has_limbs || read_limbs(g, tree, limb_count));
}

/* Takes ownership of `tree`, even if it fails. */
static bool list_tree(reading *g, held_tree *tree)
{
    buffer_append(&g->reader->trees, &tree, sizeof(held_tree *));
    if (!g->reader->trees.failed)
        return true; /* NOLINT(clang-analyzer-unix.Malloc): the list has it */
    free_tree(tree);
    return out_of_memory(g);
}

static bool add_tree(reading *g)
{
    uint64_t id = bits_get(&g->in, 32);
    id |= bits_get(&g->in, 1) ? (uint64_t)bits_get(&g->in, 32) << 32 : 0;
    const wood_form form = g->source->find(g->source->context, id);
    if (!is_sound(g))
        return false;
    if (!form.skeleton || !form.skeleton->packing)
        return error_set(g->err, "tree %" PRIu64 " has a record before its tile and model", id);
    held_tree *tree = memory_try_zeroed(1, sizeof *tree);
    if (!tree)
        return out_of_memory(g);
    tree->id = id;
    tree->wood.form = form;
    return list_tree(g, tree) && read_revision(g, tree);
}

static bool read_changes(reading *g)
{
    size_t last_count, at = 0;
    held_tree **last = trees_of(&g->reader->last_trees, &last_count);
    for (;;) {
        size_t moving = bits_get_number(&g->in, 2);
        const compact_change change = (compact_change)bits_get(&g->in, COMPACT_CHANGE_BITS);
        moving += change == CHANGE_REVISE;
        g->in.faulty |= moving + (change == CHANGE_DROP) > last_count - at;
        if (!is_sound(g))
            return false;
        held_tree *tree = NULL;
        for (; moving > 0; moving--) {
            tree = last[at];
            last[at++] = NULL;
            if (!list_tree(g, tree))
                return false;
        }
        at += change == CHANGE_DROP;
        if (change == CHANGE_END)
            return true;
        if ((change == CHANGE_ADD && !add_tree(g)) || (change == CHANGE_REVISE && !read_revision(g, tree)))
            return false;
    }
}

static float detail_of(const held_tree *tree)
{
    return (float)tree->detail / COMPACT_DETAIL_STEPS;
}

static bool read_wood(reading *g, held_tree *tree)
{
    wood_reader *wood = &tree->wood;
    if (!wood->expects_key && holds_tick(g, &wood->track))
        return is_in_order(g, &wood->track);
    const bool is_key = bits_get(&g->in, 1);
    g->in.faulty |= wood->expects_key && !is_key;
    if (!is_sound(g))
        return false;
    if (!is_key)
        return read_advance(g, &wood->track) &&
               (wood_reader_take_advance(wood, &g->reader->scratch) || out_of_memory(g));
    if (!wood_reader_end_track(wood, g->tick))
        return out_of_memory(g);
    return read_key(g, &wood->track, wood_track_of(&wood->form)) &&
           (wood_reader_take_key(wood, g->tick, detail_of(tree), &g->reader->scratch) || out_of_memory(g));
}

static bool read_flutter(reading *g, held_limb *limb, const skeleton *s)
{
    const track layout = leaf_track_of(s->limbs[limb->limb]);
    if (!count_values(g, layout.count))
        return false;
    if (holds_tick(g, &limb->flutter))
        return is_in_order(g, &limb->flutter);
    return bits_get(&g->in, 1) ? read_key(g, &limb->flutter, layout) : read_advance(g, &limb->flutter);
}

static bool read_tracks(reading *g)
{
    size_t count;
    held_tree **trees = trees_of(&g->reader->trees, &count);
    for (size_t i = 0; i < count; i++) {
        held_tree *tree = trees[i];
        if (!read_wood(g, tree) || !count_values(g, 3 * wood_reader_vectors(&tree->wood, g->tick)))
            return false;
        for (uint32_t limb = 0; limb < tree->limb_count; limb++)
            if (!read_flutter(g, &tree->limbs[limb], tree->wood.form.skeleton))
                return false;
        g->limb_count += tree->limb_count;
    }
    return true;
}

/* The parts of a frame's storage that are still free. */
typedef struct room {
    limb_record *limbs;
    float *values;
} room;

/* NULL if out of memory. Good until the next call. */
static float *sampled(const reading *g, const track *t, uint64_t tick)
{
    g->reader->scratch.size = 0;
    float *values = (float *)buffer_extend(&g->reader->scratch, t->count * sizeof(float));
    if (values)
        track_sample(t, tick, values);
    return values;
}

static bool sample_tree(reading *g, held_tree *tree, room *free_room, tree_record *out)
{
    const skeleton *s = tree->wood.form.skeleton;
    const pose_source pose =
        wood_reader_draw(&tree->wood, g->tick, detail_of(tree), (vec3 *)free_room->values);
    *out = (tree_record){tree->id,
                         pose,
                         pose.joint_count,
                         tree->limb_count,
                         free_room->limbs,
                         wood_reader_is_easing(&tree->wood, g->tick) || tree->wood.eased_tick == g->tick - 1};
    free_room->values += 3 * wood_reader_vectors(&tree->wood, g->tick);
    for (const held_limb *limb = tree->limbs; limb && limb < tree->limbs + tree->limb_count; limb++) {
        const skeleton_limb leaves = s->limbs[limb->limb];
        const float *values = sampled(g, &limb->flutter, g->tick);
        if (!values)
            return out_of_memory(g);
        leaf_hinge *hinges = (leaf_hinge *)free_room->values;
        leaf_track_hinges(s, leaves, values, (double)g->tick / g->source->rate_hz, hinges);
        *free_room->limbs++ =
            (limb_record){limb->limb, (float)limb->weight / FULL_WEIGHT, leaves.leaf_count, hinges};
        free_room->values += 2 * (size_t)leaves.leaf_count;
    }
    return true;
}

static bool sample_frame(reading *g, buffer *storage, frame *f)
{
    const compact_reader *r = g->reader;
    const size_t grid_values = grid_value_count(&r->grid_form.layout);
    size_t count;
    held_tree **trees = trees_of(&r->trees, &count);
    storage->size = 0;
    wind_grid *grids = (wind_grid *)buffer_extend(
        storage, 2 * sizeof(wind_grid) + count * sizeof(tree_record) + g->limb_count * sizeof(limb_record) +
                     (g->value_count + g->grid_count * grid_values) * sizeof(float));
    if (!grids)
        return out_of_memory(g);
    tree_record *records = (tree_record *)(grids + 2);
    room free_room = {.limbs = (limb_record *)(records + count)};
    free_room.values = (float *)(free_room.limbs + g->limb_count);
    for (size_t i = 0; i < g->grid_count; i++, free_room.values += grid_values) {
        grids[i] = r->grid_form.layout;
        grids[i].tick = i + 1 < g->grid_count ? r->grid.start_tick : r->grid.end_tick;
        grids[i].winds_m_s = free_room.values;
        const float *values = sampled(g, &r->grid, grids[i].tick);
        if (!values)
            return out_of_memory(g);
        grid_track_winds(&r->grid_form, values, grids[i].winds_m_s);
    }
    for (size_t i = 0; i < count; i++)
        if (!sample_tree(g, trees[i], &free_room, &records[i]))
            return false;
    f->grid_count = (uint32_t)g->grid_count;
    f->grids = grids;
    f->record_count = (uint32_t)count;
    f->records = records;
    return true;
}

bool compact_read_frame(compact_reader *r, bytes bits, const compact_source *source, buffer *storage,
                        frame *f, error *err)
{
    reading g = {.reader = r, .in.from = bits, .tick = f->tick, .source = source, .err = err};
    if (bits_get(&g.in, 1))
        compact_reader_free(r);
    const buffer spare = r->last_trees;
    r->last_trees = r->trees;
    r->trees = spare;
    const bool listed = read_grid(&g) && read_changes(&g);
    free_trees(&r->last_trees);
    return listed && read_tracks(&g) && sample_frame(&g, storage, f);
}
