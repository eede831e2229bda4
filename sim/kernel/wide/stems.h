/* A stem lies along its rows, so its forces are found for all its joints at once. The passes along it must
 * take the joints in turn, and for those the rows of up to four trees are transposed, to put one tree in each
 * lane. */
#pragma once

#include "sim/kernel/wide/joint.h"

typedef struct stem_joint {
    wide3 rest_offset_m, bend, rate_rad_s;
    frame frame;
    response response;
    motion_change change;
    wide3 rate_change;
} stem_joint;

/* Each wide of a stem_joint, for each joint of a row in the order of wide_quad_of(), for each tree. */
typedef struct stem_row {
    TREE_ALIGNED four wides[WIDES_IN(stem_joint)][TREE_LANES];
} stem_row;

_Static_assert(sizeof(stem_row) <= WOOD_SCRATCH_STEM_ROW_BYTES, "a row must fit its scratch");

#define STEM_WIDES(row, member) ((row)->wides + offsetof(stem_joint, member) / (WIDE_LANES * sizeof(float)))

/* From the rest offsets, bends and rates, finds each frame's motion and offset. */
void WIDE_NAME(place_stems)(stem_row *rows, uint32_t joint_count);

/* From the frames, finds the changes. */
void WIDE_NAME(solve_stems)(stem_row *rows, uint32_t joint_count);
