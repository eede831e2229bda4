/* One step of a tree's joints, or of several bare stems. */
#include "sim/kernel/wide/branches.h"
#include "sim/kernel/wide/stems.h"

/* Lanes that have no tree of their own repeat the first. */
typedef struct batch {
    solve *trees[STEMS_AT_ONCE];
    int count;
    stem_row *rows;
    uint32_t longest; /* stem, in joints */
} batch;

WIDE_INLINE void to_stems(four (*to)[TREE_LANES], int lane, const float *const from[STEMS_AT_ONCE],
                          size_t stride, size_t count)
{
    for (size_t i = 0, at = 0; i < count; i++, at += stride)
        wide_store_quads(to[i] + lane, (wide4){wide_load(from[0] + at), wide_load(from[1] + at),
                                               wide_load(from[2] + at), wide_load(from[3] + at)});
}

WIDE_INLINE void from_stems(wide *const to[STEMS_AT_ONCE], four (*from)[TREE_LANES], int lane, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const wide4 trees = wide_load_quads(from[i] + lane);
        to[3][i] = trees.w;
        to[2][i] = trees.z;
        to[1][i] = trees.y;
        to[0][i] = trees.x;
    }
}

static inline void hand_over_pose(const batch *b, uint32_t row, int lane)
{
    const float *offsets[STEMS_AT_ONCE], *states[STEMS_AT_ONCE];
    for (int i = 0; i < STEMS_AT_ONCE; i++) {
        const wood_step *step = b->trees[i]->step;
        offsets[i] = (const float *)step->lanes->rows[row].offset_m + lane;
        states[i] = (const float *)&step->state[row] + lane;
    }
    to_stems(STEM_WIDES(&b->rows[row], rest_offset_m), lane, offsets, TREE_LANES, WIDES_IN(wide3));
    to_stems(STEM_WIDES(&b->rows[row], bend), lane, states, TREE_LANES, 2 * WIDES_IN(wide3));
}

static inline void take_back_motion(const batch *b, uint32_t row, int lane)
{
    wide *motions[STEMS_AT_ONCE];
    for (int i = 0; i < STEMS_AT_ONCE; i++)
        motions[i] = (wide *)&frame_at(b->trees[i], row, lane)->motion;
    from_stems(motions, STEM_WIDES(&b->rows[row], frame.motion), lane, WIDES_IN(motion));
    for (int i = 0; i < b->count; i++)
        WIDE_NAME(load_stem)(b->trees[i], row, lane);
}

static inline void hand_over_forces(const batch *b, uint32_t row, int lane)
{
    const float *subtrees[STEMS_AT_ONCE];
    for (int i = 0; i < STEMS_AT_ONCE; i++) {
        const solve *s = b->trees[i];
        frame *f = frame_at(s, row, lane);
        if (i < b->count && s->schedule->stem_has_slots)
            collect_from_slots(&f->subtree, slot_at(s, row, lane));
        subtrees[i] = (const float *)f + offsetof(frame, subtree) / sizeof(float);
    }
    to_stems(STEM_WIDES(&b->rows[row], frame.subtree), lane, subtrees, WIDE_LANES,
             WIDES_IN(subtree) + WIDES_IN(spring));
}

static inline void advance_stems(const batch *b, uint32_t row, int lane)
{
    wide3 rate_changes[STEMS_AT_ONCE];
    motion_change changes[STEMS_AT_ONCE];
    wide *to_rates[STEMS_AT_ONCE], *to_changes[STEMS_AT_ONCE];
    for (int i = 0; i < STEMS_AT_ONCE; i++) {
        to_rates[i] = (wide *)&rate_changes[i];
        to_changes[i] = (wide *)&changes[i];
    }
    from_stems(to_rates, STEM_WIDES(&b->rows[row], rate_change), lane, WIDES_IN(wide3));
    for (int i = 0; i < b->count; i++) {
        const solve *s = b->trees[i];
        advance_joint(&s->step->state[row], &s->step->next[row], lane,
                      frame_at(s, row, lane)->motion.rotation, rate_changes[i], s->terms.dt_s);
        if (!s->schedule->stem_has_slots)
            continue;
        from_stems(to_changes, STEM_WIDES(&b->rows[row], change), lane, WIDES_IN(motion_change));
        const wide_places own = wide_places_from(slot_at(s, row, lane), SLOT_QUADS);
        scatter_change(&own, changes[i].spin, changes[i].velocity);
    }
}

WIDE_INLINE void each_strip(const batch *b, void (*visit)(const batch *b, uint32_t row, int lane))
{
    for (uint32_t slot = 0; slot < b->longest; slot += WIDE_LANES)
        visit(b, slot / TREE_LANES, (int)(slot % TREE_LANES));
}

void WIDE_NAME(step_wood)(const wood_step *steps, int count, void *scratch)
{
    const lane_plan *plan = steps[0].lanes->plan;
    solve solves[STEMS_AT_ONCE];
    batch b = {{solves, solves, solves, solves}, count, scratch, 0};
    char *room = (char *)scratch + (size_t)plan->stem_rows * WOOD_SCRATCH_STEM_ROW_BYTES;
    for (int i = 0; i < count; i++) {
        const uint32_t joints = steps[i].lanes->plan->stem_joints;
        b.longest = joints > b.longest ? joints : b.longest;
        b.trees[i] = &solves[i];
        WIDE_NAME(begin_solve)(&solves[i], &steps[i], room);
        room += (size_t)(plan->row_end[steps[0].cut] + 1) * WOOD_SCRATCH_ROW_BYTES;
    }

    each_strip(&b, hand_over_pose);
    WIDE_NAME(place_stems)(b.rows, b.longest);
    each_strip(&b, take_back_motion);

    for (int i = 0; i < count; i++)
        if (solves[i].schedule->stem_has_slots)
            WIDE_NAME(fold_branches)(&solves[i]);
    each_strip(&b, hand_over_forces);
    WIDE_NAME(solve_stems)(b.rows, b.longest);

    each_strip(&b, advance_stems);
    for (int i = 0; i < count; i++)
        if (solves[i].schedule->stem_has_slots)
            WIDE_NAME(advance_branches)(&solves[i]);
}
