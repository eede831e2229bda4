/* Holds the tick by capping the work that any one viewer may ask for. Only the costliest viewers meet the
 * cap, so a greedy one is loosened before anyone else notices. */
#pragma once

#include <stdbool.h>

typedef struct governor {
    float allowance;       /* cost a tick, in the units of plant_step_cost(), for each viewer */
    float catch_up_budget; /* likewise, for all together */
    float busy_share;      /* smoothed */
    float nominal_cost;    /* what a slow machine does in a tick */
    float dt_s, hold_s;
} governor;

governor governor_open(float rate_hz, int threads);

/* One that caps no viewer. With `paced`, it budgets catching up as two idle threads would, for as long as
 * they could carry the costliest viewer. */
governor governor_off(float rate_hz, bool paced);

/* `busy_share` is the last tick's time over its period, `caught_up_cost` what it spent on catching up, and
 * `largest_cost` the costliest viewer's. */
void governor_update(governor *g, float busy_share, float caught_up_cost, float largest_cost);
