/* A spatial hash of spheres on the map. Each is in one cell, of the finest grid whose cells are as wide as it
 * is, so a twig and a tree cost the same. */
#pragma once

#include "proto/base/id_map.h"
#include "sim/geometry/geometry.h"
#include "sim/model/model.h"

enum {
    REST_GRID_LEVELS = 4
};

/* Part of the thing that is filed. */
typedef struct rest_link {
    struct rest_link *next, *previous;
} rest_link;

/* A zeroed one is empty. */
typedef struct rest_grid {
    id_map cells[REST_GRID_LEVELS];
    float widest_m[REST_GRID_LEVELS]; /* the largest radius so far */
} rest_grid;

void rest_grid_add(rest_grid *grid, rest_link *link, sphere bounds);

/* `bounds` are those that it was added with. */
void rest_grid_remove(rest_grid *grid, rest_link *link, sphere bounds);

/* Visits, once each, all that reach into the box and some that do not. */
typedef void rest_visit(void *context, rest_link *link);
void rest_grid_visit(const rest_grid *grid, aabb within, rest_visit *visit, void *context);

void rest_grid_free(rest_grid *grid);
