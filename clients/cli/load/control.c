#include "clients/cli/load/control.h"

#include <string.h>

#include "clients/cli/base/link.h"
#include "clients/cli/base/output.h"
#include "proto/base/clock.h"

#define PATIENCE_S 60.0
#define READING_EVERY_S 0.25
#define CLOCK_DRIFT 1e-4 /* more than two machines' crystals differ by */

static bool sent(const control *c, sough_result result)
{
    if (result != SOUGH_OK)
        output_failure("%s", sough_error(c->client));
    return result == SOUGH_OK;
}

static bool await_reply(control *c, uint64_t request, sough_event *event)
{
    const double deadline_s = clock_now_s() + PATIENCE_S;
    link_outcome outcome;
    while ((outcome = link_next(c->client, deadline_s, event)) == LINK_EVENT)
        if (event->kind == SOUGH_EVENT_REPLY && event->request == request)
            return true;
    if (outcome == LINK_TIMEOUT)
        output_failure("the daemon did not answer in %g s", PATIENCE_S);
    return false;
}

static bool ask_for_reading(control *c)
{
    const double now_s = clock_now_s();
    c->tick_zero_s -= CLOCK_DRIFT * (now_s - c->asked_s);
    c->asked_s = now_s;
    return sent(c, sough_request_stats(c->client, &c->stats_request));
}

static double number_in(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

/* The daemon answered no sooner than it was asked, so each reading says how early its next tick can be due.
 * The latest such bound is the best, and needs no clock in common. */
static void take_reading(control *c, const sough_event *reply)
{
    json_t *stats = json_loads(reply->text, 0, NULL);
    c->latest = (daemon_reading){(double)reply->tick, number_in(stats, "late_ticks"),
                                 number_in(stats, "tick_ms_p50"), number_in(stats, "tick_ms_p99")};
    const double next_due_s = c->asked_s + 1e-3 * number_in(stats, "next_tick_in_ms");
    c->tick_zero_s = fmax(c->tick_zero_s, next_due_s - (c->latest.tick + 1) * c->period_s);
    c->stats_request = 0;
    json_decref(stats);
}

bool control_read(control *c)
{
    sough_event reply;
    if (!ask_for_reading(c) || !await_reply(c, c->stats_request, &reply))
        return false;
    take_reading(c, &reply);
    return true;
}

bool control_open(control *c, const host_port *daemon)
{
    *c = (control){.client = link_open(daemon), .tick_zero_s = -INFINITY};
    sough_info info = {.size = sizeof info};
    if (!c->client || sough_get_info(c->client, &info) != SOUGH_OK)
        return false;
    if (info.stepped) {
        output_failure("a load needs real time; start the daemon without --clock step");
        return false;
    }
    memcpy(&c->forest.low_m, info.low_m, sizeof info.low_m);
    memcpy(&c->forest.high_m, info.high_m, sizeof info.high_m);
    c->period_s = 1.0 / info.tick_rate_hz;
    return control_read(c);
}

static bool survey_keys(control *c, path_key *keys, size_t count)
{
    float xz_m[2 * SOUGH_MAX_GROUND_POINTS];
    for (size_t i = 0; i < count; i++) {
        xz_m[2 * i] = keys[i].eye_m.x;
        xz_m[2 * i + 1] = keys[i].eye_m.z;
    }
    uint64_t request = 0;
    sough_event reply;
    if (!sent(c, sough_request_ground(c->client, xz_m, count, &request)) || !await_reply(c, request, &reply))
        return false;
    for (size_t i = 0; i < count && i < reply.data_size / sizeof(float); i++) {
        float ground_m;
        memcpy(&ground_m, (const char *)reply.data + i * sizeof ground_m, sizeof ground_m);
        keys[i].eye_m.y += ground_m;
    }
    return true;
}

bool control_survey(control *c, route *r)
{
    for (size_t first = 0; r->over_ground && first < r->keys.count; first += SOUGH_MAX_GROUND_POINTS) {
        const size_t left = r->keys.count - first;
        if (!survey_keys(c, r->keys.items + first,
                         left < SOUGH_MAX_GROUND_POINTS ? left : SOUGH_MAX_GROUND_POINTS))
            return false;
    }
    r->over_ground = false;
    return true;
}

bool control_serve(control *c, const script *s, double elapsed_s)
{
    while (c->commands_sent < s->commands.count && s->commands.items[c->commands_sent].time_s <= elapsed_s) {
        const wind_edit wind = s->commands.items[c->commands_sent++].wind;
        const sough_wind_edit edit = {sizeof edit, wind.speed_m_s, wind.direction_deg, 0, 0};
        if (!sent(c, sough_edit_wind(c->client, &edit, NULL)))
            return false;
    }
    if (!c->stats_request && clock_now_s() - c->asked_s > READING_EVERY_S && !ask_for_reading(c))
        return false;
    sough_event event;
    link_outcome outcome;
    while ((outcome = link_next(c->client, 0, &event)) == LINK_EVENT)
        if (event.kind == SOUGH_EVENT_REPLY && event.request == c->stats_request)
            take_reading(c, &event);
    return outcome != LINK_FAILED;
}
