/* Steps one plant a tick at a time, and shows it at the weather's tick. */
#pragma once

#include "sim/plant/state.h"

static inline bool plant_step(plant *p, const weather *w, int cut, plant_scratch *scratch)
{
    plant_move move = {p, .plan = {cut, 1}};
    /* One made at this tick or an earlier one takes its first step now, and so does one made to repeat a
     * tick. */
    p->step = (plant_span){w->tick - 2, w->tick - 1};
    plants_move(&move, 1, w, scratch);
    plant_show(p, w, w->tick);
    return move.sound;
}

static inline void plant_catch_up(plant *p, const weather *w, int cut, const float *replay_s,
                                  plant_scratch *scratch)
{
    plants_move(&(plant_move){p, {cut, 1}, .replay_s = replay_s}, 1, w, scratch);
    plant_show(p, w, w->tick);
}
