/* The requests of `sough ctl` that ask what is where, and what has happened. */
#include <inttypes.h>

#include "clients/cli/ctl.h"
#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "proto/wire/request.h"

/* An id past what JSON's writer holds is given as text. */
static json_t *id_json(uint64_t id)
{
    return id <= INT64_MAX ? json_integer((json_int_t)id) : json_sprintf("%" PRIu64, id);
}

static json_t *hit_json(const sough_hit *hit)
{
    static const char *const names[] = {"nothing", "wood", "leaf", "debris", "ground", "mesh"};
    if (hit->what == SOUGH_HIT_NOTHING)
        return json_pack("{sb sn sn sn}", "hit", false, "what", "tree", "point");
    const bool of_tree = hit->what <= SOUGH_HIT_DEBRIS;
    json_t *out = json_pack(
        "{sb ss so so so so so so}", "hit", true, "what",
        hit->what < COUNT_OF(names) ? names[hit->what] : "other", "tree",
        of_tree ? id_json(hit->tree) : json_null(), "joint", of_tree ? json_integer(hit->joint) : json_null(),
        "point", output_numbers(hit->point_m, 3), "normal", output_numbers(hit->normal, 3), "distance_m",
        output_number(hit->distance_m), "accuracy_m", output_number(hit->accuracy_m));
    if (hit->what == SOUGH_HIT_DEBRIS)
        json_object_set_new(out, "piece", json_integer(hit->piece));
    if (hit->what == SOUGH_HIT_MESH)
        json_object_set_new(out, "mesh", id_json(hit->mesh));
    return out;
}

static int print_ray(const ctl_call *c, const sough_event *reply)
{
    json_t *out = hit_json(reply->data_size ? reply->data : &(sough_hit){0});
    json_object_set_new(out, "tick", json_integer((json_int_t)reply->tick));
    return output_result(out, c->json);
}

static int print_light(const ctl_call *c, const sough_event *reply)
{
    json_t *light = reply->data_size ? output_number(*(const float *)reply->data) : json_null();
    return output_result(json_pack("{so sI}", "light", light, "tick", (json_int_t)reply->tick), c->json);
}

static int print_wind(const ctl_call *c, const sough_event *reply)
{
    json_t *wind = reply->data_size >= sizeof(vec3) ? output_numbers(reply->data, 3) : json_null();
    return output_result(json_pack("{so sI}", "wind_m_s", wind, "tick", (json_int_t)reply->tick), c->json);
}

static int print_overlap(const ctl_call *c, const sough_event *reply)
{
    json_t *out = json_loads(reply->text, 0, NULL), *hits = json_array();
    for (size_t i = 0; i < reply->data_size / sizeof(sough_hit); i++)
        json_array_append_new(hits, hit_json((const sough_hit *)reply->data + i));
    json_object_set_new(out, "hits", hits);
    return output_result(out, c->json);
}

typedef struct query_flags {
    double accuracy_m, tick;
    int64_t viewer;
    bool no_leaves;
} query_flags;

#define QUERY_ARGS(f)                                                                                        \
    {"--accuracy",                                                                                           \
     "M",                                                                                                    \
     "how closely trees are simulated for it (0.01)",                                                        \
     .number = &(f).accuracy_m,                                                                              \
     .low = WIRE_LEAST_ACCURACY_M,                                                                           \
     .high = 1000},                                                                                          \
        {"--viewer", "N",         "instead, meet what this viewer was shown", .integer = &(f).viewer,        \
         .low = 1,   .high = 1e15},                                                                          \
        {"--tick", "N", "a time in the last second (now)", .number = &(f).tick, .high = 1e15},               \
    {                                                                                                        \
        "--no-leaves", .help = "pass through leaves", .flag = &(f).no_leaves                                 \
    }

static sough_query query_of(const query_flags *f)
{
    sough_query q = sough_default_query();
    q.accuracy_m = (float)f->accuracy_m;
    q.tick = f->tick;
    q.viewer = (uint64_t)f->viewer;
    q.kinds &= f->no_leaves ? ~(1u << SOUGH_HIT_LEAF) : UINT32_MAX;
    return q;
}

typedef struct line_call {
    const char *name, *summary;
    sough_result (*ask)(sough_client *, const sough_query *, const sough_ray *, size_t, uint64_t *);
    ctl_printer *print;
} line_call;

