/* The rows of a tree's bundles, in the order of its schedule. */
#include "sim/kernel/wide/branches.h"

#include <string.h>

enum {
    TASKS_AHEAD = 3
};

/* What a strip leaves on the stack. */
typedef struct folded_strip {
    wide4 rotation;
    wide3 offset;
    response response;
} folded_strip;

typedef struct folded_twigs {
    wide4 rotation;
    wide3 offset;
    twig_response response;
} folded_twigs;

_Static_assert((sizeof(frame) + sizeof(folded_strip)) * STRIPS + sizeof(quad) * SLOT_QUADS * TREE_LANES <=
                   WOOD_SCRATCH_ROW_BYTES,
               "a row must fit its scratch");

void WIDE_NAME(begin_solve)(solve *s, const wood_step *step, void *scratch)
{
    const uint32_t *row_end = step->lanes->plan->row_end;
    step_terms_fill(&s->terms, step);
    s->step = step;
    s->schedule = wood_schedule(step);
    s->first_lumped_row = step->cut > 0 ? row_end[step->cut - 1] : 0;
    s->slots = (quad *)scratch + SLOT_QUADS * (size_t)TREE_LANES;
    s->frames = (frame *)slot_at(s, row_end[step->cut], 0);
    s->stack = (wide *)frame_at(s, row_end[step->cut], 0);
}

WIDE_INLINE const body_row *body_at(const solve *s, uint32_t row)
{
    return (row < s->first_lumped_row ? s->step->lanes->own_bodies : s->step->lanes->lumped_bodies) + row;
}

/* A bare trunk's bodies carry their limbs' drag in their own zone's wind. This adds the difference. */
WIDE_INLINE void correct_limb_drag(const solve *s, uint32_t row, int lane, segment *own)
{
    const lane_layout *lanes = s->step->lanes;
    const wide3 counted = wind_impulse(&s->terms, lanes->rows[row].zone + lane);
    for (uint32_t i = lanes->first_limb_drag[row]; i < lanes->first_limb_drag[row + 1]; i++) {
        const limb_drag_row *limbs = &lanes->limb_drags[i];
        const wide3 extra = sub(wind_impulse(&s->terms, limbs->zone + lane), counted);
        own->twist = add_cross(own->twist, wide3_load(limbs->moment_kg, lane), extra);
        own->push = add_scaled(own->push, extra, wide_load(limbs->drag_kg_m + lane));
    }
}

WIDE_INLINE spring spring_at(const solve *s, uint32_t row, int lane, wide_matrix turn)
{
    const lane_layout *lanes = s->step->lanes;
    spring joint = spring_of(&s->terms, &lanes->rows[row], &s->step->state[row], lane, turn);
    if (lanes->reliefs) {
        joint.impulse.x += wide_load(lanes->reliefs[row].x_kg_m + lane) * s->terms.fall_m_s;
        joint.impulse.z += wide_load(lanes->reliefs[row].z_kg_m + lane) * s->terms.fall_m_s;
    }
    return joint;
}

WIDE_INLINE segment segment_at(const solve *s, uint32_t row, int lane, const motion *m, wide_matrix turn)
{
    return segment_of(&s->terms, &s->step->lanes->rows[row], body_at(s, row), lane, m, turn);
}

void WIDE_NAME(load_stem)(const solve *s, uint32_t row, int lane)
{
    frame *f = frame_at(s, row, lane);
    const wide_matrix turn = matrix_of(f->motion.rotation);
    const spring joint = spring_at(s, row, lane, turn);
    WIDE_COPY(f->spring, joint);
    segment own = segment_at(s, row, lane, &f->motion, turn);
    if (s->step->cut == 0)
        correct_limb_drag(s, row, lane, &own);
    const subtree t = subtree_of(&own);
    WIDE_COPY(f->subtree, t);
    if (s->schedule->stem_has_slots)
        open_slots(slot_at(s, row, lane), &f->motion);
}

WIDE_INLINE wide_places parent_slots(const solve *s, const row_task *task, int lane)
{
    const bundle *b = &s->step->lanes->plan->bundles[-1 - task->parent_frame];
    return wide_places_of(s->slots, SLOT_QUADS, b->parent_slot + lane);
}

