/* The wind grids that viewers are sent. Viewers near one another share one. */
#pragma once

#include "lod/detail/track_encoder.h"
#include "sim/world/world.h"

/* Where a grid lies, and how finely it holds the wind. */
typedef struct grid_plan {
    wind_grid layout;
    int exponent;
    bool is_uneven; /* a measured record stands in for the mean wind */
    uint32_t wave_count;
} grid_plan;

/* The grid for a camera, of about `budget_bytes` a tick at most. `last` is kept while it will do. */
grid_plan grid_plan_for(const world *w, const camera *c, pose_encoding encoding, float budget_bytes,
                        const grid_plan *last);

/* How much more a tree loses by this grid than by the finest. */
float grid_penalty(const grid_plan *plan);

typedef struct shared_grid {
    grid_plan plan;
    grid_form form;
    track_encoder encoder;
    uint64_t wanted_tick;
} shared_grid;

/* A zeroed one is ready. */
typedef struct grid_bank {
    LIST(shared_grid *) grids;
    uint64_t opened;
} grid_bank;

void grid_bank_close(grid_bank *bank);

/* Finds or opens a grid, and keeps it through this tick. `last` is the viewer's of the last tick, or NULL. */
shared_grid *grid_bank_want(grid_bank *bank, const world *w, const grid_plan *plan, shared_grid *last);

/* Closes the grids that nobody has wanted for as long as an encoder is kept. */
void grid_bank_sweep(grid_bank *bank, uint64_t tick);

/* Brings one grid up to the tick. Different grids may be updated at once. */
void grid_update(shared_grid *g, const world *w, track_scratch *scratch);

/* The winds of its nodes at a tick of the last TRACK_HISTORY_S, or of its present span. */
void grid_recall(const shared_grid *g, uint64_t tick, float *winds_m_s);
