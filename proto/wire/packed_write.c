#include <stdlib.h>

#include "proto/wire/packed.h"
#include "proto/wire/write_stream.h"

enum {
    DUE_AT_ONCE = 16
};

typedef struct sent_limb {
    uint32_t limb, weight;
    sent_span span;
} sent_limb;

typedef struct sent_tree {
    uint64_t id;
    uint32_t detail, limb_count;
    sent_limb *limbs;
    sent_span wood[SLOT_FIRST_LIMB];
} sent_tree;

typedef struct sent_entry {
    uint32_t order, revision;
    uint64_t due_tick;
    sent_tree *sent;
    const packed_tree *tree; /* in this frame */
} sent_entry;

static void free_tree(sent_tree *sent)
{
    free(sent->limbs);
    free(sent);
}

static void forget_trees(packed_writer *w)
{
    const sent_entry *entries = (const sent_entry *)w->trees.data;
    for (size_t i = 0; i < w->trees.size / sizeof *entries; i++)
        free_tree(entries[i].sent);
    w->trees.size = 0;
}

void packed_writer_free(packed_writer *w)
{
    forget_trees(w);
    buffer_free(&w->trees);
    buffer_free(&w->last_trees);
    buffer_free(&w->bits.words);
    *w = (packed_writer){0};
}

static uint32_t wood_slots(const sent_tree *tree)
{
    return SLOT_FIRST_LEVEL + (tree->detail + PACKED_DETAIL_STEPS - 1) / PACKED_DETAIL_STEPS;
}

static void write_shape(packed_writer *w, const sent_tree *tree)
{
    bits_put(&w->bits, tree->detail, PACKED_DETAIL_BITS);
    bits_put_number(&w->bits, tree->limb_count, 0);
    for (uint32_t i = 0, next = 0; i < tree->limb_count; next = tree->limbs[i++].limb + 1) {
        bits_put_number(&w->bits, tree->limbs[i].limb - next, 0);
        bits_put(&w->bits, tree->limbs[i].weight, PACKED_WEIGHT_BITS);
    }
}

/* Takes a tree's new shape, with the spans that it keeps. Returns whether the shape differs. */
static bool reshape(packed_writer *w, const packed_tree *tree, sent_tree *sent)
{
    const sent_tree last = *sent;
    sent->detail = (uint32_t)ceilf(tree->detail * PACKED_DETAIL_STEPS);
    sent->limbs = tree->limb_count ? calloc(tree->limb_count, sizeof *sent->limbs) : NULL;
    sent->limb_count = sent->limbs ? tree->limb_count : 0;
    w->bits.words.failed |= sent->limb_count != tree->limb_count;
    for (uint32_t slot = wood_slots(sent); slot < wood_slots(&last); slot++)
        sent->wood[slot] = (sent_span){0};

    bool same = sent->detail == last.detail && sent->limb_count == last.limb_count;
    for (uint32_t i = 0, at = 0; i < sent->limb_count; i++) {
        sent_limb *limb = &sent->limbs[i];
        limb->limb = tree->limbs[i].limb;
        limb->weight = (uint32_t)lroundf(tree->limbs[i].weight * ((1 << PACKED_WEIGHT_BITS) - 1));
        while (at < last.limb_count && last.limbs[at].limb < limb->limb)
            at++;
        const bool kept = at < last.limb_count && last.limbs[at].limb == limb->limb;
        limb->span = kept ? last.limbs[at].span : limb->span;
        same = same && kept && last.limbs[at].weight == limb->weight;
    }
    free(last.limbs);
    return !same;
}

static void write_change(packed_writer *w, uint32_t *unchanged, packed_change change)
{
    bits_put_number(&w->bits, *unchanged, 2);
    bits_put(&w->bits, change, PACKED_CHANGE_BITS);
    *unchanged = 0;
}

/* Returns false if out of memory. */
static bool add_tree(packed_writer *w, uint32_t *unchanged, const packed_entry *entry, sent_entry *out)
{
    const uint64_t id = entry->tree->id;
    *out = (sent_entry){entry->order, entry->revision, 0, calloc(1, sizeof(sent_tree)), entry->tree};
    w->bits.words.failed |= !out->sent;
    if (!out->sent)
        return false;
    out->sent->id = id;
    reshape(w, entry->tree, out->sent);
    write_change(w, unchanged, CHANGE_ADD);
    bits_put(&w->bits, (uint32_t)id, 32);
    bits_put(&w->bits, id >> 32 != 0, 1);
    bits_put(&w->bits, id >> 32, id >> 32 ? 32 : 0);
    write_shape(w, out->sent);
    return true;
}

static void keep_tree(packed_writer *w, uint32_t *unchanged, const packed_entry *entry, sent_entry *kept)
{
    kept->tree = entry->tree;
    if (kept->revision == entry->revision || !reshape(w, entry->tree, kept->sent)) {
        ++*unchanged;
    } else {
        write_change(w, unchanged, CHANGE_RESHAPE);
        write_shape(w, kept->sent);
        kept->due_tick = 0;
    }
    kept->revision = entry->revision;
}

/* A tree that has been removed may have left its place in the order to another. */
static bool is_gone(const sent_entry *last, const packed_entry *next)
{
    return last->order < next->order || (last->order == next->order && last->revision != next->revision &&
                                         last->sent->id != next->tree->id);
}

