/* The forester's test, in the solver: pull a tree aside, let go, and time its swings. */
#pragma once

#include "sim/model/model.h"

typedef struct ring_down {
    float frequency_hz, damping_ratio;
} ring_down;

/* In still air, with the levels up to `cut` simulated, in steps of `dt_s`. */
ring_down tree_ring_down_at(const tree_model *model, int cut, float dt_s);

/* With every level, at the default tick, or a shorter step for a plant too quick for that. */
ring_down tree_ring_down(const tree_model *model);
