/* A scene from above, as SVG: its trees by species, on its shaded terrain. */
#pragma once

#include "sim/scene/scene.h"

/* Returns the exit status, having said why if it failed. */
int map_plot_write(const scene *s, const char *path);
