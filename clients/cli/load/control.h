/* A load's one connection that is not a viewer: it surveys the ground, sends the script's commands, and
 * follows the daemon's clock and figures. */
#pragma once

#include <sough.h>

#include "clients/cli/load/route.h"
#include "clients/cli/load/trial.h"

typedef struct daemon_reading {
    double tick, late_ticks, tick_ms_p50, tick_ms_p99;
} daemon_reading;

typedef struct control {
    sough_client *client;
    bounds forest;
    double period_s;
    double tick_zero_s; /* when tick 0 would have been due, on our clock; never too late */
    daemon_reading latest;
    uint64_t stats_request; /* 0 if none is out */
    double asked_s;
    size_t commands_sent;
} control;

/* Those that return false have printed why. The caller closes c->client, also after a failure. */
bool control_open(control *c, const host_port *daemon);

/* Raises a route that is over the ground to its true heights. */
bool control_survey(control *c, route *r);

/* Waits for a fresh reading. */
bool control_read(control *c);

/* Sends what is due `elapsed_s` into the script, and takes any answers, without waiting. */
bool control_serve(control *c, const script *s, double elapsed_s);

/* The time since a tick was due. */
static inline double control_age_s(const control *c, uint64_t tick, double now_s)
{
    return now_s - (c->tick_zero_s + (double)tick * c->period_s);
}
