/* Holds the tick by capping the work that any one viewer may ask for. Only the costliest viewers meet the
 * cap, so a greedy one is loosened before anyone else notices. */
#pragma once

#include <stdbool.h>

typedef struct governor {
    float allowance;        /* cost a tick, in the units of plant_step_cost(), for each viewer */
    float catch_up_budget;  /* likewise, for all together */
    float busy_share, work; /* smoothed */
    float usual_step_work;  /* smoothed, over ticks that were not pressed */
    bool is_pressed;        /* viewers must give up what they cannot afford in this tick, without blending */
    float nominal_cost;     /* what a slow machine does in a tick */
    float dt_s, hold_s;
} governor;

/* `threads` may be a fraction, for ticks that have only part of their period. */
governor governor_open(float rate_hz, float threads);

/* One that caps nothing, and never changes. */
governor governor_off(void);

typedef struct tick_load {
    float busy_share;     /* its time over its period */
    float work;           /* of all kinds */
    float caught_up_cost; /* what it spent on catching up */
    float largest_cost;   /* the costliest viewer's */
    float viewers;        /* that have anything to simulate */
} tick_load;

void governor_update(governor *g, tick_load last);

/* Before the trees step. A force field, for one, can make what viewers already have cost many times more. */
void governor_foresee(governor *g, float step_work);

/* From 1 for an idle daemon, down to 0 for one whose viewers may have no more. */
float governor_spare_share(const governor *g);
