/* Cloth flaps as leaves flutter, in a way that no two runs share. So its quick motion is held only to its
 * size, and the rest to its place. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "proto/base/vec.h"

typedef struct follower {
    vec3 at_m, velocity_m_s;
} follower;

/* For one plant as one client draws it. */
typedef struct flapping {
    uint32_t count;
    follower *drawn, *full; /* each point's slow motion */
    float drawn_px2, full_px2;
} flapping;

flapping flapping_open(uint32_t count);
void flapping_close(flapping *f);

typedef struct flapping_tick {
    const vec3 *drawn_m, *full_m;
    const float *px_per_m;
    float dt_s;
    bool is_first; /* the plant was not drawn in the tick before */
} flapping_tick;

/* Writes each point's error without its flapping. Returns by how much the flapping's RMS is out, in pixels.
 */
float flapping_split(flapping *f, const flapping_tick *now, vec3 *errors_m);
