/* Cages of tetrahedra. The caller frees each with cage_mesh_free(). */
#pragma once

#include "sim/soft/surface.h"

/* Fills the surface, which may be open, with about that many, and with smaller ones at its outside. */
cage_mesh lattice_around(const soft_surface *s, uint32_t elements);

/* The shape's own, less those with no volume. */
bool tets_of_shape(const soft_shape *shape, cage_mesh *out, soft_repairs *repairs, error *err);
