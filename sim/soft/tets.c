#include "proto/base/memory.h"
#include "sim/soft/volumes.h"

static bool check_tets(const soft_shape *shape, error *err)
{
    if (!shape->tet_count || !shape->node_count)
        return error_set(err, "the volume mesh has no tetrahedra; give some, or use \"lattice\"");
    if (shape->tet_count > SOFT_MOST_ELEMENTS || shape->node_count > CAGE_MAX_VERTICES)
        return error_set(
            err,
            "the volume mesh has %u tetrahedra and %u nodes; make it with at most %d and %d, or use "
            "\"lattice\"",
            shape->tet_count, shape->node_count, SOFT_MOST_ELEMENTS, CAGE_MAX_VERTICES);
    for (uint32_t i = 0; i < 4 * shape->tet_count; i++) {
        if (shape->tets[i] >= shape->node_count)
            return error_set(err, "tetrahedron %u names node %u, of only %u; make the volume mesh again",
                             i / 4, shape->tets[i], shape->node_count);
        if (!(vec3_length(shape->nodes_m[shape->tets[i]]) < 1000))
            return error_set(err,
                             "node %u is not within 1000 m of the plant's foot; make the volume mesh again",
                             shape->tets[i]);
    }
    return true;
}

bool tets_of_shape(const soft_shape *shape, cage_mesh *out, soft_repairs *repairs, error *err)
{
    if (!check_tets(shape, err))
        return false;
    const cage_mesh given = {shape->node_count, shape->tet_count, 4, (vec3 *)shape->nodes_m,
                             (uint32_t *)shape->tets};
    uint32_t *corners = NEW(uint32_t, 4 * given.count), count = 0;
    for (uint32_t e = 0; e < given.count; e++) {
        if (cage_element_shape(&given, e).plumpness < 1e-4f) {
            repairs->slivers++;
            continue;
        }
        for (int k = 0; k < 4; k++)
            corners[count++] = cage_corners(&given, e)[k];
    }
    *out = cage_mesh_of(given.nodes_m, given.node_count, corners, count / 4, 4, NULL);
    return count > 0 ||
           error_set(err, "none of the tetrahedra has any volume; use \"cloth\" for a flat mesh");
}
