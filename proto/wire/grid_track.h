/* What the track of a wind grid holds. The turbulence is a few dozen travelling waves, so those are sent, and
 * the reader works out the grid's thousands of nodes. */
#pragma once

#include "proto/pose/wind_grid.h"
#include "proto/wire/track.h"

enum {
    GRID_MOST_WAVES = 127,
    GRID_MOST_SIDE = 255, /* nodes */
    GRID_WAVE_VALUES = 4, /* x and z of the wave's wind at the first node, and of it a quarter cycle on */
};

typedef struct grid_form {
    wind_grid layout; /* with no tick or winds */
    bool is_uneven;   /* the wind without its waves differs from node to node */
    uint32_t wave_count;
    float wave_cycles[GRID_MOST_WAVES][2]; /* from one column to the next, and from one row to the next */
} grid_form;

static inline uint32_t grid_value_count(const wind_grid *layout)
{
    return 2 * layout->columns * layout->rows;
}

/* Its parts, with no memory yet: the wind without its waves, and the waves. */
static inline track grid_track_of(const grid_form *form)
{
    return track_of(form->is_uneven ? grid_value_count(&form->layout) : 2,
                    GRID_WAVE_VALUES * form->wave_count, 0, 0);
}

/* From a track's values to the winds of a wind_grid. */
void grid_track_winds(const grid_form *form, const float *values, float *winds_m_s);