/* Moves the last frame's trees to `entries`, and returns how many there now are. */
static size_t write_changes(packed_writer *w, const packed_frame *f, sent_entry *entries)
{
    const sent_entry *last = (const sent_entry *)w->last_trees.data;
    const size_t last_count = w->last_trees.size / sizeof *last;
    uint32_t unchanged = 0;
    size_t count = 0;
    for (size_t i = 0, at = 0; i < f->tree_count || at < last_count;) {
        if (i < f->tree_count && !f->trees[i].tree) {
            i++;
        } else if (at < last_count && (i == f->tree_count || is_gone(&last[at], &f->trees[i]))) {
            write_change(w, &unchanged, CHANGE_DROP);
            free_tree(last[at++].sent);
        } else if (at < last_count && last[at].order == f->trees[i].order) {
            entries[count] = last[at++];
            keep_tree(w, &unchanged, &f->trees[i++], &entries[count++]);
        } else {
            count += add_tree(w, &unchanged, &f->trees[i++], &entries[count]);
        }
    }
    write_change(w, &unchanged, CHANGE_END);
    return count;
}

static bool needs_key(const sent_span *sent, const broadcast *b)
{
    return sent->serial != b->serial || sent->end_tick != b->track.start_tick;
}

static void write_track(packed_writer *w, uint64_t tick, sent_span *sent, const broadcast *b)
{
    if (sent->end_tick >= tick)
        return;
    bits_put(&w->bits, needs_key(sent, b), 1);
    if (needs_key(sent, b))
        track_write_key(&b->track, tick, &w->bits);
    else
        bits_append(&w->bits, b->advance, b->advance_bits);
    *sent = (sent_span){b->serial, b->track.end_tick};
}

static void put_real(bit_writer *bits, float value)
{
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    bits_put(bits, word, 32);
}

static void write_grid(packed_writer *w, uint64_t tick, const packed_frame *f)
{
    /* A new grid does not wait for the old one's span, which after a jump is of somewhere else. */
    const bool due = f->grid_layout && (w->grid.end_tick < tick || w->grid.serial != f->grid->serial);
    bits_put(&w->bits, due, 1);
    if (!due)
        return;
    bits_put(&w->bits, needs_key(&w->grid, f->grid), 1);
    if (needs_key(&w->grid, f->grid)) {
        put_real(&w->bits, f->grid_layout->x_m);
        put_real(&w->bits, f->grid_layout->z_m);
        put_real(&w->bits, f->grid_layout->cell_m);
        bits_put(&w->bits, f->grid_layout->columns, PACKED_GRID_SIZE_BITS);
        bits_put(&w->bits, f->grid_layout->rows, PACKED_GRID_SIZE_BITS);
        track_write_key(&f->grid->track, tick, &w->bits);
    } else {
        bits_append(&w->bits, f->grid->advance, f->grid->advance_bits);
    }
    w->grid = (sent_span){f->grid->serial, f->grid->track.end_tick};
}

static void write_tracks(packed_writer *w, uint64_t tick, sent_entry *entry)
{
    sent_tree *sent = entry->sent;
    uint64_t end_tick = UINT64_MAX;
    for (uint32_t i = 0, slots = wood_slots(sent); i < slots + sent->limb_count; i++) {
        sent_span *span = i < slots ? &sent->wood[i] : &sent->limbs[i - slots].span;
        write_track(w, tick, span, i < slots ? entry->tree->wood[i] : entry->tree->limbs[i - slots].hinges);
        end_tick = span->end_tick < end_tick ? span->end_tick : end_tick;
    }
    entry->due_tick = end_tick + 1;
}

/* A few at a time, each stage fetching what the next will read, since all of it is scattered. */
static void write_due(packed_writer *w, uint64_t tick, sent_entry *entries, size_t count)
{
    for (size_t next = 0; next < count;) {
        sent_entry *due[DUE_AT_ONCE];
        size_t found = 0;
        for (; next < count && found < DUE_AT_ONCE; next++) {
            due[found] = &entries[next];
            found += entries[next].due_tick <= tick;
        }
        for (size_t i = 0; i < found; i++) {
            __builtin_prefetch(due[i]->sent);
            __builtin_prefetch(&due[i]->sent->wood[SLOT_FIRST_LEVEL].end_tick);
            __builtin_prefetch(&due[i]->tree->wood[SLOT_FIRST_LEVEL]);
        }
        for (size_t i = 0; i < 2 * found; i++)
            if (due[i / 2]->tree->wood[i % 2]) {
                __builtin_prefetch(due[i / 2]->tree->wood[i % 2]);
                __builtin_prefetch(&due[i / 2]->tree->wood[i % 2]->advance_bits);
            }
        for (size_t i = 0; i < 2 * found; i++)
            if (due[i / 2]->tree->wood[i % 2])
                __builtin_prefetch(due[i / 2]->tree->wood[i % 2]->advance);
        for (size_t i = 0; i < found; i++)
            write_tracks(w, tick, due[i]);
    }
}

void packed_write_frame(packed_writer *w, buffer *out, const frame *header, const packed_frame *f)
{
    if (!w->started) {
        forget_trees(w);
        w->grid = (sent_span){0};
    }
    w->last_trees.size = 0;
    sent_entry *entries = (sent_entry *)buffer_extend(&w->last_trees, (f->tree_count + 1) * sizeof *entries);
    out->failed |= !entries;
    if (!entries)
        return;
    const buffer last = w->trees;
    w->trees = w->last_trees;
    w->last_trees = last;

    bits_clear(&w->bits);
    bits_put(&w->bits, !w->started, 1);
    w->started = true;
    write_grid(w, header->tick, f);
    const size_t count = write_changes(w, f, entries);
    w->trees.size = count * sizeof *entries;
    write_due(w, header->tick, entries, count);
    const bytes packed = bits_finish(&w->bits);
    out->failed |= w->bits.words.failed;
    wire_write_packed_frame(out, header, packed.data, packed.size);
}