WIDE_INLINE frame *parent_frame(const solve *s, const row_task *task, int lane)
{
    return frame_at(s, (uint32_t)task->parent_frame, lane);
}

/* Returns the joint's offset from its parent. */
WIDE_INLINE wide3 find_motion(const solve *s, const row_task *task, int lane, motion *m)
{
    if (task->parent_frame >= 0) {
        WIDE_COPY(*m, parent_frame(s, task, lane)->motion);
    } else {
        const wide_places parents = parent_slots(s, task, lane);
        *m = gather_motion(&parents);
    }
    const state_row *state = &s->step->state[task->row];
    return place_joint(m, wide3_load(s->step->lanes->rows[task->row].offset_m, lane),
                       wide3_load(state->bend, lane), wide3_load(state->rate_rad_s, lane));
}

WIDE_INLINE void hand_to_parent(const solve *s, const row_task *task, int lane, const subtree *t)
{
    if (task->parent_frame < 0) {
        const wide_places parents = parent_slots(s, task, lane);
        hand_to_slots(t, &parents);
    } else if (strip_is_filled(task->elders, lane)) {
        add_subtree(&parent_frame(s, task, lane)->subtree, t);
    } else {
        WIDE_COPY(parent_frame(s, task, lane)->subtree, *t);
    }
}

WIDE_INLINE void place_strip(const solve *s, const row_task *task, int lane)
{
    frame *f = frame_at(s, task->frame, lane);
    motion m;
    const wide3 offset = find_motion(s, task, lane, &m);
    WIDE_COPY(f->motion, m);
    WIDE_COPY(f->offset, offset);
    if (task->has_slots)
        open_slots(slot_at(s, task->row, lane), &f->motion);
}

WIDE_INLINE void fold_strip(const solve *s, const row_task *task, int lane, folded_strip *out)
{
    frame *f = frame_at(s, task->frame, lane);
    if (!strip_is_filled(task->children, lane))
        WIDE_COPY(f->subtree, (subtree){0});
    if (task->has_slots)
        collect_from_slots(&f->subtree, slot_at(s, task->row, lane));
    WIDE_COPY(out->rotation, f->motion.rotation);
    WIDE_COPY(out->offset, f->offset);
    const wide_matrix turn = matrix_of(f->motion.rotation);
    const spring joint = spring_at(s, task->row, lane, turn);
    segment own = segment_at(s, task->row, lane, &f->motion, turn);
    if (s->step->cut == 0)
        correct_limb_drag(s, task->row, lane, &own);
    subtree t;
    WIDE_COPY(t, f->subtree);
    add_segment(&t, &own);
    release_joint(&t, joint, &out->response);
    shift_to_parent(&t, f->offset);
    hand_to_parent(s, task, lane, &t);
}

WIDE_INLINE void fold_twigs(const solve *s, const row_task *task, int lane, folded_twigs *out)
{
    motion m;
    const wide3 offset = find_motion(s, task, lane, &m);
    WIDE_COPY(out->rotation, m.rotation);
    WIDE_COPY(out->offset, offset);
    const wide_matrix turn = matrix_of(m.rotation);
    const spring joint = spring_at(s, task->row, lane, turn);
    const segment own = segment_at(s, task->row, lane, &m, turn);
    subtree t = release_twig(&own, joint, &out->response);
    shift_to_parent(&t, out->offset);
    hand_to_parent(s, task, lane, &t);
}

WIDE_INLINE void prefetch(const void *memory, size_t size)
{
#pragma GCC unroll 32
    for (size_t at = 0; at < size; at += 64)
        __builtin_prefetch((const char *)memory + at);
}

/* A schedule does not take the rows in the order of memory, so the processor cannot guess the next. */
WIDE_INLINE void prefetch_row(const solve *s, const row_task *task)
{
    if (task->kind != TASK_FOLD)
        prefetch(&s->step->state[task->row], sizeof(state_row));
    if (task->kind == TASK_PLACE) {
        prefetch(s->step->lanes->rows[task->row].offset_m, sizeof s->step->lanes->rows->offset_m);
        return;
    }
    prefetch(&s->step->lanes->rows[task->row], sizeof(joint_row));
    prefetch(body_at(s, task->row), sizeof(body_row));
    prefetch(&s->step->next[task->row], sizeof(state_row));
}

