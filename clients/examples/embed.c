/* Moves a baked forest for three seconds with no daemon, and prints where tree 0's last joint is.
 * usage: sough_embedded SCENE.sough */
#include <stdio.h>
#include <stdlib.h>

#include <sough_core.h>

enum {
    MAX_JOINTS = 65536
};

/* A game would get these bytes from its own archive. */
static void *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    const long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    void *bytes = length > 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)length) : NULL;
    *size = bytes ? fread(bytes, 1, (size_t)length, file) : 0;
    if (file)
        fclose(file);
    return bytes;
}

static sough_forest *open_forest(const char *path)
{
    sough_forest_def def = sough_default_forest_def();
    void *baked = read_file(path, &def.scene_size);
    def.scene = baked;
    sough_forest *forest;
    char why[SOUGH_ERROR_CHARS];
    if (sough_forest_open(&def, &forest, why) != SOUGH_OK)
        fprintf(stderr, "%s: %s\n", path,
                baked ? why : "cannot be read; name a file that `sough bake-scene` wrote");
    free(baked);
    return forest;
}

int main(int argc, char **argv)
{
    static sough_transform joints[MAX_JOINTS];
    sough_client_def def = sough_default_client_def();
    def.forest = open_forest(argc > 1 ? argv[1] : "forest.sough");
    sough_client *client = def.forest ? sough_connect(&def) : NULL;

    sough_camera camera = sough_default_camera();
    camera.eye_m[1] = 1.7f;
    camera.eye_m[2] = 30;
    bool runs = client && sough_set_camera(client, &camera) == SOUGH_OK;
    for (int frame = 0; runs && frame < 180; frame++) {
        runs = sough_forest_advance(def.forest, 1.0 / 60) == SOUGH_OK;
        for (sough_event event = {.size = sizeof event}; sough_poll(client, &event);)
            if (event.kind == SOUGH_EVENT_CLOSED)
                fprintf(stderr, "closed: %s\n", event.text);

        const double tick = sough_render_tick(client, 1.0 / 60);
        sough_tree_state state = {.size = sizeof state};
        sough_model model = {.size = sizeof model};
        if (sough_get_tree(client, 0, &state) != SOUGH_OK ||
            sough_get_model(client, state.tree.model, &model) != SOUGH_OK ||
            sough_pose(client, 0, tick, joints, MAX_JOINTS, NULL, 0) != SOUGH_OK)
            continue;
        const float *last_m = joints[model.joint_count - 1].position_m;
        printf("tick %.2f  at %.3f %.3f %.3f\n", tick, last_m[0], last_m[1], last_m[2]);
    }
    sough_close(client);
    sough_forest_close(def.forest);
    return runs ? EXIT_SUCCESS : EXIT_FAILURE;
}
