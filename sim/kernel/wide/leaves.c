/* One step of articulated leaves. The twist is an oscillator that the air feeds above the onset of flutter
 * and damps below it. The pitch is a damped spring toward the angle at which wind and stalk balance, shaken
 * by the twist. pose_particle() is their steady state. */
#include "proto/pose/pose.h"
#include "sim/kernel/wide/algebra.h"

#define PITCH_DAMPING_RATIO 0.35f
#define FLUTTER_GROWTH_PER_RAD 0.15f

/* Flutter starts from this much twist: no real leaf is perfectly still in a wind. */
#define FLUTTER_SEED 0.02f

WIDE_INLINE wide step_strip(const leaf_step *step, const leaf_row *row, hinge_row *hinge, int lane)
{
    const skeleton_air *air = &step->air;
    const wide3 wind = wide3_gather(step->twig_winds_m_s, row->joint + lane);
    const wide speed = wide_sqrt(dot(wind, wind));
    const wide along = wide_max(dot(wind, wide3_load(row->midrib, lane)), wide_of(0));
    const wide slope = speed * dot(wind, wide3_load(row->face, lane)) /
                       (air->leaf_yield_m_s * air->leaf_yield_m_s + speed * along);
    const wide balance = 2.0f * slope / (1.0f + wide_sqrt(1.0f + slope * slope));
    const wide sustained = air->flutter_rad * wide_max(speed - air->flutter_onset_m_s, wide_of(0)) /
                           (speed + air->flutter_onset_m_s + 1e-6f);

    /* Each spring is advanced exactly, as a turn of its (angle, swing), so any step keeps its frequency. */
    const wide cycles = wide_load(row->flutter_hz + lane) * step->dt_s, step_rad = cycles * (float)(2 * PI);
    const wide sine = wide_sine(cycles), cosine = wide_sine(cycles + 0.25f);

    const wide old_twist = wide_load(hinge->twist + lane) + FLUTTER_SEED * sustained;
    const wide old_swing = wide_load(hinge->twist_swing + lane);
    const wide amplitude = wide_sqrt(old_twist * old_twist + old_swing * old_swing);
    const wide growth = FLUTTER_GROWTH_PER_RAD * step_rad;
    const wide feed = (1.0f + growth * sustained / (amplitude + 1e-9f)) / (1.0f + growth);
    const wide twist = feed * (cosine * old_twist + sine * old_swing);
    const wide twist_swing = feed * (cosine * old_swing - sine * old_twist);
    wide_store(hinge->twist + lane, twist);
    wide_store(hinge->twist_swing + lane, twist_swing);

    /* Driven at resonance, the pitch settles a quarter of a cycle behind the twist. */
    const wide kept = 1.0f / (1.0f + PITCH_DAMPING_RATIO * step_rad),
               driven = (1.0f - kept) * POSE_PITCH_OVER_TWIST;
    const wide old_pitch = wide_load(hinge->pitch + lane) - balance;
    const wide old_pitch_swing = wide_load(hinge->pitch_swing + lane);
    const wide pitch = kept * (cosine * old_pitch + sine * old_pitch_swing) - driven * twist_swing;
    wide_store(hinge->pitch + lane, pitch + balance);
    wide_store(hinge->pitch_swing + lane,
               kept * (cosine * old_pitch_swing - sine * old_pitch) + driven * twist);

    const wide length = wide_load(row->length_m + lane);
    return length * length * (pitch * pitch + (LEAF_TWIST_ARM * LEAF_TWIST_ARM) * twist * twist);
}

float WIDE_NAME(step_leaves)(const leaf_step *step)
{
    wide squares = {0};
    for (uint32_t row = 0; row < step->row_count; row++)
        for (int lane = 0; lane < step->rows[row].lane_count; lane += WIDE_LANES)
            squares += step_strip(step, &step->rows[row], &step->hinges[row], lane);
    return wide_sum(squares);
}