static int ask_along_line(const line_call *call, int argc, char **argv)
{
    ctl_call c = {0};
    query_flags f = {0.01, .tick = NAN};
    vec3 from_m = {0}, to_m = {0};
    const arg args[] = {ARG_DAEMON(&c.daemon),
                        {"--from", "X,Y,Z", "where it starts", .vector = &from_m, .required = true},
                        {"--to", "X,Y,Z", "where it ends", .vector = &to_m, .required = true},
                        QUERY_ARGS(f),
                        ARG_JSON(&c.json)};
    const int status = args_parse(call->name, call->summary, args, COUNT_OF(args), argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    const vec3 along_m = vec3_sub(to_m, from_m);
    if (vec3_length(along_m) < 1e-6f)
        return args_wrong_call(call->name, "--from and --to are the same point; move one");
    const sough_ray r = {
        {from_m.x, from_m.y, from_m.z}, {along_m.x, along_m.y, along_m.z}, vec3_length(along_m)};
    const sough_query q = query_of(&f);
    c.client = link_open(&c.daemon);
    return c.client ? ctl_finish(&c, call->ask(c.client, &q, &r, 1, NULL), call->print) : STATUS_FAILED;
}

int ctl_ray(int argc, char **argv)
{
    return ask_along_line(&(line_call){"sough ctl ray", "Finds the first thing between two points.",
                                       sough_cast_rays, print_ray},
                          argc, argv);
}

int ctl_light(int argc, char **argv)
{
    return ask_along_line(&(line_call){"sough ctl light",
                                       "Finds the share of light that gets between two points.",
                                       sough_request_light, print_light},
                          argc, argv);
}

int ctl_overlap(int argc, char **argv)
{
    ctl_call c = {0};
    query_flags f = {0.01, .tick = NAN};
    vec3 at_m = {0};
    double radius_m = 0;
    const arg args[] = {ARG_DAEMON(&c.daemon),
                        {"--at", "X,Y,Z", "its centre", .vector = &at_m, .required = true},
                        {"--radius", "M", "its radius", .number = &radius_m, .low = 1e-3,
                         .high = WIRE_MAX_OVERLAP_M, .required = true},
                        QUERY_ARGS(f),
                        ARG_JSON(&c.json)};
    const int status = ctl_begin(&c, "sough ctl overlap", "Lists what a sphere touches, nearest first.", args,
                                 COUNT_OF(args), argc, argv);
    const sough_query q = query_of(&f);
    return status == STATUS_GO_ON ? ctl_finish(&c,
                                               sough_overlap(c.client, &q, (float[]){at_m.x, at_m.y, at_m.z},
                                                             (float)radius_m, NULL),
                                               print_overlap)
                                  : status;
}

int ctl_wind_at(int argc, char **argv)
{
    ctl_call c = {0};
    vec3 at_m = {0};
    const arg args[] = {ARG_DAEMON(&c.daemon),
                        {"--at", "X,Y,Z", "where", .vector = &at_m, .required = true},
                        ARG_JSON(&c.json)};
    const int status = ctl_begin(&c, "sough ctl wind-at", "Finds the wind at a point, now.", args,
                                 COUNT_OF(args), argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    return ctl_finish(&c, sough_request_wind(c.client, (float[]){at_m.x, at_m.y, at_m.z}, 1, NULL),
                      print_wind);
}

static json_t *happening_json(const sough_happening *h)
{
    static const char *const kinds[] = {"break",  "impact", "rest",    "clear", "plant",
                                        "remove", "other",  "restore", "reset", "wake"};
    static const char *const causes[] = {"edit", "wind", "touch"}, *const struck[] = {"ground", "trunk",
                                                                                      "collider", "mesh",
                                                                                      "debris"};
    json_t *out = json_pack("{so so ss so si so}", "sequence", id_json(h->sequence), "tick", id_json(h->tick),
                            "kind", h->kind < COUNT_OF(kinds) ? kinds[h->kind] : "other", "tree",
                            id_json(h->tree), "joint", (int)h->joint, "point", output_numbers(h->point_m, 3));
    json_t *more = NULL;
    if (h->kind == SOUGH_BROKE)
        more = json_pack("{ss}", "cause", h->detail < COUNT_OF(causes) ? causes[h->detail] : "other");
    else if (h->kind == SOUGH_STRUCK)
        more = json_pack("{ss so so so so}", "struck",
                         h->detail < COUNT_OF(struck) ? struck[h->detail] : "other", "other",
                         id_json(h->other), "other_viewer", id_json(h->other_viewer), "impulse",
                         output_numbers(h->vector, 3), "speed", output_number(h->amount));
    else
        more = json_pack("{so}", "rotation", output_numbers(h->rotation, 4));
    json_object_update_new(out, more);
    return out;
}

int ctl_events(int argc, char **argv)
{
    ctl_call c = {0};
    int64_t after = 0;
    double seconds = 0;
    const arg args[] = {
        ARG_DAEMON(&c.daemon),
        {"--after", "N", "the last sequence number that you have (0)", .integer = &after, .high = 1e15},
        {"--seconds", "S", "go on listening for this long (0)", .number = &seconds, .high = 1e9},
        ARG_JSON(&c.json)};
    int status = ctl_begin(&c, "sough ctl events", "Lists breaks, impacts and comings to rest, in order.",
                           args, COUNT_OF(args), argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    const double end_s = clock_now_s() + seconds;
    json_t *events = json_array();
    uint64_t last = (uint64_t)after, latest = UINT64_MAX;
    sough_follow_happenings(c.client, last, NULL);
    link_outcome outcome;
    for (sough_event e;
         (outcome = link_next(c.client, last < latest ? INFINITY : end_s, &e)) == LINK_EVENT;) {
        latest = e.kind == SOUGH_EVENT_REPLY ? e.sequence : latest;
        for (size_t i = 0; e.kind == SOUGH_EVENT_HAPPENINGS && i < e.data_size / sizeof(sough_happening);
             i++) {
            const sough_happening *h = (const sough_happening *)e.data + i;
            last = h->sequence;
            json_array_append_new(events, happening_json(h));
            if (c.json)
                continue;
            json_dumpf(json_array_get(events, 0), stdout, JSON_REAL_PRECISION(7));
            puts("");
            fflush(stdout);
            json_array_clear(events);
        }
    }
    sough_close(c.client);
    status = outcome == LINK_FAILED ? STATUS_FAILED
             : c.json               ? output_result(json_pack("{sO}", "events", events), true)
                                    : STATUS_OK;
    json_decref(events);
    return status;
}
