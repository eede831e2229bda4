#include "sim/import/mesh_file.h"

#include "sim/import/asset/asset_file.h"
#include "sim/import/fit/surface.h"

bool mesh_file_load(const char *path, triangle_mesh *out, error *err)
{
    asset a;
    if (!asset_load(path, false, &a, err))
        return false;
    const surface s = surface_weld(&a);
    asset_free(&a);
    free(s.point_of_vertex);
    *out = (triangle_mesh){s.point_count, s.triangle_count, s.points_m, s.corners};
    if (out->triangle_count)
        return true;
    triangle_mesh_free(out);
    return error_at(err, path, 0, "its triangles have no size; check the scale of its nodes");
}

void triangle_mesh_free(triangle_mesh *m)
{
    FREE_ALL(m->positions_m, m->indices);
    *m = (triangle_mesh){0};
}
