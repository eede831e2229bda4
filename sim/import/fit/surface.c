#include "sim/import/fit/surface.h"

#include "proto/base/id_map.h"
#include "proto/base/random.h"

/* Places are the same within this share of the asset's size. */
#define WELD_SHARE 1e-6f

static uint64_t cell_of(vec3 offset_m, float cells_m)
{
    /* A million cells each way fit in 21 bits. Mixing them is a bijection, which spreads them in the map. */
    random_stream bits = {(uint64_t)(offset_m.x * cells_m + 0.5f) << 42 |
                          (uint64_t)(offset_m.y * cells_m + 0.5f) << 21 |
                          (uint64_t)(offset_m.z * cells_m + 0.5f)};
    return random_next(&bits);
}

surface surface_weld(const asset *a)
{
    surface s = {.points_m = NEW(vec3, a->vertices.count),
                 .corners = NEW(uint32_t, a->indices.count),
                 .point_of_vertex = NEW(uint32_t, a->vertices.count)};
    vec3 low_m, high_m;
    asset_box(a, &low_m, &high_m);
    const float cells_m = 1 / (WELD_SHARE * maxf(vec3_distance(low_m, high_m), 1e-9f));
    id_map seen = {0};
    const asset_part *part = a->parts.items;
    for (size_t i = 0; i < a->vertices.count; i++) {
        while (part + 1 < a->parts.items + a->parts.count && i >= part[1].first_vertex)
            part++;
        const vec3 at_m = a->vertices.items[i].position_m;
        const uint64_t cell = cell_of(vec3_sub(at_m, low_m), cells_m) + part->is_leafy;
        vec3 *point = id_map_get(&seen, cell);
        if (!point) {
            point = &s.points_m[s.point_count++];
            *point = at_m;
            id_map_put(&seen, cell, point);
        }
        s.point_of_vertex[i] = (uint32_t)(point - s.points_m);
    }
    id_map_free(&seen);
    for (size_t i = 0; i + 2 < a->indices.count; i += 3) {
        uint32_t *c = s.corners + (size_t)3 * s.triangle_count;
        for (int k = 0; k < 3; k++)
            c[k] = s.point_of_vertex[a->indices.items[i + k]];
        s.triangle_count += c[0] != c[1] && c[1] != c[2] && c[0] != c[2];
    }
    return s;
}

void surface_free(surface *s)
{
    FREE_ALL(s->points_m, s->corners, s->point_of_vertex);
}
