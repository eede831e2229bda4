/* Camera paths, as keyframes: built-in ones fitted to a scene, or a user's file. */
#pragma once

#include "proto/base/memory.h"
#include "proto/wire/messages.h"
#include "sim/import/base/yaml_file.h"
#include "sim/scene/scene.h"

#define PATH_NAMES "standing, walking, flying, turning, zooming, teleporting, sidestepping or leaving"
#define PATH_MAX_SECONDS 3600

typedef struct path_key {
    float time_s;
    vec3 eye_m, forward;
    float fov_deg;
    bool jump; /* the camera waits at the key before, and then is here at once */
} path_key;

typedef LIST(path_key) camera_path;

/* Fills `out` with the path of that name, at least `seconds` long, or else reads the file of that name. The
 * caller frees out->items, also after a failure. */
bool path_open(camera_path *out, const char *name, const scene *s, float seconds, error *err);

bool path_read(camera_path *out, const char *file, error *err);
bool path_read_keys(camera_path *out, yaml_file *f, const yaml_node_t *list);

/* The default camera, placed as the path has it. It holds still before the first key and after the last. */
camera path_camera(const camera_path *path, float time_s);

/* The time since the last jump, or since time 0. */
float path_since_jump_s(const camera_path *path, float time_s);
