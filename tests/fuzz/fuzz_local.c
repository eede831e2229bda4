/* What a daemon sends to a client that sways locally, and what that client's SDK is then given. */
#include "clients/c/replica.h"
#include "lod/local/router.h"
#include "tests/fuzz/target.h"

static void ask(router *r, request asked)
{
    buffer message = {0};
    error err;
    wire_write_request(&message, &asked);
    FUZZ_REQUIRE(router_from_client(r, (bytes){message.data, message.size}, 0, &err));
    buffer_free(&message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    router *r = router_new(&(router_def){.solver = SOLVER_VERSION});
    camera c = camera_default();
    c.eye_m = (vec3){0, 3, 8};
    c.view_distance_m = 20;
    ask(r, (request){REQUEST_HELLO, .hello = {WIRE_PROTOCOL, .encoding = ENCODING_COMPACT}});
    ask(r, (request){REQUEST_CAMERA, .camera = c});
    error err = {0};
    if (fuzz_outcome(router_from_daemon(r, (bytes){data, size}, 0, &err), &err))
        router_keep_time(r, 0.1);
    replica client = {0};
    replica_feed(&client, r->to_client.data, r->to_client.size);
    size_t cursor = 0;
    drawn_pose posed;
    for (const placement *tree; client.frame_count && (tree = id_map_next(&client.trees, &cursor));)
        if (replica_pose(&client, tree->id, (double)replica_frame(&client, 0)->tick - 0.5, &posed))
            (void)replica_hinges(&client, &posed);
    replica_free(&client);
    router_free(r);
    return 0;
}
