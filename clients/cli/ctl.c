/* `sough ctl`: one request to a running daemon. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "clients/cli/ctl.h"
#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "proto/wire/request.h"

int ctl_begin(ctl_call *c, const char *name, const char *summary, const arg *args, size_t count, int argc,
              char **argv)
{
    const int status = args_parse(name, summary, args, count, argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    c->client = link_open(&c->daemon);
    return c->client ? STATUS_GO_ON : STATUS_FAILED;
}

int ctl_print_reply(const ctl_call *c, const sough_event *reply)
{
    return output_result(json_loads(reply->text, 0, NULL), c->json);
}

int ctl_finish(ctl_call *c, sough_result sent, ctl_printer *print)
{
    int status = sent == SOUGH_OK ? STATUS_GO_ON : output_failure("%s", sough_error(c->client));
    for (sough_event event; status == STATUS_GO_ON;) {
        if (link_next(c->client, INFINITY, &event) != LINK_EVENT)
            status = STATUS_FAILED;
        else if (event.kind == SOUGH_EVENT_REPLY)
            status = print(c, &event);
    }
    sough_close(c->client);
    return status;
}

int ctl_ask_plainly(const char *name, const char *summary, sough_result (*ask)(sough_client *, uint64_t *),
                    ctl_printer *print, int argc, char **argv)
{
    ctl_call c = {0};
    const arg args[] = {ARG_DAEMON(&c.daemon), ARG_JSON(&c.json)};
    const int status = ctl_begin(&c, name, summary, args, COUNT_OF(args), argc, argv);
    return status == STATUS_GO_ON ? ctl_finish(&c, ask(c.client, NULL), print) : status;
}

static int ctl_stats(int argc, char **argv)
{
    return ctl_ask_plainly("sough ctl stats", "Shows what the daemon simulates, and how it keeps time.",
                           sough_request_stats, ctl_print_reply, argc, argv);
}

static int ctl_reset(int argc, char **argv)
{
    ctl_call c = {0};
    const char *scene_name = NULL;
    const arg args[] = {
        ARG_DAEMON(&c.daemon),
        {"--scene", "NAME", "change to this file of the daemon's --scenes folder", .text = &scene_name},
        ARG_JSON(&c.json)};
    const int status =
        ctl_begin(&c, "sough ctl reset",
                  "Undoes every edit and break. With --clock step, it also goes back to the first tick.",
                  args, COUNT_OF(args), argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    return ctl_finish(
        &c, scene_name ? sough_change_scene(c.client, scene_name, NULL) : sough_reset(c.client, NULL),
        ctl_print_reply);
}

static int ctl_backup(int argc, char **argv)
{
    ctl_call c = {0};
    const char *path = "";
    const arg args[] = {ARG_DAEMON(&c.daemon),
                        {"FILE", .help = "a new file, on the daemon's machine", .text = &path},
                        ARG_JSON(&c.json)};
    const int status = ctl_begin(&c, "sough ctl backup", "Copies the daemon's state file while it runs.",
                                 args, COUNT_OF(args), argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    /* The daemon has a working folder of its own. */
    char folder[PATH_MAX] = "", whole[2 * PATH_MAX];
    snprintf(whole, sizeof whole, "%s%s%s", path[0] != '/' && getcwd(folder, sizeof folder) ? folder : "",
             path[0] == '/' ? "" : "/", path);
    return ctl_finish(&c, sough_backup(c.client, whole, NULL), ctl_print_reply);
}

/* The tick that a daemon has reached, which it tells each newcomer even in the middle of a step. */
static uint64_t tick_reached(const sough_client *client)
{
    sough_info info = {.size = sizeof info};
    return client && sough_get_info(client, &info) == SOUGH_OK ? info.tick : 0;
}

static int follow_step(ctl_call *c, uint64_t ticks)
{
    const uint64_t first_tick = tick_reached(c->client);
    progress shown = progress_begin("stepping");
    sough_event event;
    link_outcome outcome;
    while ((outcome = link_next(c->client, clock_now_s() + 1, &event)) != LINK_FAILED &&
           (outcome == LINK_TIMEOUT || event.kind != SOUGH_EVENT_REPLY)) {
        sough_client *onlooker = link_open(&c->daemon);
        const double done = (double)tick_reached(onlooker) - (double)first_tick;
        progress_show(&shown, fmin(fmax(done / (double)ticks, 0), 1));
        sough_close(onlooker);
    }
    progress_end(&shown);
    const int status = outcome == LINK_EVENT ? ctl_print_reply(c, &event) : STATUS_FAILED;
    sough_close(c->client);
    return status;
}

static int ctl_step(int argc, char **argv)
{
    ctl_call c = {0};
    int64_t ticks = 0;
    const arg args[] = {
        ARG_DAEMON(&c.daemon),
        {"--ticks", "N", "how far", .integer = &ticks, .high = WIRE_MAX_STEP_TICKS, .required = true},
        ARG_JSON(&c.json),
    };
    const int status =
        ctl_begin(&c, "sough ctl step", "Advances a daemon with --clock step, and returns when done.", args,
                  COUNT_OF(args), argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    const sough_result sent = sough_step(c.client, (uint64_t)ticks, NULL);
    return sent == SOUGH_OK ? follow_step(&c, (uint64_t)ticks) : ctl_finish(&c, sent, ctl_print_reply);
}

int command_ctl(int argc, char **argv)
{
    command requests[CTL_EDITS + 12] = {
        {"stats", "Show what is simulated, and each level's RMS motion", ctl_stats},
        {"cluster", "Show the daemons of a cluster, and their load", ctl_cluster},
        {"ray", "Find the first thing between two points", ctl_ray},
        {"light", "Find the share of light that gets between two points", ctl_light},
        {"overlap", "List what a sphere touches", ctl_overlap},
        {"wind-at", "Find the wind at a point", ctl_wind_at},
        {"events", "List breaks, impacts and comings to rest", ctl_events},
        {"grab", "Pull a branch toward a point, and let go", ctl_grab},
        {"push", "Move a sphere through the trees", ctl_push},
        {"backup", "Copy the state file while the daemon runs", ctl_backup},
        {"step", "Advance a daemon with --clock step", ctl_step},
        {"reset", "Undo every edit and break, or change to another scene", ctl_reset},
    };
    ctl_list_edits(requests + COUNT_OF(requests) - CTL_EDITS);
    /* The address comes first for the person, but is an operand of the request. */
    if (argc > 1 && strchr(argv[1], ':')) {
        if (argc == 2)
            return args_wrong_call("sough ctl", "name a request, such as \"stats\"");
        char *address = argv[1];
        argv[1] = argv[2];
        argv[2] = address;
    }
    return command_dispatch("sough ctl", "HOST:PORT REQUEST", requests, COUNT_OF(requests), argc, argv);
}
