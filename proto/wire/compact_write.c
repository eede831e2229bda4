
#include "proto/base/heap.h"
#include "proto/wire/compact.h"
#include "proto/wire/write_stream.h"

enum {
    DUE_AT_ONCE = 16
};

typedef struct sent_limb {
    uint32_t limb, weight;
    sent_span span;
} sent_limb;

typedef struct sent_tree {
    sent_span wood;
    uint64_t id, first_tick;
    uint32_t detail, limb_count;
    sent_limb *limbs;
} sent_tree;

/* What differs in a tree since the last frame. */
typedef struct revision {
    bool detail, wood, limbs;
} revision;

typedef struct sent_entry {
    uint32_t order, revision;
    uint64_t due_tick;
    sent_tree *sent;
    const compact_tree *tree; /* in this frame */
} sent_entry;

static void free_tree(sent_tree *sent)
{
    memory_free(sent->limbs);
    memory_free(sent);
}

static void forget_trees(compact_writer *w)
{
    const sent_entry *entries = (const sent_entry *)w->trees.data;
    for (size_t i = 0; i < w->trees.size / sizeof *entries; i++)
        free_tree(entries[i].sent);
    w->trees.size = 0;
}

void compact_writer_free(compact_writer *w)
{
    forget_trees(w);
    buffer_free(&w->trees);
    buffer_free(&w->last_trees);
    buffer_free(&w->bits.words);
    *w = (compact_writer){0};
}

static uint32_t weight_steps(float weight)
{
    return (uint32_t)lroundf(weight * ((1 << COMPACT_WEIGHT_BITS) - 1));
}

static bool has_same_limbs(const compact_tree *tree, const sent_tree *sent)
{
    bool same = sent->limb_count == tree->limb_count;
    for (uint32_t i = 0; same && i < tree->limb_count; i++)
        same = sent->limbs[i].limb == tree->limbs[i].limb &&
               sent->limbs[i].weight == weight_steps(tree->limbs[i].weight);
    return same;
}

/* Limbs that stay keep their spans. */
static void write_limbs(compact_writer *w, const compact_tree *tree, sent_tree *sent)
{
    const sent_tree last = *sent;
    sent->limbs = tree->limb_count ? memory_try_zeroed(tree->limb_count, sizeof *sent->limbs) : NULL;
    sent->limb_count = sent->limbs ? tree->limb_count : 0;
    w->bits.words.failed |= sent->limb_count != tree->limb_count;
    bits_put_number(&w->bits, sent->limb_count, 0);
    for (uint32_t i = 0, at = 0, next = 0; i < sent->limb_count; next = sent->limbs[i++].limb + 1) {
        sent_limb *limb = &sent->limbs[i];
        *limb = (sent_limb){tree->limbs[i].limb, .weight = weight_steps(tree->limbs[i].weight)};
        while (at < last.limb_count && last.limbs[at].limb < limb->limb)
            at++;
        if (at < last.limb_count && last.limbs[at].limb == limb->limb)
            limb->span = last.limbs[at].span;
        const bool is_fading = limb->weight < weight_steps(1);
        bits_put_number(&w->bits, limb->limb - next, 0);
        bits_put(&w->bits, is_fading | (is_fading ? limb->weight << 1 : 0),
                 1 + is_fading * COMPACT_WEIGHT_BITS);
    }
    memory_free(last.limbs);
}

static uint32_t detail_steps(const compact_tree *tree)
{
    return (uint32_t)ceilf(tree->detail * COMPACT_DETAIL_STEPS);
}

static revision revision_of(const compact_tree *tree, const sent_tree *sent)
{
    return (revision){detail_steps(tree) != sent->detail,
                      tree->wood->serial != sent->wood.serial || tree->first_tick != sent->first_tick,
                      !has_same_limbs(tree, sent)};
}

static void write_revision(compact_writer *w, revision differs, const compact_tree *tree, sent_tree *sent)
{
    bits_put(&w->bits, differs.detail, 1);
    if (differs.detail)
        bits_put(&w->bits, sent->detail = detail_steps(tree), COMPACT_DETAIL_BITS);
    bits_put(&w->bits, differs.wood, 1);
    if (differs.wood) {
        bits_put(&w->bits, tree->wood->layout.tier, COMPACT_TIER_BITS);
        bits_put_number(&w->bits, tree->wood->layout.levels, 0);
        bits_put(&w->bits, tree->eases, 1);
        sent->wood = (sent_span){0};
        sent->first_tick = tree->first_tick;
    }
    bits_put(&w->bits, differs.limbs, 1);
    if (differs.limbs)
        write_limbs(w, tree, sent);
}

static void write_change(compact_writer *w, uint32_t *unchanged, compact_change change)
{
    bits_put_number(&w->bits, *unchanged, 2);
    bits_put(&w->bits, change, COMPACT_CHANGE_BITS);
    *unchanged = 0;
}

