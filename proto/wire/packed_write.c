#include "proto/wire/packed.h"
#include "proto/wire/write_stream.h"

typedef struct sent_limb {
    uint32_t limb, weight;
    sent_span span;
} sent_limb;

typedef struct sent_tree {
    uint32_t order, detail;
    uint32_t first_limb, limb_count;
    sent_span wood[SLOT_FIRST_LIMB];
} sent_tree;

void packed_writer_free(packed_writer *w)
{
    buffer_free(&w->trees);
    buffer_free(&w->limbs);
    buffer_free(&w->last_trees);
    buffer_free(&w->last_limbs);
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
    const sent_limb *limbs = (const sent_limb *)w->limbs.data;
    for (uint32_t i = tree->first_limb, next = 0; i < tree->first_limb + tree->limb_count; i++) {
        bits_put_number(&w->bits, limbs[i].limb - next, 0);
        bits_put(&w->bits, limbs[i].weight, PACKED_WEIGHT_BITS);
        next = limbs[i].limb + 1;
    }
}

/* Notes a tree's new shape, with the spans that it keeps from `last`. Returns whether the shape is the same.
 */
static bool carry_over(packed_writer *w, const packed_tree *tree, const sent_tree *last, sent_tree *out)
{
    *out = *last;
    out->order = tree->order;
    out->detail = (uint32_t)ceilf(tree->detail * PACKED_DETAIL_STEPS);
    out->first_limb = (uint32_t)(w->limbs.size / sizeof(sent_limb));
    out->limb_count = tree->limb_count;
    for (uint32_t slot = wood_slots(out); slot < wood_slots(last); slot++)
        out->wood[slot] = (sent_span){0};

    bool same = out->detail == last->detail && out->limb_count == last->limb_count;
    const sent_limb *held = (const sent_limb *)w->last_limbs.data;
    for (uint32_t i = 0, at = last->first_limb, end = at + last->limb_count; i < tree->limb_count; i++) {
        sent_limb limb = {.limb = tree->limbs[i].limb,
                          .weight =
                              (uint32_t)lroundf(tree->limbs[i].weight * ((1 << PACKED_WEIGHT_BITS) - 1))};
        while (at < end && held[at].limb < limb.limb)
            at++;
        const bool kept = at < end && held[at].limb == limb.limb;
        limb.span = kept ? held[at].span : limb.span;
        same = same && kept && held[at].weight == limb.weight;
        buffer_append(&w->limbs, &limb, sizeof limb);
    }
    return same;
}

static void write_change(packed_writer *w, uint32_t *unchanged, packed_change change)
{
    bits_put_number(&w->bits, *unchanged, 2);
    bits_put(&w->bits, change, PACKED_CHANGE_BITS);
    *unchanged = 0;
}

static void write_changes(packed_writer *w, const packed_frame *f, sent_tree *trees)
{
    static const sent_tree nothing = {0};
    const sent_tree *last = (const sent_tree *)w->last_trees.data;
    const size_t last_count = w->last_trees.size / sizeof *last;
    uint32_t unchanged = 0;
    for (size_t i = 0, at = 0; (i < f->tree_count || at < last_count) && !w->limbs.failed;) {
        if (at < last_count && (i == f->tree_count || last[at].order < f->trees[i].order)) {
            write_change(w, &unchanged, CHANGE_DROP);
            at++;
            continue;
        }
        const packed_tree *tree = &f->trees[i];
        const bool held = at < last_count && last[at].order == tree->order;
        if (carry_over(w, tree, held ? &last[at++] : &nothing, &trees[i]) && held) {
            unchanged++;
        } else if (!w->limbs.failed) {
            write_change(w, &unchanged, held ? CHANGE_RESHAPE : CHANGE_ADD);
            if (!held) {
                bits_put(&w->bits, (uint32_t)tree->id, 32);
                bits_put(&w->bits, tree->id >> 32 != 0, 1);
                bits_put(&w->bits, (uint32_t)(tree->id >> 32), tree->id >> 32 ? 32 : 0);
            }
            write_shape(w, &trees[i]);
        }
        i++;
    }
    write_change(w, &unchanged, CHANGE_END);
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
        bits_append(&w->bits, &b->advance);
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
        bits_append(&w->bits, &f->grid->advance);
    }
    w->grid = (sent_span){f->grid->serial, f->grid->track.end_tick};
}

static void turn_over(buffer *now, buffer *last, bool keep)
{
    const buffer spare = *last;
    *last = *now;
    *now = spare;
    now->size = 0;
    last->size = keep ? last->size : 0;
}

void packed_write_frame(packed_writer *w, buffer *out, const frame *header, const packed_frame *f)
{
    turn_over(&w->trees, &w->last_trees, w->started);
    turn_over(&w->limbs, &w->last_limbs, w->started);
    w->grid = w->started ? w->grid : (sent_span){0};
    bits_clear(&w->bits);
    bits_put(&w->bits, !w->started, 1);
    w->started = true;

    write_grid(w, header->tick, f);
    sent_tree *trees = (sent_tree *)buffer_extend(&w->trees, f->tree_count * sizeof *trees);
    if (trees)
        write_changes(w, f, trees);
    out->failed |= !trees || w->limbs.failed;
    sent_limb *limbs = (sent_limb *)w->limbs.data;
    for (uint32_t i = 0; trees && i < f->tree_count && !out->failed; i++) {
        for (uint32_t slot = 0; slot < wood_slots(&trees[i]); slot++)
            write_track(w, header->tick, &trees[i].wood[slot], f->trees[i].wood[slot]);
        for (uint32_t limb = 0; limb < trees[i].limb_count; limb++)
            write_track(w, header->tick, &limbs[trees[i].first_limb + limb].span,
                        f->trees[i].limbs[limb].hinges);
    }
    const bytes packed = bits_finish(&w->bits);
    out->failed |= w->bits.words.failed;
    wire_write_packed_frame(out, header, packed.data, packed.size);
}
