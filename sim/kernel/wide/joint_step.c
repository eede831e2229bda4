/* One step of a tree's joints, in three passes over its bundles. */
#include <string.h>

#include "sim/kernel/slots.h"
#include "sim/kernel/wide/joint.h"

enum {
    ROWS_AHEAD = 6
};

_Static_assert(sizeof(strip) * (LANES / WIDE_LANES) + sizeof(quad) * SLOT_QUADS * LANES <=
                   WOOD_SCRATCH_ROW_BYTES,
               "a row must fit its scratch");

typedef struct solve {
    const wood_step *step;
    const joint_row *rows;
    quad *slots;
    strip *strips;
    uint32_t cut;
    uint32_t fork_cut; /* rows that fork at or below it use their slots */
} solve;

WIDE_INLINE strip *strip_at(const solve *s, uint32_t row, int lane)
{
    return &s->strips[(row * LANES + (uint32_t)lane) / WIDE_LANES];
}

WIDE_INLINE wide_places own_slots(const solve *s, uint32_t row, int lane)
{
    return wide_places_from(s->slots + SLOT_QUADS * (row * LANES + (size_t)lane), SLOT_QUADS);
}

WIDE_INLINE wide_places parent_slots(const solve *s, const bundle *b, int lane)
{
    return wide_places_of(s->slots, SLOT_QUADS, b->parent_slot + lane);
}

/* A narrow strip stops where its own branches do. */
WIDE_INLINE uint32_t strip_end(const solve *s, const bundle *b, int lane)
{
    uint32_t end = b->first_row + b->row_count;
    while (WIDE_LANES < LANES && s->rows[end - 1].joint[lane] < 0)
        end--;
    return end;
}

WIDE_INLINE void prefetch(const void *memory, size_t size)
{
#pragma GCC unroll 16
    for (size_t at = 0; at < size; at += 64)
        __builtin_prefetch((const char *)memory + at);
}

/* A model that another tree has not just used is out of the cache, and pass 2 reads it backwards. */
WIDE_INLINE void prefetch_rows(const solve *s, const bundle *b, const body_row *bodies)
{
    const uint32_t last = s->step->lanes->row_end[s->cut] - 1;
    for (uint32_t row = b->first_row; row < b->first_row + b->row_count; row++) {
        const uint32_t ahead = row + ROWS_AHEAD < last ? row + ROWS_AHEAD : last;
        prefetch(&s->rows[ahead], sizeof(joint_row));
        prefetch(&s->step->state[ahead], sizeof(state_row));
        prefetch(&s->step->next[row], sizeof(state_row));
        prefetch(&bodies[row], sizeof(body_row));
    }
}

/* Pass 1, from the ground out: where each segment is and how it moves. */
WIDE_INLINE void place_branches(const solve *s, const bundle *b, int lane)
{
    const wide_places parents = parent_slots(s, b, lane);
    motion m = {wide_gather(&parents, ROTATION), wide3_of(wide_gather(&parents, SPIN)),
                wide3_of(wide_gather(&parents, VELOCITY))};
    for (uint32_t row = b->first_row, end = strip_end(s, b, lane); row < end; row++) {
        place_joint(&m, &s->rows[row], &s->step->state[row], lane, strip_at(s, row, lane));
        if (s->rows[row].fork_cut > s->fork_cut)
            continue;
        const wide_places own = own_slots(s, row, lane);
        wide_scatter(&own, ROTATION, m.rotation, false);
        wide_scatter(&own, SPIN, wide4_of(m.spin, m.spin.z), false);
        wide_scatter(&own, VELOCITY, wide4_of(m.velocity, m.velocity.z), false);
#pragma GCC unroll 8
        for (int i = 0; i < WIDE_LANES; i++)
#pragma GCC unroll 8
            for (int index = CHILDREN; index < SLOT_QUADS; index++)
                *(four *)(own.at[i] + index) = (four){0};
    }
}

WIDE_INLINE void hand_to_parents(const subtree *t, const wide_places *parents)
{
    const wide_symmetric a = t->angular, m = t->linear;
    wide_scatter(parents, CHILDREN, (wide4){a.xx, a.yy, a.zz, a.xy}, true);
    wide_scatter(parents, CHILDREN + 1, (wide4){m.xx, m.yy, m.zz, m.xy}, true);
    wide_scatter(parents, CHILDREN + 2, wide4_of(t->coupling.x, a.xz), true);
    wide_scatter(parents, CHILDREN + 3, wide4_of(t->coupling.y, a.yz), true);
    wide_scatter(parents, CHILDREN + 4, wide4_of(t->coupling.z, m.xz), true);
    wide_scatter(parents, TWIST, wide4_of(t->twist, m.yz), true);
    wide_scatter(parents, PUSH, wide4_of(t->push, wide_of(0)), true);
}

WIDE_INLINE void collect(const wide_places *own, int index, wide *x, wide *y, wide *z, wide *w)
{
    const wide4 sum = wide_gather(own, index);
    *x += sum.x;
    *y += sum.y;
    *z += sum.z;
    *w += sum.w;
}

