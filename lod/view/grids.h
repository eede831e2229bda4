/* The wind grids that one viewer is sent. */
#pragma once

#include "lod/view/interest.h"
#include "sim/world/world.h"

typedef struct grids {
    wind_grid next[2];
    LIST(float) winds_m_s;
    bool any_sent;
    uint64_t last_tick; /* of the latest sent */
    vec3 last_eye_m;
    float cell_m;
} grids;

void grids_close(grids *g);

/* How much more a tree loses by grids as coarse as these than by the finest. */
float grids_penalty(const grids *g);

/* Fills `next` with those due in this tick's frame, and returns how many. `budget_bytes` is for a whole
 * frame. */
uint32_t grids_due(grids *g, const world *w, const interest *in, float budget_bytes);
