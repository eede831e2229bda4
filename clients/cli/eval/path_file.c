/* A camera path in a user's file, which docs/contract.md describes. */
#include "clients/cli/eval/path.h"
#include "sim/import/base/yaml_file.h"

enum {
    FORMAT_VERSION = 1,
    MAX_FILE_MIB = 32
};

static bool read_point(yaml_file *f, const yaml_node_t *node, const char *name, vec3 *out)
{
    const number_rule rule = {name, " m", -SCENE_REACH_M, SCENE_REACH_M, "[0, 1.7, 20]"};
    float xyz[3] = {out->x, out->y, out->z};
    const bool ok = yaml_numbers(f, node, &rule, 3, 3, xyz, NULL);
    *out = (vec3){xyz[0], xyz[1], xyz[2]};
    return ok;
}

static bool read_key(yaml_file *f, const yaml_node_t *map, camera_path *path)
{
    enum {
        TIME,
        EYE,
        LOOK,
        FOV,
        JUMP,
        KEYS
    };
    static const char *const keys[KEYS] = {"time", "eye", "look", "fov", "jump"};
    static const number_rule time_rule = {"time", " s", 0, PATH_MAX_SECONDS, "2.5"};
    static const number_rule fov_rule = {"fov", " degrees", 0.1, 170, "60"};
    const path_key *last = path->count ? &path->items[path->count - 1] : NULL;
    path_key key = {.fov_deg = last ? last->fov_deg : camera_default().fov_deg};
    vec3 look_m = VEC3_ZERO;
    yaml_node_t *v[KEYS];
    if (!yaml_fields(f, map, "a key of the path", keys, KEYS, v))
        return false;
    if (!v[TIME] || !v[EYE] || !v[LOOK])
        return yaml_fail(
            f, map,
            "a key needs a time, an eye and a look, such as {time: 0, eye: [0, 1.7, 20], look: [0, 8, 0]}");
    if (!yaml_number(f, v[TIME], &time_rule, &key.time_s) || !read_point(f, v[EYE], "eye", &key.eye_m) ||
        !read_point(f, v[LOOK], "look", &look_m) || !yaml_number(f, v[FOV], &fov_rule, &key.fov_deg) ||
        !yaml_flag(f, v[JUMP], "jump", &key.jump))
        return false;
    if (last && key.time_s <= last->time_s)
        return yaml_fail(f, v[TIME], "time is %g s, which is not after the key before; put the keys in order",
                         key.time_s);
    if (vec3_distance(look_m, key.eye_m) < 1e-3f)
        return yaml_fail(f, v[LOOK], "look is where the eye is; give a point in front of the camera");
    key.forward = vec3_unit(vec3_sub(look_m, key.eye_m), VEC3_UP);
    LIST_PUSH(*path, key);
    return true;
}

bool path_read_keys(camera_path *out, yaml_file *f, const yaml_node_t *list)
{
    for (size_t i = 0; i < yaml_count(list); i++)
        if (!read_key(f, yaml_item(f, list, i), out))
            return false;
    return true;
}

static bool read_root(yaml_file *f, camera_path *path)
{
    enum {
        SOUGH,
        PATH,
        KEYS
    };
    static const char *const keys[KEYS] = {"sough", "path"};
    yaml_node_t *v[KEYS];
    uint64_t version;
    if (!yaml_fields(f, yaml_root(f), "a path file", keys, KEYS, v) ||
        !yaml_whole(f, v[SOUGH], "sough", FORMAT_VERSION, FORMAT_VERSION, &version))
        return false;
    if (!v[SOUGH] || !v[PATH] || v[PATH]->type != YAML_SEQUENCE_NODE || yaml_count(v[PATH]) == 0)
        return yaml_fail(f, yaml_root(f),
                         "a path file needs \"sough: 1\", and \"path:\" with a list of keys");
    return path_read_keys(path, f, v[PATH]);
}

bool path_read(camera_path *out, const char *file, error *err)
{
    yaml_file f;
    if (!yaml_file_open(&f, file, MAX_FILE_MIB, err))
        return false;
    const bool ok = read_root(&f, out);
    yaml_file_close(&f);
    return ok;
}