static void run_tasks(solve *s, const row_task *task, const row_task *end)
{
    wide *stack = s->stack;
    for (; task < end; task++) {
        if (task + TASKS_AHEAD < end)
            prefetch_row(s, task + TASKS_AHEAD);
        for (int lane = 0; lane < TREE_LANES; lane += WIDE_LANES) {
            if (!strip_is_filled(task->filled, lane))
                continue;
            if (task->kind == TASK_TWIGS) {
                fold_twigs(s, task, lane, (folded_twigs *)stack);
                stack += WIDES_IN(folded_twigs);
            } else if (task->kind == TASK_FOLD) {
                fold_strip(s, task, lane, (folded_strip *)stack);
                stack += WIDES_IN(folded_strip);
            } else {
                place_strip(s, task, lane);
            }
        }
    }
    s->stack = stack;
}

void WIDE_NAME(fold_branches)(solve *s)
{
    quad *ground = s->slots + (ptrdiff_t)SLOT_QUADS * GROUND_SLOT;
    memset(ground, 0, sizeof(quad) * SLOT_QUADS);
    ground[ROTATION].w = 1;
    const row_task *tasks = s->schedule->tasks;
    run_tasks(s, tasks, tasks + s->schedule->opening_count);
    slots_add_loads(s->step, s->slots);
    run_tasks(s, tasks + s->schedule->opening_count, tasks + s->schedule->task_count);
}

WIDE_INLINE motion_change parent_change(const solve *s, const row_task *task, int lane)
{
    if (task->parent_frame >= 0) {
        const motion *m = &parent_frame(s, task, lane)->motion;
        return (motion_change){m->spin, m->velocity};
    }
    const wide_places parents = parent_slots(s, task, lane);
    return gather_change(&parents);
}

WIDE_INLINE void advance_row(const solve *s, uint32_t row, int lane, wide4 rotation, wide3 rate_change)
{
    advance_joint(&s->step->state[row], &s->step->next[row], lane, rotation, rate_change, s->terms.dt_s);
}

WIDE_INLINE void advance_strip(const solve *s, const row_task *task, int lane, const folded_strip *in)
{
    motion_change change = parent_change(s, task, lane);
    const wide3 rate_change = follow_parent(&change, &in->response, in->offset);
    motion *m = &frame_at(s, task->frame, lane)->motion;
    WIDE_COPY(m->spin, change.spin);
    WIDE_COPY(m->velocity, change.velocity);
    if (task->has_slots) {
        const wide_places own = wide_places_from(slot_at(s, task->row, lane), SLOT_QUADS);
        scatter_change(&own, change.spin, change.velocity);
    }
    advance_row(s, task->row, lane, in->rotation, rate_change);
}

WIDE_INLINE void advance_twigs(const solve *s, const row_task *task, int lane, const folded_twigs *in)
{
    const motion_change parent = parent_change(s, task, lane);
    advance_row(s, task->row, lane, in->rotation, twig_rate_change(&parent, &in->response, in->offset));
}

void WIDE_NAME(advance_branches)(solve *s)
{
    const wide *stack = s->stack;
    for (uint32_t i = s->schedule->task_count; i-- > s->schedule->opening_count;) {
        const row_task *task = &s->schedule->tasks[i];
        for (int lane = TREE_LANES - WIDE_LANES; lane >= 0 && task->kind != TASK_PLACE; lane -= WIDE_LANES) {
            if (!strip_is_filled(task->filled, lane))
                continue;
            if (task->kind == TASK_TWIGS) {
                stack -= WIDES_IN(folded_twigs);
                advance_twigs(s, task, lane, (const folded_twigs *)stack);
            } else {
                stack -= WIDES_IN(folded_strip);
                advance_strip(s, task, lane, (const folded_strip *)stack);
            }
        }
    }
    slots_apply_loads(s->step, s->slots);
}
