#define WIDE_LANES 4
#include "sim/kernel/wide/stems.h"

_Static_assert(STEMS_AT_ONCE == WIDE_LANES, "each tree has a lane");

#define READ(value, member) read_wides((wide *)&(value), STEM_WIDES(row, member), at, WIDES_IN(value))
#define WRITE(member, value) write_wides(STEM_WIDES(row, member), at, (const wide *)&(value), WIDES_IN(value))

WIDE_INLINE void read_wides(wide *to, four (*from)[TREE_LANES], uint32_t at, size_t count)
{
#pragma GCC unroll 32
    for (size_t i = 0; i < count; i++)
        to[i] = from[i][at];
}

WIDE_INLINE void write_wides(four (*to)[TREE_LANES], uint32_t at, const wide *from, size_t count)
{
#pragma GCC unroll 32
    for (size_t i = 0; i < count; i++)
        to[i][at] = from[i];
}

/* The empty lanes at the end of the last row are read too, so they are given values. */
WIDE_INLINE uint32_t lane_count(uint32_t joint_count)
{
    return (joint_count + TREE_LANES - 1) / TREE_LANES * TREE_LANES;
}

void WIDE_NAME(place_stems)(stem_row *rows, uint32_t joint_count)
{
    motion m = {.rotation.w = wide_of(1)};
    for (uint32_t joint = 0; joint < lane_count(joint_count); joint++) {
        stem_row *row = &rows[joint / TREE_LANES];
        const uint32_t at = wide_quad_of(joint % TREE_LANES);
        wide3 offset = {0};
        if (joint < joint_count) {
            wide3 rest_offset_m, bend, rate_rad_s;
            READ(rest_offset_m, rest_offset_m);
            READ(bend, bend);
            READ(rate_rad_s, rate_rad_s);
            offset = place_joint(&m, rest_offset_m, bend, rate_rad_s);
        }
        WRITE(frame.motion, m);
        WRITE(frame.offset, offset);
    }
}

WIDE_INLINE void fold_stems(stem_row *rows, uint32_t joint_count)
{
    subtree t = {0};
    for (uint32_t joint = joint_count; joint-- > 0;) {
        stem_row *row = &rows[joint / TREE_LANES];
        const uint32_t at = wide_quad_of(joint % TREE_LANES);
        frame f;
        response r;
        READ(f.subtree, frame.subtree);
        add_subtree(&t, &f.subtree);
        READ(f.spring, frame.spring);
        release_joint(&t, f.spring, &r);
        WRITE(response, r);
        READ(f.offset, frame.offset);
        shift_to_parent(&t, f.offset);
    }
}

void WIDE_NAME(solve_stems)(stem_row *rows, uint32_t joint_count)
{
    fold_stems(rows, joint_count);
    motion_change change = {0};
    for (uint32_t joint = 0; joint < lane_count(joint_count); joint++) {
        stem_row *row = &rows[joint / TREE_LANES];
        const uint32_t at = wide_quad_of(joint % TREE_LANES);
        wide3 rate_change = {0};
        if (joint < joint_count) {
            response r;
            wide3 offset;
            READ(r, response);
            READ(offset, frame.offset);
            rate_change = follow_parent(&change, &r, offset);
        }
        WRITE(change, change);
        WRITE(rate_change, rate_change);
    }
}
