/* All of the forest that changes with time or by an edit. */
#pragma once

#include "proto/pose/wind_grid.h"
#include "sim/wind/weather.h"
#include "sim/world/changes.h"

/* A wind grid shows the wind of this long before its tick, which is about how far a tree lags behind a gust.
 * So it can be sent before it is needed. */
#define WORLD_GRID_LEAD_S 0.2

/* The share of their leaves that all broadleaves have shed, on its way from one value to another. */
typedef struct autumn {
    float from_share, to_share;
    double start_s, duration_s;
} autumn;

typedef struct world {
    const scene *scene;
    weather weather;
    changes changes;
    autumn autumn;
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

static inline const placement *world_tree(const world *w, uint32_t tree)
{
    return changes_placement(&w->changes, tree);
}

float world_autumn_share(const world *w, double time_s);

/* Of a tree's leaves, now. */
float world_shed_share(const world *w, uint32_t tree);

/* The grid's wind at a tree, as it leans the tree with the leaves that it now has. */
vec3 world_shed_wind_m_s(const world *w, uint32_t tree, vec3 grid_m_s);

static inline leaf_loss world_leaf_loss(const world *w, uint32_t tree)
{
    return tree_model_leaf_loss(world_model(w, world_tree(w, tree)), world_shed_share(w, tree));
}

/* Whether any tree may have lost leaves. */
static inline bool world_has_shed(const world *w)
{
    return w->changes.has_shed || w->autumn.from_share > 0 || w->autumn.to_share > 0;
}

/* What the finest wind grid would give at a place. */
vec3 world_grid_wind_m_s(const weather *w, float height_m, vec3 position_m);

/* The wind now, force fields and all. */
vec3 world_wind_m_s(const world *w, vec3 point_m);

/* The same with the quickest eddies too, as an anemometer would read it. */
vec3 world_measured_wind_m_s(const world *w, vec3 point_m);

/* The wind now for loose leaves, at points that are `heights_m` above the ground. Each feels only a few
 * fields.
 */
void world_sample_leaf_winds(const world *w, const point_row *points_m, const float *heights_m,
                             point_row *winds_m_s);

/* A ball that holds the crowns that a field may reach between two times. */
sphere world_field_bounds(const force_field *f, double from_s, double to_s);

/* The same for those that feel it begin. */
static inline sphere world_field_first_bounds(const force_field *f)
{
    return world_field_bounds(f, f->start_s, f->start_s + 1.5);
}
