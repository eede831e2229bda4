/* All of the forest that changes with time or by an edit. */
#pragma once

#include "proto/pose/wind_grid.h"
#include "sim/wind/weather.h"
#include "sim/world/scene.h"

/* A wind grid shows the wind of this long before its tick, which is about how far a tree lags behind a gust.
 * So it can be sent before it is needed. */
#define WORLD_GRID_LEAD_S 0.2

typedef struct world {
    const scene *scene;
    weather weather;
    float crown_height_m; /* of the models, on average */
} world;

/* Borrows `s`. */
world world_open(const scene *s, double rate_hz, uint64_t tick);
void world_close(world *w);

static inline const tree_model *world_model(const world *w, const placement *tree)
{
    return w->scene->models[tree->model].model;
}

/* Fills the winds of a grid whose place and size are set, from the weather of `ticks_ago`. */
void world_fill_grid(const weather *w, uint32_t ticks_ago, float height_m, wind_grid *grid);
