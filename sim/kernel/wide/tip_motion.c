/* How far one level's joints move the tips, to first order about the rest pose. */
#include "proto/pose/pose.h"
#include "sim/kernel/wide/algebra.h"

typedef struct tip_sums {
    wide squares, lengths, peaks;
} tip_sums;

WIDE_INLINE wide3 measured_bend(const level_survey *survey, const zone_table *loads, uint32_t row, int lane)
{
    const state_row *state = &survey->state[row];
    if (survey->rate_dt_s > 0)
        return scale(wide3_load(state->rate_rad_s, lane), wide_of(survey->rate_dt_s));
    const tip_row *tips = &survey->lanes->tip_rows[row];
    /* As pose_lean(). */
    const wide3 load = zone_table_pick(loads, tips->zone + lane), sweep = wide3_load(tips->sweep, lane);
    const wide3 swept =
        scale(cross(sweep, load), 1.0f / (1.0f + 0.5f * wide_max(dot(sweep, load), wide_of(0))));
    const wide3 felt = scale(add_cross(load, load, swept), 1.0f / wide_sqrt(1.0f + dot(swept, swept)));
    const wide3 linear = cross(wide3_load(tips->lean, lane), felt);
    const wide strain = dot(linear, linear) * (1.0f / (POSE_BEND_LIMIT * POSE_BEND_LIMIT));
    return add_scaled(wide3_load(state->bend, lane), linear,
                      -2.0f / (1.0f + wide_sqrt(1.0f + 4.0f * strain)));
}

/* Adds the tips of joints that their chains have turned and shifted so. */
WIDE_INLINE void add_tips(tip_sums *sums, const tip_row *tips, int lane, wide3 turn, wide3 shift)
{
    const wide3 moved = add_cross(shift, turn, wide3_load(tips->centre_m, lane));
    const wide square = dot(moved, moved) + dot(turn, turn) * wide_load(tips->swept_m2 + lane);
    const wide share = wide_load(tips->share + lane);
    sums->squares += share * square;
    sums->lengths += share * wide_sqrt(square);
    sums->peaks = wide_max(sums->peaks, square * wide_min(share * 1e9f, wide_of(1)));
}

WIDE_INLINE void survey_stem(const level_survey *survey, const zone_table *loads, tip_sums *sums)
{
    const lane_layout *lanes = survey->lanes;
    four turn = {0}, shift = {0};
    for (uint32_t row = 0; row < lanes->plan->stem_rows; row++) {
        TREE_ALIGNED four turns[TREE_LANES], shifts[TREE_LANES];
        for (int lane = 0; lane < TREE_LANES; lane += WIDE_LANES) {
            wide_store_quads(turns + lane, wide4_of(measured_bend(survey, loads, row, lane), wide_of(0)));
            wide_store_quads(shifts + lane,
                             wide4_of(wide3_load(lanes->rows[row].offset_m, lane), wide_of(0)));
        }
#pragma GCC unroll 16
        for (uint32_t lane = 0; lane < TREE_LANES; lane++) {
            const uint32_t at = wide_quad_of(lane);
            shifts[at] = shift += four_cross(turn, shifts[at]);
            turns[at] = turn += turns[at];
        }
        for (int lane = 0; lane < TREE_LANES; lane += WIDE_LANES)
            add_tips(sums, &lanes->tip_rows[row], lane, wide3_of(wide_load_quads(turns + lane)),
                     wide3_of(wide_load_quads(shifts + lane)));
    }
}

WIDE_INLINE void survey_bundle(const level_survey *survey, const zone_table *loads, const bundle *b, int lane,
                               tip_sums *sums)
{
    const lane_layout *lanes = survey->lanes;
    wide3 turn = {0}, shift = {0};
    for (uint32_t row = b->first_row;
         row < b->first_row + b->row_count && strip_is_filled(lanes->plan->rolls[row].filled, lane); row++) {
        if (row > b->first_row)
            shift = add_cross(shift, turn, wide3_load(lanes->rows[row].offset_m, lane));
        turn = add(turn, measured_bend(survey, loads, row, lane));
        add_tips(sums, &lanes->tip_rows[row], lane, turn, shift);
    }
}

tip_motion WIDE_NAME(survey_level)(const level_survey *survey)
{
    const lane_plan *plan = survey->lanes->plan;
    zone_table loads;
    zone_table_fill(&loads, survey->loads);
    tip_sums sums = {0};
    if (survey->level == 0)
        survey_stem(survey, &loads, &sums);
    for (uint32_t i = survey->level > 0 ? plan->bundle_end[survey->level - 1] : 0;
         i < plan->bundle_end[survey->level]; i++)
        for (int lane = 0; lane < TREE_LANES; lane += WIDE_LANES)
            survey_bundle(survey, &loads, &plan->bundles[i], lane, &sums);
    return (tip_motion){sqrtf(wide_sum(sums.squares)), wide_sum(sums.lengths),
                        sqrtf(wide_largest(sums.peaks))};
}

/* Writes a strip's values by their joints' numbers. */
WIDE_INLINE void write_bends(const row_roll *roll, int first_lane, wide3 values, vec3 *bends)
{
    TREE_ALIGNED four quads[WIDE_LANES];
    wide_store_quads(quads, wide4_of(values, values.z));
#pragma GCC unroll 16
    for (uint32_t lane = 0; lane < WIDE_LANES; lane++) {
        const int32_t joint = roll->joint[first_lane + (int)lane];
        if (joint >= 0)
            store_vec3(&bends[joint], &quads[wide_quad_of(lane)]);
    }
}

void WIDE_NAME(read_level)(const level_survey *survey, vec3 *bends)
{
    const lane_plan *plan = survey->lanes->plan;
    zone_table loads;
    zone_table_fill(&loads, survey->loads);
    for (uint32_t row = survey->level > 0 ? plan->row_end[survey->level - 1] : 0;
         row < plan->row_end[survey->level]; row++)
        for (int lane = 0; lane < TREE_LANES; lane += WIDE_LANES)
            if (strip_is_filled(plan->rolls[row].filled, lane))
                write_bends(&plan->rolls[row], lane, measured_bend(survey, &loads, row, lane), bends);
}

void WIDE_NAME(read_bends)(const bend_reading *reading, vec3 *bends)
{
    const bend_reading r = *reading;
    const row_roll *rolls = r.plan->rolls;
    for (uint32_t row = 0; row < r.row_count; row++)
        for (int lane = 0; lane < TREE_LANES; lane += WIDE_LANES) {
            wide3 bend = wide3_load(r.state[row].bend, lane);
            if (r.toward)
                bend = add_scaled(bend, sub(wide3_load(r.toward[row].bend, lane), bend), wide_of(r.share));
            write_bends(&rolls[row], lane, bend, bends);
        }
}
