/* What a server sends, through the whole SDK: every event is taken, and every frame is posed and drawn. */
#include <sys/socket.h>
#include <unistd.h>

#include "clients/c/client.h"
#include "clients/c/socket_transport.h"
#include "tests/fuzz/target.h"

enum {
    ROOM = 64
};

static void draw(sough_client *client, double tick)
{
    sough_tree trees[4];
    sough_transform joints[ROOM], leaves[ROOM];
    const size_t count = sough_list_trees(client, trees, 4);
    for (size_t i = 0; i < count && i < 4; i++) {
        sough_pose(client, trees[i].id, tick, joints, ROOM, leaves, ROOM);
        sough_skin(client, trees[i].id, tick, (float[3 * ROOM]){0}, ROOM);
    }
    sough_instance instances[ROOM];
    sough_row rows[16 * ROOM];
    sough_camera view = sough_default_camera();
    view.eye_m[2] = 10;
    sough_fill(client, &view, tick,
               &(sough_draw){sizeof(sough_draw), instances, ROOM, rows, .row_capacity = 16 * ROOM});
    sough_get_model_rows(client, 0, rows, 16 * ROOM);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int ends[2];
    sough_client *client = calloc(1, sizeof *client);
    FUZZ_REQUIRE(client && socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    const sough_client_def def = sough_default_client_def();
    transport *t = socket_transport_new(&def, &(error){0});
    FUZZ_REQUIRE(t);
    ((socket_transport *)t)->socket = ends[0];
    t->is_open = true;
    *client = (sough_client){.transport = t, .timeout_s = INFINITY, .loss_reported = true};
    FUZZ_REQUIRE(write(ends[1], data, size) == (ssize_t)size && shutdown(ends[1], SHUT_WR) == 0);
    sough_event event = {.size = sizeof event};
    while (event.kind != SOUGH_EVENT_CLOSED) {
        FUZZ_REQUIRE(sough_poll(client, &event) && event.code && event.text);
        if (event.kind == SOUGH_EVENT_FRAME)
            draw(client, (double)event.tick - 0.5);
    }
    draw(client, sough_render_tick(client, 0.1));
    sough_close(client);
    close(ends[1]);
    return 0;
}
