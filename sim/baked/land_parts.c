/* The terrain, the wind's record and static meshes. */
#include "sim/baked/parts.h"
#include "sim/terrain/terrain.h"
#include "sim/wind/record.h"

#define FARTHEST_M 1e8f
#define FASTEST_SAMPLE_M_S 1e6f

enum {
    MOST_ROWS = 1 << 28
};

static void put_double(packer *p, const char *key, double value)
{
    pack_key(p, key);
    msgpack_pack_double(&p->raw, value);
}

void terrain_part_write(const terrain *t, buffer *out)
{
    const terrain_source source = terrain_source_of(t);
    const terrain_grid *grid = terrain_grid_of(t);
    buffer content = {0};
    packer p = pack_begin(&content, "terrain");
    if (grid) {
        put_unsigned(&p, "columns", grid->columns);
        put_double(&p, "west", grid->west_m);
        put_double(&p, "north", grid->north_m);
        put_double(&p, "east", grid->east_m);
        put_double(&p, "south", grid->south_m);
        PUT_TABLE(&p, "heights", source.heights_m, (size_t)grid->columns * grid->rows);
    } else {
        put_float(&p, "relief", source.relief_m);
        put_float(&p, "spacing", source.spacing_m);
    }
    part_end(&p, out);
}

static bool read_grid(const fields *f, scene *s)
{
    terrain_grid grid = {.columns = (uint32_t)field_integer(f, "columns", 1, 1 << 24)};
    grid.west_m = field_number(f, "west", -FARTHEST_M, FARTHEST_M);
    grid.north_m = field_number(f, "north", -FARTHEST_M, FARTHEST_M);
    grid.east_m = field_number(f, "east", grid.west_m, FARTHEST_M);
    grid.south_m = field_number(f, "south", grid.north_m, FARTHEST_M);
    if (!fields_ok(f))
        return false;
    const size_t row_size = grid.columns * sizeof(float);
    const bytes heights = field_bin(f, "heights", row_size, 1 << 24);
    grid.rows = (uint32_t)(heights.size / row_size);
    if (grid.rows == 0)
        return fields_fail(f, "it has no heights");
    if (floats_check(f, "a height", heights.data, heights.size / sizeof(float), -1e6f, 1e6f))
        s->terrain = terrain_from_grid(&grid, heights.data);
    return fields_ok(f);
}

bool terrain_part_read(const fields *f, scene *s)
{
    if (s->terrain)
        return fields_fail(f, "the scene already has a terrain");
    if (field(f, "heights"))
        return read_grid(f, s);
    const float relief_m = (float)field_number(f, "relief", 0, 2000);
    const float spacing_m = (float)field_number(f, "spacing", 10, SCENE_REACH_M);
    if (fields_ok(f))
        s->terrain = terrain_hills(s->seed, relief_m, spacing_m);
    return fields_ok(f);
}

void record_part_write(const wind_record *r, buffer *out)
{
    buffer content = {0};
    packer p = pack_begin(&content, "record");
    put_double(&p, "interval_s", r->interval_s);
    put_vector(&p, "mean", r->mean_m_s);
    put_float(&p, "turbulence", r->turbulence);
    PUT_TABLE(&p, "samples", r->samples_m_s, r->count);
    PUT_TABLE(&p, "coarse", r->coarse_m_s, r->count);
    part_end(&p, out);
}

bool record_part_read(const fields *f, scene *s)
{
    if (s->wind_record)
        return fields_fail(f, "the scene already has a wind record");
    const size_t size = field_bin(f, "samples", sizeof(vec3), MOST_ROWS).size;
    if (!fields_ok(f) || size == 0)
        return fields_fail(f, "it has no samples");
    wind_record *r = s->wind_record = memory_new(1, sizeof *r + 2 * size);
    r->count = (uint32_t)(size / sizeof(vec3));
    r->interval_s = field_number(f, "interval_s", 1e-6, 1e9);
    r->mean_m_s = field_vector(f, "mean");
    r->turbulence = (float)field_number(f, "turbulence", 0, 1);
    r->coarse_m_s = r->samples_m_s + r->count;
    return floats_check(f, "the mean speed", &(float){vec3_length(r->mean_m_s)}, 1, 0.05f,
                        FASTEST_SAMPLE_M_S) &&
           table_read_floats(f, "samples", r->samples_m_s, size, -FASTEST_SAMPLE_M_S, FASTEST_SAMPLE_M_S) &&
           table_read_floats(f, "coarse", r->samples_m_s + r->count, size, -FASTEST_SAMPLE_M_S,
                             FASTEST_SAMPLE_M_S);
}

void mesh_part_write(const scene_obstacle *mesh, buffer *out)
{
    buffer content = {0};
    packer p = pack_begin(&content, "mesh");
    put_unsigned(&p, "id", mesh->id);
    PUT_TABLE(&p, "positions", mesh->positions_m, mesh->position_count);
    PUT_TABLE(&p, "triangles", mesh->indices, 3 * mesh->triangle_count);
    part_end(&p, out);
}

bool mesh_part_read(const fields *f, scene_obstacle *out)
{
    uint32_t positions, triangles;
    out->id = field_unsigned(f, "id", UINT64_MAX);
    out->positions_m = table_copy(f, "positions", sizeof(vec3), MOST_ROWS, &positions);
    out->indices = table_copy(f, "triangles", 3 * sizeof(uint32_t), MOST_ROWS, &triangles);
    out->position_count = positions;
    out->triangle_count = triangles;
    if (triangles == 0)
        return fields_fail(f, "it has no triangles");
    for (size_t i = 0; i < 3 * out->triangle_count; i++)
        if (out->indices[i] >= positions)
            return fields_fail(f, "triangle %zu names vertex %u, of only %u", i / 3, out->indices[i],
                               positions);
    return floats_check(f, "a position", out->positions_m, 3 * out->position_count, -FARTHEST_M, FARTHEST_M);
}