WIDE_INLINE void collect_children(subtree *t, const wide_places *own)
{
    wide_symmetric *a = &t->angular, *m = &t->linear;
    wide_matrix *b = &t->coupling;
    collect(own, CHILDREN, &a->xx, &a->yy, &a->zz, &a->xy);
    collect(own, CHILDREN + 1, &m->xx, &m->yy, &m->zz, &m->xy);
    collect(own, CHILDREN + 2, &b->x.x, &b->x.y, &b->x.z, &a->xz);
    collect(own, CHILDREN + 3, &b->y.x, &b->y.y, &b->y.z, &a->yz);
    collect(own, CHILDREN + 4, &b->z.x, &b->z.y, &b->z.z, &m->xz);
    collect(own, TWIST, &t->twist.x, &t->twist.y, &t->twist.z, &m->yz);
    t->push = add(t->push, wide3_of(wide_gather(own, PUSH)));
}

/* Pass 2, from the tips in: what each subtree asks of its parent. */
WIDE_INLINE void fold_branches(const solve *s, const bundle *b, int lane, const body_row *bodies)
{
    const step_terms *terms = &s->step->terms;
    const relief_row *reliefs = s->step->lanes->reliefs;
    subtree t = {0};
    for (uint32_t row = strip_end(s, b, lane); row-- > b->first_row;) {
        strip *out = strip_at(s, row, lane);
        if (s->rows[row].fork_cut <= s->fork_cut) {
            const wide_places own = own_slots(s, row, lane);
            collect_children(&t, &own);
        }
        const wide_matrix turn = matrix_of(out->motion.rotation);
        spring joint = spring_of(terms, &s->rows[row], &s->step->state[row], lane, turn);
        if (reliefs)
            joint.impulse = add_scaled(joint.impulse, wide3_load(reliefs[row].kg_m, lane),
                                       wide_load(terms->gravity_m_s2 + lane) * wide_load(terms->dt_s + lane));
        add_segment(&t, terms, &s->rows[row], &bodies[row], lane, &out->motion, turn,
                    wide3_gather(s->step->winds_m_s, s->rows[row].zone + lane));
        release_joint(&t, joint, out);
        shift_to_parent(&t, out->offset);
    }
    const wide_places parents = parent_slots(s, b, lane);
    hand_to_parents(&t, &parents);
}

/* Pass 3, from the ground out: each joint's change of rate, and its new bend. */
WIDE_INLINE void advance_branches(const solve *s, const bundle *b, int lane)
{
    const wide_places parents = parent_slots(s, b, lane);
    wide3 spin = wide3_of(wide_gather(&parents, SPIN)), velocity = wide3_of(wide_gather(&parents, VELOCITY));
    for (uint32_t row = b->first_row, end = strip_end(s, b, lane); row < end; row++) {
        follow_parent(&spin, &velocity, strip_at(s, row, lane), &s->step->state[row], &s->step->next[row],
                      lane, wide_load(s->step->terms.dt_s + lane));
        if (s->rows[row].fork_cut > s->fork_cut)
            continue;
        const wide_places own = own_slots(s, row, lane);
        wide_scatter(&own, SPIN, wide4_of(spin, spin.z), false);
        wide_scatter(&own, VELOCITY, wide4_of(velocity, velocity.z), false);
    }
}

void WIDE_NAME(step_wood)(const wood_step *step)
{
    const lane_layout *lanes = step->lanes;
    const bundle *first = lanes->bundles, *end = first + lanes->bundle_end[step->cut];
    const bundle *first_lumped = first + (step->cut > 0 ? lanes->bundle_end[step->cut - 1] : 0);
    quad *slots = step->scratch;
    const solve s = {step,
                     lanes->rows,
                     slots,
                     (strip *)(slots + (size_t)lanes->row_end[step->cut] * LANES * SLOT_QUADS),
                     (uint32_t)step->cut,
                     step->load_count ? SKELETON_MAX_LEVELS : (uint32_t)step->cut};
    memset(slots, 0, sizeof(quad) * SLOT_QUADS);
    slots[ROTATION].w = 1;

    for (const bundle *b = first; b < end; b++) {
        prefetch_rows(&s, b, b < first_lumped ? lanes->own_bodies : lanes->lumped_bodies);
        for (int lane = 0; lane < (int)b->lane_count; lane += WIDE_LANES)
            place_branches(&s, b, lane);
    }
    if (step->cut == 0)
        slots_correct_limb_drag(step, slots);
    slots_add_loads(step, slots);
    for (const bundle *b = end; b-- > first;)
        for (int lane = 0; lane < (int)b->lane_count; lane += WIDE_LANES)
            fold_branches(&s, b, lane, b < first_lumped ? lanes->own_bodies : lanes->lumped_bodies);
    for (const bundle *b = first; b < end; b++)
        for (int lane = 0; lane < (int)b->lane_count; lane += WIDE_LANES)
            advance_branches(&s, b, lane);
    slots_apply_loads(step, slots);
}
