/* `sough ctl`: one request to a running daemon. */
#include <string.h>

#include "clients/cli/commands.h"
#include "clients/cli/link.h"
#include "clients/cli/output.h"
#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "proto/wire/request.h"

typedef struct call {
    host_port daemon;
    bool json;
    sough_client *client;
} call;

/* Returns STATUS_GO_ON once connected. */
static int begin(call *c, const char *name, const char *summary, const arg *args, size_t count, int argc,
                 char **argv)
{
    const int status = args_parse(name, summary, args, count, argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    c->client = link_open(&c->daemon);
    return c->client ? STATUS_GO_ON : STATUS_FAILED;
}

static int print_reply(const call *c, const sough_event *reply)
{
    return output_result(json_loads(reply->text, 0, NULL), c->json);
}

/* Prints the answer to the one request made, and closes. */
static int finish(call *c, sough_result sent)
{
    int status = sent == SOUGH_OK ? STATUS_GO_ON : output_failure("%s", sough_error(c->client));
    for (sough_event event; status == STATUS_GO_ON;) {
        if (link_next(c->client, INFINITY, &event) != LINK_EVENT)
            status = STATUS_FAILED;
        else if (event.kind == SOUGH_EVENT_REPLY)
            status = print_reply(c, &event);
    }
    sough_close(c->client);
    return status;
}

static int ctl_stats(int argc, char **argv)
{
    call c = {0};
    const arg args[] = {ARG_DAEMON(&c.daemon), ARG_JSON(&c.json)};
    const int status = begin(&c, "sough ctl stats", "Shows what the daemon simulates, and how it keeps time.",
                             args, COUNT_OF(args), argc, argv);
    return status == STATUS_GO_ON ? finish(&c, sough_request_stats(c.client, NULL)) : status;
}

static int ctl_reset(int argc, char **argv)
{
    call c = {0};
    const arg args[] = {ARG_DAEMON(&c.daemon), ARG_JSON(&c.json)};
    const int status =
        begin(&c, "sough ctl reset", "Takes a daemon with --clock step back to its first tick.", args,
              COUNT_OF(args), argc, argv);
    return status == STATUS_GO_ON ? finish(&c, sough_reset(c.client, NULL)) : status;
}

static int ctl_wind(int argc, char **argv)
{
    call c = {0};
    double speed_m_s = NAN, direction_deg = NAN;
    int64_t tick = 0, edit_id = 0;
    const arg args[] = {
        ARG_DAEMON(&c.daemon),
        {"--speed", "V", "m/s at 10 m in the open", .number = &speed_m_s, .high = WIRE_MAX_WIND_M_S},
        {"--direction", "DEG", "where it comes from, clockwise from north", .number = &direction_deg,
         .low = -360, .high = 360},
        {"--tick", "N", "when the change begins (the next tick)", .integer = &tick, .low = 1, .high = 1e15},
        {"--edit-id", "N", "edits with one id apply once, so a retry is safe", .integer = &edit_id, .low = 1,
         .high = 1e15},
        ARG_JSON(&c.json),
    };
    const int status = args_parse("sough ctl wind", "Changes the wind, which ramps to the new value.", args,
                                  COUNT_OF(args), argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    if (isnan(speed_m_s) && isnan(direction_deg))
        return args_wrong_call("sough ctl wind", "give --speed, --direction or both");
    const sough_wind_edit wind = {sizeof wind, (float)speed_m_s, (float)direction_deg, (uint64_t)tick,
                                  (uint64_t)edit_id};
    c.client = link_open(&c.daemon);
    return c.client ? finish(&c, sough_edit_wind(c.client, &wind, NULL)) : STATUS_FAILED;
}

/* The tick that a daemon has reached, which it tells each newcomer even in the middle of a step. */
static uint64_t tick_reached(const sough_client *client)
{
    sough_info info = {.size = sizeof info};
    return client && sough_get_info(client, &info) == SOUGH_OK ? info.tick : 0;
}

static int follow_step(call *c, uint64_t ticks)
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
    const int status = outcome == LINK_EVENT ? print_reply(c, &event) : STATUS_FAILED;
    sough_close(c->client);
    return status;
}

static int ctl_step(int argc, char **argv)
{
    call c = {0};
    int64_t ticks = 0;
    const arg args[] = {
        ARG_DAEMON(&c.daemon),
        {"--ticks", "N", "how far", .integer = &ticks, .high = WIRE_MAX_STEP_TICKS, .required = true},
        ARG_JSON(&c.json),
    };
    const int status =
        begin(&c, "sough ctl step", "Advances a daemon with --clock step, and returns when done.", args,
              COUNT_OF(args), argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    const sough_result sent = sough_step(c.client, (uint64_t)ticks, NULL);
    return sent == SOUGH_OK ? follow_step(&c, (uint64_t)ticks) : finish(&c, sent);
}

int command_ctl(int argc, char **argv)
{
    static const command requests[] = {
        {"stats", "Show what is simulated, and each level's RMS motion", ctl_stats},
        {"wind", "Change the wind", ctl_wind},
        {"step", "Advance a daemon with --clock step", ctl_step},
        {"reset", "Take a daemon with --clock step back to its first tick", ctl_reset},
    };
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
