#include "sim/export/soft_mesh.h"

#include "proto/base/id_map.h"
#include "sim/export/asset_glb.h"
#include "sim/export/glb.h"

#define CELL_GROWTH 1.2f

static const size_t most_triangles[MESH_DETAILS] = {CAGE_MAX_TRIANGLES, 3000, 700, 200};

static void weigh_vertex(const cage_tie *tie, asset_vertex *v)
{
    const float total = tie->weights[0] + tie->weights[1] + tie->weights[2] + tie->weights[3];
    for (int k = 0; k < ASSET_INFLUENCES; k++) {
        v->weights[k] = total > 0 ? tie->weights[k] / total : (float)(k == 0);
        v->bones[k] = v->weights[k] > 0 ? (uint16_t)tie->joints[k] : 0;
    }
}

static uint64_t cell_of(vec3 at_m, float cell_m)
{
    const vec3 at = vec3_scale(at_m, 1 / cell_m);
    return ((uint64_t)lrintf(at.x) & 0x1fffff) << 42 | ((uint64_t)lrintf(at.y) & 0x1fffff) << 21 |
           ((uint64_t)lrintf(at.z) & 0x1fffff);
}

/* Of the vertices in one cell the outermost stands for all, so that the outline does not shrink. */
static void thin_part(const asset *whole, asset_part part, vec3 centre_m, float cell_m, asset *out)
{
    const asset_vertex *vertices = whole->vertices.items;
    id_map chosen = {0};
    for (const asset_vertex *v = vertices + part.first_vertex;
         v < vertices + part.first_vertex + part.vertex_count; v++) {
        const asset_vertex *rival = id_map_get(&chosen, cell_of(v->position_m, cell_m));
        if (!rival || vec3_distance(v->position_m, centre_m) > vec3_distance(rival->position_m, centre_m))
            id_map_set(&chosen, cell_of(v->position_m, cell_m), (void *)v);
    }
    uint32_t *numbers = NEW(uint32_t, whole->vertices.count); /* in `out`, from 1 */
    const uint32_t *corners = whole->indices.items + part.first_index, *end = corners + part.index_count;
    part.first_vertex = (uint32_t)out->vertices.count;
    part.first_index = (uint32_t)out->indices.count;
    for (; corners < end; corners += 3) {
        const asset_vertex *kept[3];
        for (int k = 0; k < 3; k++)
            kept[k] = id_map_get(&chosen, cell_of(vertices[corners[k]].position_m, cell_m));
        for (int k = 0; k < 3 && kept[0] != kept[1] && kept[1] != kept[2] && kept[2] != kept[0]; k++) {
            if (!numbers[kept[k] - vertices]) {
                LIST_PUSH(out->vertices, *kept[k]);
                numbers[kept[k] - vertices] = (uint32_t)out->vertices.count;
            }
            LIST_PUSH(out->indices, numbers[kept[k] - vertices] - 1);
        }
    }
    part.vertex_count = (uint32_t)out->vertices.count - part.first_vertex;
    part.index_count = (uint32_t)out->indices.count - part.first_index;
    if (part.index_count)
        LIST_PUSH(out->parts, part);
    free(numbers);
    id_map_free(&chosen);
}

static void free_geometry(asset *a)
{
    FREE_ALL(a->vertices.items, a->indices.items, a->parts.items);
}

/* Merges vertices by ever larger cells, but never until nothing is left. */
static void thin(asset *a, sphere bounds, size_t most)
{
    asset best = {0};
    for (float cell_m = bounds.radius_m / 64;
         cell_m < bounds.radius_m && (best.parts.count ? &best : a)->indices.count > 3 * most;) {
        asset next = {0};
        LIST_EACH(asset_part, part, a->parts)
            thin_part(a, *part, bounds.centre_m, cell_m, &next);
        free_geometry(next.parts.count ? &best : &next);
        best = next.parts.count ? next : best;
        cell_m *= CELL_GROWTH;
    }
    if (!best.parts.count)
        return;
    free_geometry(a);
    best.materials = a->materials;
    *a = best;
}

json_t *soft_mesh_add(gltf *g, const scene_model *m, int detail)
{
    asset a = asset_copy(m->surface);
    for (size_t i = 0; i < a.vertices.count; i++)
        weigh_vertex(&m->model->skeleton.cage->vertices[i].tie, &a.vertices.items[i]);
    thin(&a, m->model->bounds, most_triangles[detail]);
    json_t *primitives = asset_add_primitives(g, &a, a.vertices.items);
    asset_free(&a);
    return primitives;
}
