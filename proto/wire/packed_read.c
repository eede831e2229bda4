#include <inttypes.h>
#include <stdlib.h>

#include "proto/wire/finite_check.h"
#include "proto/wire/packed.h"

/* A few bytes can add a tree, so the numbers that a server may have a reader hold are limited. */
enum {
    MOST_VALUES = 64 << 20
};

typedef struct held_limb {
    uint32_t limb, weight;
    track hinges;
} held_limb;

typedef struct held_tree {
    uint64_t id;
    const skeleton *skeleton;
    uint32_t detail, limb_count;
    track wood[SLOT_FIRST_LIMB];
    held_limb *limbs;
} held_tree;

typedef struct reading {
    packed_reader *reader;
    bit_reader in;
    uint64_t tick;
    skeleton_finder *find;
    const void *context;
    error *err;
    size_t grid_count, value_count, limb_count; /* that the frame will hold */
} reading;

static void free_track(track *t)
{
    free(t->from);
    *t = (track){0};
}

static void free_limbs(held_limb *limbs, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        free_track(&limbs[i].hinges);
    free(limbs);
}

static void free_tree(held_tree *tree)
{
    for (int slot = 0; slot < SLOT_FIRST_LIMB; slot++)
        free_track(&tree->wood[slot]);
    free_limbs(tree->limbs, tree->limb_count);
    free(tree);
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

void packed_reader_free(packed_reader *r)
{
    free_trees(&r->trees);
    free_trees(&r->last_trees);
    free_track(&r->grid);
    buffer_free(&r->trees);
    buffer_free(&r->last_trees);
    buffer_free(&r->values);
    *r = (packed_reader){0};
}

static bool out_of_memory(reading *g)
{
    return error_set(g->err, "out of memory for a packed frame");
}

static bool is_sound(reading *g)
{
    return !g->in.faulty || error_set(g->err, "a packed frame is cut short or out of range");
}

static bool read_key(reading *g, track *t, uint32_t count)
{
    if (!t->from || t->count != count) {
        free_track(t);
        t->from = calloc(2 * (size_t)count + 1, sizeof *t->from);
        if (!t->from)
            return out_of_memory(g);
        t->to = t->from + count;
        t->count = count;
    }
    track_read_key(t, g->tick, &g->in);
    return is_sound(g);
}

static bool read_advance(reading *g, track *t)
{
    track_read_advance(t, &g->in);
    g->in.faulty |= t->end_tick < g->tick;
    return is_sound(g);
}

static bool read_track(reading *g, track *t, const skeleton *s, uint32_t slot)
{
    const uint32_t count = t->from ? t->count : track_layout_count(s, slot);
    g->value_count += count;
    if (g->value_count > MOST_VALUES)
        return error_set(g->err, "a packed frame holds over %d numbers", MOST_VALUES);
    if (t->from && t->end_tick >= g->tick)
        return t->start_tick < g->tick || error_set(g->err, "a packed frame goes back in time");
    return bits_get(&g->in, 1) ? read_key(g, t, count) : read_advance(g, t);
}

static bool read_grid(reading *g)
{
    packed_reader *r = g->reader;
    if (!bits_get(&g->in, 1))
        return is_sound(g);
    g->grid_count = 1 + bits_get(&g->in, 1);
    if (g->grid_count == 1)
        return read_advance(g, &r->grid);
    uint32_t words[3];
    float place[3];
    for (int i = 0; i < 3; i++)
        words[i] = bits_get(&g->in, 32);
    memcpy(place, words, sizeof place);
    wind_grid *layout = &r->grid_layout;
    *layout = (wind_grid){.x_m = place[0], .z_m = place[1], .cell_m = place[2]};
    layout->columns = bits_get(&g->in, PACKED_GRID_SIZE_BITS);
    layout->rows = bits_get(&g->in, PACKED_GRID_SIZE_BITS);
    g->in.faulty |=
        !words_are_tame(place, 3) || layout->cell_m < 1e-3f || layout->columns < 2 || layout->rows < 2;
    return is_sound(g) && read_key(g, &r->grid, 2 * layout->columns * layout->rows);
}

static uint32_t levels_of(const held_tree *tree)
{
    return (tree->detail + PACKED_DETAIL_STEPS - 1) / PACKED_DETAIL_STEPS;
}

/* Limbs that stay keep their tracks. */
static bool read_limbs(reading *g, held_tree *tree, uint32_t count)
{
    held_limb *limbs = count ? calloc(count, sizeof *limbs) : NULL;
    if (count && !limbs)
        return out_of_memory(g);
    for (uint32_t i = 0, at = 0, next = 0; i < count && !g->in.faulty; next = limbs[i++].limb + 1) {
        limbs[i].limb = next + bits_get_number(&g->in, 0);
        limbs[i].weight = bits_get(&g->in, PACKED_WEIGHT_BITS);
        g->in.faulty |= limbs[i].limb >= tree->skeleton->limb_count;
        while (at < tree->limb_count && tree->limbs[at].limb < limbs[i].limb)
            at++;
        if (at < tree->limb_count && tree->limbs[at].limb == limbs[i].limb) {
            limbs[i].hinges = tree->limbs[at].hinges;
            tree->limbs[at].hinges = (track){0};
        }
    }
    free_limbs(tree->limbs, tree->limb_count);
    tree->limbs = limbs;
    tree->limb_count = count;
    return is_sound(g);
}

static bool read_shape(reading *g, held_tree *tree)
{
    tree->detail = bits_get(&g->in, PACKED_DETAIL_BITS);
    const uint32_t limb_count = bits_get_number(&g->in, 0);
    g->in.faulty |= levels_of(tree) > tree->skeleton->level_count || limb_count > tree->skeleton->limb_count;
    for (uint32_t level = levels_of(tree); level < SKELETON_MAX_LEVELS; level++)
        free_track(&tree->wood[SLOT_FIRST_LEVEL + level]);
    return is_sound(g) && read_limbs(g, tree, limb_count);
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
    const skeleton *s = g->find(g->context, id);
    if (!is_sound(g))
        return false;
    if (!s || !s->packing)
        return error_set(g->err, "tree %" PRIu64 " has a record before its tile and model", id);
    held_tree *tree = calloc(1, sizeof *tree);
    if (!tree)
        return out_of_memory(g);
    tree->id = id;
    tree->skeleton = s;
    return list_tree(g, tree) && read_shape(g, tree);
}

static bool read_changes(reading *g)
{
    size_t last_count, at = 0;
    held_tree **last = trees_of(&g->reader->last_trees, &last_count);
    for (;;) {
        size_t moving = bits_get_number(&g->in, 2);
        const packed_change change = (packed_change)bits_get(&g->in, PACKED_CHANGE_BITS);
        moving += change == CHANGE_RESHAPE;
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
        if ((change == CHANGE_ADD && !add_tree(g)) || (change == CHANGE_RESHAPE && !read_shape(g, tree)))
            return false;
    }
}

static bool read_tracks(reading *g)
{
    size_t count;
    held_tree **trees = trees_of(&g->reader->trees, &count);
    for (size_t i = 0; i < count; i++) {
        held_tree *tree = trees[i];
        for (uint32_t slot = 0; slot < SLOT_FIRST_LEVEL + levels_of(tree); slot++)
            if (!read_track(g, &tree->wood[slot], tree->skeleton, slot))
                return false;
        for (uint32_t limb = 0; limb < tree->limb_count; limb++)
            if (!read_track(g, &tree->limbs[limb].hinges, tree->skeleton,
                            SLOT_FIRST_LIMB + tree->limbs[limb].limb))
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

static bool sample_tree(reading *g, const held_tree *tree, room *free_room, tree_record *out)
{
    const float detail = (float)tree->detail / PACKED_DETAIL_STEPS;
    vec3 *bends = (vec3 *)free_room->values;
    *out = (tree_record){.tree = tree->id,
                         .pose = {.detail = detail, .bends = bends, .over_lean = true},
                         .joint_count = pose_streamed_joints(tree->skeleton, detail),
                         .limb_count = tree->limb_count,
                         .limbs = free_room->limbs};
    free_room->values += 3 * (size_t)out->joint_count;
    track_sample(&tree->wood[SLOT_WINDS], g->tick, (float *)out->pose.winds_m_s);
    for (uint32_t level = 0; level < levels_of(tree); level++) {
        const track *t = &tree->wood[SLOT_FIRST_LEVEL + level];
        g->reader->values.size = 0;
        void *values = buffer_extend(&g->reader->values, t->count * sizeof(float));
        if (!values)
            return out_of_memory(g);
        track_sample(t, g->tick, values);
        track_layout_unfold(tree->skeleton, level, values, bends);
    }
    for (uint32_t i = 0; i < tree->limb_count; i++) {
        const held_limb *limb = &tree->limbs[i];
        track_sample(&limb->hinges, g->tick, free_room->values);
        *free_room->limbs++ = (limb_record){limb->limb, (float)limb->weight / ((1 << PACKED_WEIGHT_BITS) - 1),
                                            limb->hinges.count / 2, (const leaf_hinge *)free_room->values};
        free_room->values += limb->hinges.count;
    }
    return true;
}

static bool sample_frame(reading *g, buffer *storage, frame *f)
{
    const packed_reader *r = g->reader;
    size_t count;
    held_tree **trees = trees_of(&r->trees, &count);
    storage->size = 0;
    wind_grid *grids = (wind_grid *)buffer_extend(
        storage, 2 * sizeof(wind_grid) + count * sizeof(tree_record) + g->limb_count * sizeof(limb_record) +
                     (g->value_count + g->grid_count * r->grid.count) * sizeof(float));
    if (!grids)
        return out_of_memory(g);
    tree_record *records = (tree_record *)(grids + 2);
    room free_room = {.limbs = (limb_record *)(records + count)};
    free_room.values = (float *)(free_room.limbs + g->limb_count);
    for (size_t i = 0; i < g->grid_count; i++) {
        grids[i] = r->grid_layout;
        grids[i].tick = i + 1 < g->grid_count ? r->grid.start_tick : r->grid.end_tick;
        grids[i].winds_m_s = free_room.values;
        track_sample(&r->grid, grids[i].tick, free_room.values);
        free_room.values += r->grid.count;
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

bool packed_read_frame(packed_reader *r, bytes packed, skeleton_finder *find, const void *context,
                       buffer *storage, frame *f, error *err)
{
    reading g = {
        .reader = r, .in.from = packed, .tick = f->tick, .find = find, .context = context, .err = err};
    if (bits_get(&g.in, 1))
        packed_reader_free(r);
    const buffer spare = r->last_trees;
    r->last_trees = r->trees;
    r->trees = spare;
    const bool listed = read_grid(&g) && read_changes(&g);
    free_trees(&r->last_trees);
    return listed && read_tracks(&g) && sample_frame(&g, storage, f);
}
