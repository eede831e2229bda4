/* The ground. A NULL terrain is flat. */
#pragma once

#include <stdint.h>

typedef struct terrain terrain;

/* Endless rolling hills, at height 0 at the origin. `relief_m` is about the rise from a valley to a top, and
 * `spacing_m` the distance between tops. Release with free(). */
terrain *terrain_hills(uint64_t seed, float relief_m, float spacing_m);

float terrain_height_m(const terrain *t, float x_m, float z_m);
