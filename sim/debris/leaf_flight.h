/* The motion of a row of loose leaves. A leaf turns edge-on to a strong wind, so its drag is taken as linear:
 * it tends to the air's velocity plus that of its own glide. */
#pragma once

#include "sim/debris/integrate.h"
#include "sim/kernel/lanes.h"

typedef struct leaf_motion {
    float position_m[3][LANES], velocity_m_s[3][LANES];
} leaf_motion;

typedef struct leaf_pull {
    float goal_m_s[3][LANES];
    float rate_hz[LANES]; /* gravity over the speed of its fall */
} leaf_pull;

static inline void leaf_flight_rates(const void *context, const float *restrict state, float *restrict rates)
{
    const leaf_pull *pull = context;
    for (int i = 0; i < 3 * LANES; i++)
        rates[i] = state[3 * LANES + i];
    for (int axis = 0; axis < 3; axis++)
        for (int lane = 0; lane < LANES; lane++) {
            const int at = (3 + axis) * LANES + lane;
            rates[at] = pull->rate_hz[lane] * (pull->goal_m_s[axis][lane] - state[at]);
        }
}

INTEGRATE_INLINE void leaf_fly(integrate_method method, const leaf_pull *pull, leaf_motion *motion,
                               float dt_s)
{
    float state[6 * LANES];
    memcpy(state, motion, sizeof state);
    integrate_step(method, (equations){leaf_flight_rates, pull, 6 * LANES}, state, dt_s);
    memcpy(motion, state, sizeof state);
}
