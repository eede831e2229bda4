/* How far one level's joints move the tips, to first order about the rest pose. */
#include "proto/pose/pose.h"
#include "sim/kernel/wide/algebra.h"

WIDE_INLINE wide3 measured_bend(const level_survey *survey, uint32_t row, int lane)
{
    const state_row *state = &survey->state[row];
    if (survey->rate_dt_s > 0)
        return scale(wide3_load(state->rate_rad_s, lane), wide_of(survey->rate_dt_s));
    const tip_row *tips = &survey->lanes->tip_rows[row];
    /* As pose_lean(). */
    const wide3 load = wide3_gather(survey->loads, tips->zone + lane), sweep = wide3_load(tips->sweep, lane);
    const wide3 swept =
        scale(cross(sweep, load), 1.0f / (1.0f + 0.5f * wide_max(dot(sweep, load), wide_of(0))));
    const wide3 felt = scale(add_cross(load, load, swept), 1.0f / wide_sqrt(1.0f + dot(swept, swept)));
    const wide3 linear = cross(wide3_load(tips->lean, lane), felt);
    const wide strain = dot(linear, linear) * (1.0f / (POSE_BEND_LIMIT * POSE_BEND_LIMIT));
    return add_scaled(wide3_load(state->bend, lane), linear,
                      -2.0f / (1.0f + wide_sqrt(1.0f + 4.0f * strain)));
}

tip_motion WIDE_NAME(survey_level)(const level_survey *survey)
{
    const lane_layout *lanes = survey->lanes;
    const bundle *b = lanes->bundles + (survey->level > 0 ? lanes->bundle_end[survey->level - 1] : 0);
    wide squares = {0}, lengths = {0}, peaks = {0};
    for (; b < lanes->bundles + lanes->bundle_end[survey->level]; b++)
        for (int lane = 0; lane < (int)b->lane_count; lane += WIDE_LANES) {
            wide3 turn = {0}, shift = {0};
            for (uint32_t row = b->first_row; row < b->first_row + b->row_count; row++) {
                const joint_row *joints = &lanes->rows[row];
                const tip_row *tips = &lanes->tip_rows[row];
                shift = add_cross(shift, turn, wide3_load(joints->offset_m, lane));
                turn = add(turn, measured_bend(survey, row, lane));
                const wide3 moved = add_cross(shift, turn, wide3_load(tips->centre_m, lane));
                const wide square = dot(moved, moved) + dot(turn, turn) * wide_load(tips->swept_m2 + lane);
                const wide share = wide_load(tips->share + lane);
                squares += share * square;
                lengths += share * wide_sqrt(square);
                peaks = wide_max(peaks, square * wide_min(share * 1e9f, wide_of(1)));
            }
        }
    return (tip_motion){sqrtf(wide_sum(squares)), wide_sum(lengths), sqrtf(wide_largest(peaks))};
}

void WIDE_NAME(read_level)(const level_survey *survey, vec3 *bends)
{
    const lane_layout *lanes = survey->lanes;
    const uint32_t first = survey->level > 0 ? lanes->row_end[survey->level - 1] : GROUND_ROWS;
    for (uint32_t row = first; row < lanes->row_end[survey->level]; row++) {
        point_row measured;
        for (int lane = 0; lane < LANES; lane += WIDE_LANES)
            wide3_store(measured.xyz, lane, measured_bend(survey, row, lane));
        const int32_t *joints = lanes->tip_rows[row].joint;
        for (int lane = 0; lane < LANES && joints[lane] >= 0; lane++)
            bends[joints[lane]] = lanes_get(measured.xyz, lane);
    }
}
