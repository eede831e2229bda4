/* The scene's keys for what breaks and what it falls on: `world`, `damage` and `meshes`. */

#include "sim/debris/static_mesh.h"
#include "sim/import/mesh_file.h"
#include "sim/import/scene_reader.h"

bool reader_read_damage(scene_reader *r, const yaml_node_t *map)
{
    enum {
        WIND,
        STRENGTH,
        EXPIRE,
        KEYS
    };
    static const char *const keys[KEYS] = {"wind", "strength", "expire"};
    static const number_rule strength = {"strength", "", 0.01, 100, "0.8"};
    static const number_rule expire = {"expire", " s", 1, 1e8, "600"};
    damage_settings *damage = &r->scene->damage;
    yaml_node_t *v[KEYS];
    *damage = (damage_settings){.strength = 1};
    return yaml_fields(&r->file, map, "damage", keys, KEYS, v) &&
           yaml_flag(&r->file, v[WIND], "wind", &damage->by_wind) &&
           yaml_number(&r->file, v[STRENGTH], &strength, &damage->strength) &&
           yaml_number(&r->file, v[EXPIRE], &expire, &damage->expire_s);
}

/* Takes the mesh, moved into the world. */
static bool add_obstacle(scene_reader *r, const yaml_node_t *map, triangle_mesh mesh, transform pose,
                         float scale)
{
    scene *s = r->scene;
    for (uint32_t i = 0; i < mesh.vertex_count; i++)
        mesh.positions_m[i] = transform_point(pose, vec3_scale(mesh.positions_m[i], scale));
    s->obstacles =
        memory_reserve(s->obstacles, &r->obstacle_capacity, s->obstacle_count + 1, sizeof(scene_obstacle));
    s->obstacles[s->obstacle_count] = (scene_obstacle){s->obstacle_count, mesh.positions_m, mesh.indices,
                                                       mesh.vertex_count, mesh.triangle_count};
    size_t triangles = 0;
    for (size_t i = 0; i <= s->obstacle_count; i++)
        triangles += s->obstacles[i].triangle_count;
    if (++s->obstacle_count > STATIC_MESH_MAX_MESHES || triangles > STATIC_MESH_MAX_TRIANGLES)
        return yaml_fail(&r->file, map,
                         "a scene holds at most %d meshes, of %d triangles in all; use simpler ones",
                         STATIC_MESH_MAX_MESHES, STATIC_MESH_MAX_TRIANGLES);
    for (uint32_t i = 0; i < mesh.vertex_count; i++)
        if (vec3_length(mesh.positions_m[i]) > SCENE_REACH_M)
            return yaml_fail(&r->file, map, "the mesh reaches over %g m from the origin; check its scale",
                             SCENE_REACH_M);
    return true;
}

bool reader_read_obstacle(scene_reader *r, const yaml_node_t *map)
{
    enum {
        FILE_NAME,
        AT,
        HEADING,
        SCALE,
        KEYS
    };
    static const char *const keys[KEYS] = {"file", "at", "heading", "scale"};
    static const number_rule at = {"at", " m", -SCENE_REACH_M, SCENE_REACH_M, "[4, -20]"};
    static const number_rule heading = {"heading", " degrees", -360, 360, "90"};
    static const number_rule scale_rule = {"scale", "", 1e-4, 1e4, "1.5"};
    yaml_file *f = &r->file;
    yaml_node_t *v[KEYS];
    float at_m[3] = {0}, heading_deg = 0, scale = 1;
    size_t count = 3;
    if (!yaml_fields(f, map, "a mesh", keys, KEYS, v) || !yaml_numbers(f, v[AT], &at, 2, 3, at_m, &count) ||
        !yaml_number(f, v[HEADING], &heading, &heading_deg) || !yaml_number(f, v[SCALE], &scale_rule, &scale))
        return false;
    if (!v[FILE_NAME])
        return yaml_fail(f, map, "the mesh has no file; name one, such as \"file: rock.glb\"");
    const vec3 position_m = count == 2 ? (vec3){at_m[0], scene_ground_m(r->scene, at_m[0], at_m[1]), at_m[1]}
                                       : (vec3){at_m[0], at_m[1], at_m[2]};
    char *path = reader_path(r, v[FILE_NAME]);
    triangle_mesh mesh;
    const bool loaded = path && mesh_file_load(path, &mesh, f->err);
    free(path);
    return loaded &&
           add_obstacle(r, map, mesh, (transform){position_m, heading_rotation(heading_deg)}, scale);
}
