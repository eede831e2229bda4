/* Follows tree 0 for three seconds as a game would, and prints where its last joint is.
 * usage: sough_follow [PORT] */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <sough.h>

enum {
    MAX_JOINTS = 65536
};

static void draw(sough_client *client, double tick, sough_transform *joints)
{
    sough_tree_state state = {.size = sizeof state};
    sough_model model = {.size = sizeof model};
    if (sough_get_tree(client, 0, &state) != SOUGH_OK ||
        sough_get_model(client, state.tree.model, &model) != SOUGH_OK ||
        sough_pose(client, 0, tick, joints, MAX_JOINTS, NULL, 0) != SOUGH_OK)
        return;
    const float *at_m = joints[model.joint_count - 1].position_m;
    printf("tick %.2f  detail %.2f  at %.3f %.3f %.3f\n", tick, state.detail, at_m[0], at_m[1], at_m[2]);
}

int main(int argc, char **argv)
{
    sough_client_def def = sough_default_client_def();
    if (argc > 1)
        def.port = (uint32_t)strtoul(argv[1], NULL, 10);
    def.token = getenv("SOUGH_TOKEN");
    def.reconnect = false;
    sough_client *client = sough_connect(&def);
    sough_transform *joints = malloc(MAX_JOINTS * sizeof *joints);
    bool open = client && joints;

    sough_camera camera = sough_default_camera();
    camera.eye_m[1] = 1.7f;
    for (int frame = 0; open && frame < 180; frame++) {
        camera.eye_m[2] = 30 - 1.5f * (float)frame / 60;
        sough_set_camera(client, &camera);
        for (sough_event event = {.size = sizeof event}; sough_poll(client, &event);)
            if (event.kind == SOUGH_EVENT_CLOSED) {
                fprintf(stderr, "closed: %s\n", event.text);
                open = false;
            }
        draw(client, sough_render_tick(client, 1.0 / 60), joints);
        nanosleep(&(struct timespec){.tv_nsec = 1000000000 / 60}, NULL);
    }
    free(joints);
    sough_close(client);
    return open ? EXIT_SUCCESS : EXIT_FAILURE;
}
