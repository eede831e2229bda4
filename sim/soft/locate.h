/* Ties points to the nearest element of a cage. */
#pragma once

#include "sim/soft/mesh.h"

typedef struct locator {
    const cage_mesh *mesh;
    struct locator_box *boxes;
    node_fans fans;
} locator;

/* Borrows the mesh. */
locator locator_open(const cage_mesh *m);
void locator_close(locator *l);

/* No weight is below 0. With a `home` node the search walks along the cage from there, and so cannot jump to
 * another frond; without, it is NO_NODE. */
cage_tie locator_tie(const locator *l, vec3 point_m, uint32_t home);