/* Returns false if out of memory. */
static bool add_tree(compact_writer *w, uint32_t *unchanged, const compact_entry *entry, sent_entry *out)
{
    const uint64_t id = entry->tree->id;
    *out =
        (sent_entry){entry->order, entry->revision, 0, memory_try_zeroed(1, sizeof(sent_tree)), entry->tree};
    w->bits.words.failed |= !out->sent;
    if (!out->sent)
        return false;
    out->sent->id = id;
    write_change(w, unchanged, CHANGE_ADD);
    bits_put(&w->bits, (uint32_t)id, 32);
    bits_put(&w->bits, id >> 32 != 0, 1);
    bits_put(&w->bits, id >> 32, id >> 32 ? 32 : 0);
    write_revision(w, revision_of(entry->tree, out->sent), entry->tree, out->sent);
    return true;
}

static void keep_tree(compact_writer *w, uint32_t *unchanged, const compact_entry *entry, sent_entry *kept)
{
    kept->tree = entry->tree;
    const revision differs =
        kept->revision == entry->revision ? (revision){0} : revision_of(entry->tree, kept->sent);
    if (!differs.detail && !differs.wood && !differs.limbs) {
        ++*unchanged;
    } else {
        write_change(w, unchanged, CHANGE_REVISE);
        write_revision(w, differs, entry->tree, kept->sent);
        kept->due_tick = 0;
    }
    kept->revision = entry->revision;
}

/* A tree that has been removed may have left its place in the order to another. */
static bool is_gone(const sent_entry *last, const compact_entry *next)
{
    return last->order < next->order || (last->order == next->order && last->revision != next->revision &&
                                         last->sent->id != next->tree->id);
}

/* Moves the last frame's trees to `entries`, and returns how many there now are. */
static size_t write_changes(compact_writer *w, const compact_frame *f, sent_entry *entries)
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
    return sent->serial != b->serial || sent->end_tick != b->track.start_tick || b->advance_bits == 0;
}

static void write_track(compact_writer *w, uint64_t tick, sent_span *sent, const broadcast *b)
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

static void write_grid_form(bit_writer *bits, const grid_form *form)
{
    put_real(bits, form->layout.x_m);
    put_real(bits, form->layout.z_m);
    put_real(bits, form->layout.cell_m);
    bits_put(bits, form->layout.columns, COMPACT_GRID_SIZE_BITS);
    bits_put(bits, form->layout.rows, COMPACT_GRID_SIZE_BITS);
    bits_put(bits, form->is_uneven, 1);
    bits_put(bits, form->wave_count, COMPACT_WAVE_COUNT_BITS);
    for (uint32_t i = 0; i < 2 * form->wave_count; i++)
        put_real(bits, form->wave_cycles[i / 2][i % 2]);
}

static void write_grid(compact_writer *w, uint64_t tick, const compact_frame *f)
{
    /* A new grid does not wait for the old one's span, which after a jump is of somewhere else. */
    const bool due = f->grid_form && (w->grid.end_tick < tick || w->grid.serial != f->grid->serial);
    bits_put(&w->bits, due, 1);
    if (!due)
        return;
    bits_put(&w->bits, needs_key(&w->grid, f->grid), 1);
    if (needs_key(&w->grid, f->grid)) {
        write_grid_form(&w->bits, f->grid_form);
        track_write_key(&f->grid->track, tick, &w->bits);
    } else {
        bits_append(&w->bits, f->grid->advance, f->grid->advance_bits);
    }
    w->grid = (sent_span){f->grid->serial, f->grid->track.end_tick};
}

static void write_tracks(compact_writer *w, uint64_t tick, sent_entry *entry)
{
    sent_tree *sent = entry->sent;
    write_track(w, tick, &sent->wood, entry->tree->wood);
    uint64_t end_tick = sent->wood.end_tick;
    for (uint32_t i = 0; i < sent->limb_count; i++) {
        sent_span *span = &sent->limbs[i].span;
        write_track(w, tick, span, entry->tree->limbs[i].flutter);
        end_tick = span->end_tick < end_tick ? span->end_tick : end_tick;
    }
    entry->due_tick = end_tick + 1;
}

/* A few at a time, each stage fetching what the next will read, since all of it is scattered. */
static void write_due(compact_writer *w, uint64_t tick, sent_entry *entries, size_t count)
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
            __builtin_prefetch(due[i]->tree);
        }
        for (size_t i = 0; i < found; i++)
            __builtin_prefetch(due[i]->tree->wood);
        for (size_t i = 0; i < found; i++)
            __builtin_prefetch(due[i]->tree->wood->advance);
        for (size_t i = 0; i < found; i++)
            write_tracks(w, tick, due[i]);
    }
}

void compact_write_frame(compact_writer *w, buffer *out, const frame *header, const compact_frame *f)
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
    write_grid(w, header->tick, f);
    const size_t count = write_changes(w, f, entries);
    w->trees.size = count * sizeof *entries;
    write_due(w, header->tick, entries, count);
    const bytes compact = bits_finish(&w->bits);
    out->failed |= w->bits.words.failed;
    wire_write_compact_frame(out, header, w->started ? &w->header : NULL, compact);
    w->header = *header;
    w->started = true;
}
