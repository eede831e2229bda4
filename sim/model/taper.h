/* Radii for wood that came with none, or with only drawing widths. */
#pragma once

#include "sim/model/sketch.h"

/* Sets every radius by the pipe model, then thickens what could not carry its own weight. */
void taper_wood(tree_shape *shape, const shape_options *options, const tree_traits *traits);
