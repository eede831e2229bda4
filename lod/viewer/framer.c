#include "lod/viewer/framer.h"

#include "proto/wire/write_stream.h"

void framer_close(framer *f)
{
    FREE_ALL(f->grid_winds_m_s.items, f->records.items, f->limb_records.items);
    compact_writer_free(&f->compact);
}

void framer_restart(framer *f)
{
    f->plain_grid = (sent_span){0};
    f->compact.started = false;
}

static size_t count_limbs(const relevancy *rel)
{
    size_t count = 0;
    for (size_t i = 0; i < rel->entries.count; i++)
        count += rel->entries.items[i].tree ? rel->entries.items[i].tree->limb_count : 0;
    return count;
}

/* The ends of the grid's span that the viewer lacks. */
static uint32_t list_grids(framer *f, const shared_grid *grid, wind_grid out[2])
{
    const broadcast *b = &grid->encoder.broadcast;
    const bool same = f->plain_grid.serial == b->serial;
    if (same && f->plain_grid.end_tick == b->track.end_tick)
        return 0;
    const uint32_t count = same && f->plain_grid.end_tick == b->track.start_tick ? 1 : 2;
    const size_t values = grid_value_count(&grid->plan.layout);
    LIST_RESERVE(f->grid_winds_m_s, 2 * values);
    for (uint32_t i = 0; i < count; i++) {
        out[i] = grid->plan.layout;
        out[i].tick = i + 1 < count ? b->track.start_tick : b->track.end_tick;
        out[i].winds_m_s = f->grid_winds_m_s.items + i * values;
        grid_recall(grid, out[i].tick, out[i].winds_m_s);
    }
    f->plain_grid = (sent_span){b->serial, b->track.end_tick};
    return count;
}

static void write_plain(framer *f, buffer *out, frame header, const relevancy *rel, const shared_grid *grid)
{
    limb_record *limbs = LIST_RESERVE(f->limb_records, count_limbs(rel));
    f->records.count = 0;
    for (size_t index = 0; index < rel->entries.count; index++) {
        const compact_tree *drawn = rel->entries.items[index].tree;
        if (!drawn)
            continue;
        const tree_lod *t = replicated_of_drawn(drawn)->lod;
        const skeleton *model = &t->model->skeleton;
        tree_record record = {drawn->id, *plant_pose(t->plant), pose_streamed_joints(model, drawn->detail),
                              drawn->limb_count, .limbs = limbs};
        record.pose.detail = drawn->detail;
        for (uint32_t i = 0; i < drawn->limb_count; i++) {
            const skeleton_limb limb = model->limbs[drawn->limbs[i].limb];
            limbs[i] = (limb_record){drawn->limbs[i].limb, drawn->limbs[i].weight, limb.leaf_count,
                                     t->leaves.hinges + limb.first_leaf};
        }
        limbs += record.limb_count;
        LIST_PUSH(f->records, record);
    }
    wind_grid grids[2];
    header.grid_count = grid ? list_grids(f, grid, grids) : 0;
    header.grids = grids;
    header.record_count = (uint32_t)f->records.count;
    header.records = f->records.items;
    /* A frame can be megabytes, and growing to that would copy it twice over. */
    const size_t before = out->size;
    (void)buffer_extend(out, f->plain_bytes + f->plain_bytes / 16);
    out->size = before;
    wire_write_frame(out, &header);
    f->plain_bytes = out->size - before;
}

static void write_compact(framer *f, buffer *out, frame header, const relevancy *rel, const shared_grid *grid)
{
    compact_write_frame(&f->compact, out, &header,
                        &(compact_frame){grid ? &grid->form : NULL, grid ? &grid->encoder.broadcast : NULL,
                                         (uint32_t)rel->entries.count, rel->entries.items});
}

void framer_write(framer *f, buffer *out, frame header, const relevancy *rel, const shared_grid *grid)
{
    (f->encoding == ENCODING_COMPACT ? write_compact : write_plain)(f, out, header, rel, grid);
}
