/* One step of several bare trunks. Most simulated trees are no more, and alone each would fill one lane. */
#include "sim/kernel/wide/joint.h"

typedef struct trunk_strip {
    strip strip;
    wide3 twist, push; /* of pruned limbs that feel another zone's wind than this segment */
} trunk_strip;

_Static_assert(sizeof(trunk_strip) <= WOOD_SCRATCH_ROW_BYTES, "a row must fit its scratch");

WIDE_INLINE void add_limb_drags(const trunk_step *step, int lane, trunk_strip *strips)
{
    const float streamline_m_s = step->terms.streamline_m_s;
    wide3 impulses[SKELETON_ZONES];
    for (int zone = 0; zone < SKELETON_ZONES; zone++) {
        const wide3 wind_m_s = wide3_load(step->winds_m_s[zone].xyz, lane);
        const wide squared = dot(wind_m_s, wind_m_s);
        const wide speed = wide_sqrt(squared / (1.0f + squared * (1.0f / (streamline_m_s * streamline_m_s))));
        impulses[zone] = scale(wind_m_s, speed * wide_load(step->terms.dt_s + lane));
    }
    for (uint32_t i = 0; i < step->lanes->limb_drag_count; i++) {
        const limb_drag *limb = &step->lanes->limb_drags[i];
        const wide3 extra = sub(impulses[limb->zone], impulses[limb->trunk_zone]);
        const vec3 moment_kg = limb->moment_kg;
        trunk_strip *carrier = &strips[limb->slot / LANES];
        carrier->twist = add_cross(
            carrier->twist, (wide3){wide_of(moment_kg.x), wide_of(moment_kg.y), wide_of(moment_kg.z)}, extra);
        carrier->push = add_scaled(carrier->push, extra, wide_of(limb->drag_kg_m));
    }
}

WIDE_INLINE void step_strip(const trunk_step *step, int lane)
{
    const joint_row *rows = step->lanes->trunk_rows;
    const uint32_t end = step->lanes->row_end[0];
    trunk_strip *strips = step->scratch;

    motion m = {.rotation.w = wide_of(1)};
    for (uint32_t row = GROUND_ROWS; row < end; row++) {
        place_joint(&m, &rows[row], &step->state[row], lane, &strips[row].strip);
        strips[row].twist = strips[row].push = (wide3){0};
    }
    add_limb_drags(step, lane, strips);

    subtree t = {0};
    for (uint32_t row = end; row-- > GROUND_ROWS;) {
        strip *out = &strips[row].strip;
        t.twist = add(t.twist, strips[row].twist);
        t.push = add(t.push, strips[row].push);
        const wide_matrix turn = matrix_of(out->motion.rotation);
        const spring joint = spring_of(&step->terms, &rows[row], &step->state[row], lane, turn);
        add_segment(&t, &step->terms, &rows[row], &step->lanes->trunk_bodies[row], lane, &out->motion, turn,
                    wide3_load(step->winds_m_s[rows[row].zone[0]].xyz, lane));
        release_joint(&t, joint, out);
        shift_to_parent(&t, out->offset);
    }

    wide3 spin = {0}, velocity = {0};
    for (uint32_t row = GROUND_ROWS; row < end; row++)
        follow_parent(&spin, &velocity, &strips[row].strip, &step->state[row], &step->state[row], lane,
                      wide_load(step->terms.dt_s + lane));
}

void WIDE_NAME(step_trunks)(const trunk_step *step)
{
    for (int lane = 0; lane < step->tree_count; lane += WIDE_LANES)
        step_strip(step, lane);
}
