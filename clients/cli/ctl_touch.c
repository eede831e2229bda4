/* The requests of `sough ctl` that hold a grab or a collider for a while. Both go when the connection does.
 */
#include <string.h>

#include "clients/cli/ctl.h"
#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "proto/wire/request.h"

#define MOVE_EVERY_S (1.0 / 60)

typedef struct holding {
    ctl_call call;
    double seconds;
    double most_n;           /* of the collider */
    sough_collider collider; /* with no radius for a grab */
    vec3 from_m, to_m;
} holding;

/* Reports the forces that came back, and closes. */
static int hold(holding *h)
{
    const double start_s = clock_now_s();
    vec3 last_n = VEC3_ZERO;
    float most_n = 0;
    link_outcome outcome = LINK_TIMEOUT;
    for (double share = 0; outcome != LINK_FAILED && share < 1;) {
        share = fmin((clock_now_s() - start_s) / h->seconds, 1);
        const vec3 at_m = vec3_mix(h->from_m, h->to_m, (float)share);
        memcpy(h->collider.position_m, &at_m, sizeof at_m);
        if (h->collider.radius_m > 0 &&
            sough_set_colliders_with_forces(h->call.client, &h->collider, &(float){(float)h->most_n}, 1,
                                            NULL) != SOUGH_OK)
            outcome = output_failure("%s", sough_error(h->call.client)) ? LINK_FAILED : outcome;
        const double until_s = clock_now_s() + MOVE_EVERY_S;
        for (sough_event e;
             outcome != LINK_FAILED && (outcome = link_next(h->call.client, until_s, &e)) == LINK_EVENT;) {
            if (e.kind != SOUGH_EVENT_FORCES)
                continue;
            last_n = VEC3_ZERO;
            if (e.data_size)
                memcpy(&last_n, ((const sough_force *)e.data)->force_n, sizeof last_n);
            most_n = maxf(most_n, vec3_length(last_n));
        }
    }
    sough_close(h->call.client);
    if (outcome == LINK_FAILED)
        return STATUS_FAILED;
    return output_result(json_pack("{so so}", "force_n",
                                   output_numbers((float[]){last_n.x, last_n.y, last_n.z}, 3), "most_force_n",
                                   output_number(most_n)),
                         h->call.json);
}

int ctl_grab(int argc, char **argv)
{
    holding h = {.seconds = 2};
    id_list tree = {0};
    int64_t joint = 0;
    double most_n = 1000;
    const arg args[] = {
        ARG_DAEMON(&h.call.daemon),
        {"--tree", "ID", "the tree's id", .ids = &tree, .required = true},
        {"--joint", "N", "whose segment's far end is held", .integer = &joint,
         .high = SKELETON_MAX_JOINTS - 1, .required = true},
        {"--to", "X,Y,Z", "where it is pulled", .vector = &h.to_m, .required = true},
        {"--force", "N", "the most that it is pulled with, in newtons (1000)", .number = &most_n,
         .high = WIRE_MAX_GRAB_N},
        {"--seconds", "S", "how long before it is let go (2)", .number = &h.seconds, .low = 0.01,
         .high = 3600},
        ARG_JSON(&h.call.json),
    };
    const int status = ctl_begin(&h.call, "sough ctl grab", "Pulls a branch toward a point, and lets go.",
                                 args, COUNT_OF(args), argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    const sough_grab grab = {
        tree.ids[0], 0, (uint32_t)joint, 1, {h.to_m.x, h.to_m.y, h.to_m.z}, .most_n = (float)most_n};
    const sough_result sent = sough_set_grabs(h.call.client, &grab, 1, &(uint64_t){0});
    return sent == SOUGH_OK ? hold(&h) : ctl_finish(&h.call, sent, ctl_print_reply);
}

int ctl_push(int argc, char **argv)
{
    holding h = {.seconds = 2};
    double radius_m = 0.5;
    const arg args[] = {
        ARG_DAEMON(&h.call.daemon),
        {"--from", "X,Y,Z", "where it starts", .vector = &h.from_m, .required = true},
        {"--to", "X,Y,Z", "where it ends", .vector = &h.to_m, .required = true},
        {"--radius", "M", "its radius (0.5)", .number = &radius_m, .low = 0.005, .high = WIRE_MAX_COLLIDER_M},
        {"--force", "N", "the most that it pushes with, in newtons; without it, nothing breaks",
         .number = &h.most_n, .high = WIRE_MAX_COLLIDER_N},
        {"--seconds", "S", "how long it takes (2)", .number = &h.seconds, .low = 0.01, .high = 3600},
        ARG_JSON(&h.call.json),
    };
    const int status = ctl_begin(&h.call, "sough ctl push", "Moves a sphere through the trees.", args,
                                 COUNT_OF(args), argc, argv);
    h.collider = (sough_collider){.rotation = {0, 0, 0, 1}, .radius_m = (float)radius_m, .friction = 0.5f};
    return status == STATUS_GO_ON ? hold(&h) : status;
}
