/* One tree's part in a step, apart from the passes along its stem. */
#pragma once

#include "sim/kernel/wide/segment.h"
#include "sim/kernel/wide/wide_slots.h"

enum {
    STRIPS = TREE_LANES / WIDE_LANES
};

typedef struct solve {
    step_terms terms;
    const wood_step *step;
    const schedule *schedule;
    uint32_t first_lumped_row;
    quad *slots;
    frame *frames; /* STRIPS for each row; those of the stem's rows come first */
    wide *stack;   /* the top of what folding leaves for the last pass, which takes the rows in reverse */
} solve;

WIDE_INLINE quad *slot_at(const solve *s, uint32_t row, int lane)
{
    return s->slots + SLOT_QUADS * ((size_t)row * TREE_LANES + (size_t)lane);
}

WIDE_INLINE frame *frame_at(const solve *s, uint32_t number, int lane)
{
    return &s->frames[(size_t)number * STRIPS + (size_t)lane / WIDE_LANES];
}

/* Lays out `scratch`, which has WOOD_SCRATCH_ROW_BYTES for each row and one more. */
void WIDE_NAME(begin_solve)(solve *s, const wood_step *step, void *scratch);

/* Finds the forces on a strip of the stem whose frame has its motion. */
void WIDE_NAME(load_stem)(const solve *s, uint32_t row, int lane);

/* Places and folds every bundle, and adds the loads. */
void WIDE_NAME(fold_branches)(solve *s);

/* Once the stem's slots hold its changes of motion. */
void WIDE_NAME(advance_branches)(solve *s);
