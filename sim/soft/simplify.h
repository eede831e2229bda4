/* Cages of cloth: the surface with fewer and fewer of its own vertices. Only neighbours merge, so fronds that
 * are near each other stay apart. */
#pragma once

#include "sim/soft/surface.h"

typedef struct simplifier {
    const soft_surface *surface;
    cage_mesh mesh; /* over all the surface's nodes, which it borrows */
    uint32_t *merged_into, *islands, *island_sizes;
    bool *rooted; /* a node that may merge only into another such */
    struct misfit *misfits;
} simplifier;

/* Borrows the surface. */
simplifier simplifier_open(const soft_surface *s);
void simplifier_close(simplifier *s);

/* Goes on down to that many triangles, or as near as the mesh allows, and drops the smallest islands if there
 * are too many. `homes` gets the node that each of the surface's became, or NO_NODE; and `*origins` the
 * reverse. The caller frees that and the result. */
cage_mesh simplifier_reduce(simplifier *s, uint32_t elements, uint32_t *homes, uint32_t **origins);
