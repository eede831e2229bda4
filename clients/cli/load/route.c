#include "clients/cli/load/route.h"

#include "proto/base/random.h"

#define EYE_HEIGHT_M 1.7f
#define WALK_M_S 1.5f
#define TURN_DEG 60.0f
#define CROWD_RADIUS_M 25.0f
#define FLY_M_S 20.0f
#define FLY_HEIGHT_M 27.0f
#define SHORTEST_FLIGHT_M 100.0f

enum {
    LEG_S = 5, /* the last second of each is a turn */
    MOST_ZIGZAGS = 12,
    ABOUT_TURN_LEGS = 3,
};

#define LEG_M (WALK_M_S * LEG_S)

static vec3 heading(float bearing_deg)
{
    const float bearing_rad = bearing_deg * (float)RAD_PER_DEG;
    return (vec3){sinf(bearing_rad), 0, -cosf(bearing_rad)};
}

static vec3 middle_of(const bounds *b, float height_m)
{
    return (vec3){0.5f * (b->low_m.x + b->high_m.x), height_m, 0.5f * (b->low_m.z + b->high_m.z)};
}

static void add_key(route *r, vec3 eye_m, vec3 forward)
{
    const path_key key = {(float)r->keys.count, eye_m, forward, camera_default().fov_deg, false};
    LIST_PUSH(r->keys, key);
    r->period_s = key.time_s;
}

/* Walks where it looks: zigzags one way, turns about, and returns. With no zigzags that is a hexagon. */
static route walk(vec3 centre_m, float bearing_deg, int zigzags)
{
    route r = {.over_ground = true};
    const int legs_out = 2 * zigzags + ABOUT_TURN_LEGS, seconds_out = legs_out * LEG_S;
    vec3 eye_m = VEC3_ZERO, far_end_m = VEC3_ZERO;
    for (int second = 0; second <= 2 * seconds_out; second++) {
        if (second == seconds_out)
            far_end_m = eye_m;
        add_key(&r, eye_m, heading(bearing_deg));
        const int leg = second / LEG_S % legs_out;
        const float side = leg < 2 * zigzags && leg % 2 ? -1.0f : 1.0f;
        const float turn_deg = second % LEG_S == LEG_S - 1 ? side * TURN_DEG : 0.0f;
        eye_m = vec3_add_scaled(eye_m, heading(bearing_deg + 0.5f * turn_deg), WALK_M_S);
        bearing_deg += turn_deg;
    }
    const vec3 shift_m = vec3_add_scaled(centre_m, far_end_m, -0.5f);
    for (size_t i = 0; i < r.keys.count; i++)
        r.keys.items[i].eye_m = vec3_add(r.keys.items[i].eye_m, shift_m);
    return r;
}

/* Walkers that keep apart stand on a grid and take the same walk, at most a leg out of step. */
typedef struct formation {
    size_t columns, rows;
    float spacing_m;
    int zigzags;
} formation;

static formation form_up(const bounds *b, size_t count)
{
    const vec3 span_m = vec3_sub(b->high_m, b->low_m);
    formation f = {1, 1, ROUTE_APART_M + LEG_M, (int)minf(span_m.z / (8 * LEG_M), MOST_ZIGZAGS)};
    const float width_m = span_m.x, depth_m = span_m.z - 2 * LEG_M * (float)f.zigzags;
    while (f.columns * f.rows < count) {
        const float across_m = width_m / (float)f.columns, down_m = depth_m / (float)f.rows;
        f.spacing_m = minf(f.spacing_m, maxf(across_m, down_m));
        *(across_m >= down_m ? &f.columns : &f.rows) += 1;
    }
    return f;
}

float route_apart_m(const bounds *forest, size_t count)
{
    return maxf(form_up(forest, count).spacing_m - LEG_M, 0);
}

static route walk_apart(const bounds *b, size_t index, size_t count)
{
    const formation f = form_up(b, count);
    const size_t column = index % f.columns, row = index / f.columns;
    const vec3 place = {(float)column - 0.5f * (float)(f.columns - 1), 0,
                        (float)row - 0.5f * (float)(f.rows - 1)};
    route r =
        walk(vec3_add_scaled(middle_of(b, EYE_HEIGHT_M), place, f.spacing_m), -0.5f * TURN_DEG, f.zigzags);
    r.phase_s = LEG_S * (float)index / (float)count;
    return r;
}

static route walk_in_crowd(const bounds *b, random_stream *dice)
{
    const float radius_m = (CROWD_RADIUS_M - LEG_M) * sqrtf(random_between(dice, 0, 1));
    const vec3 centre_m =
        vec3_add_scaled(middle_of(b, EYE_HEIGHT_M), heading(random_between(dice, 0, 360)), radius_m);
    route r = walk(centre_m, random_between(dice, 0, 360), 0);
    r.phase_s = random_between(dice, 0, r.period_s);
    return r;
}

/* From south to north and back, in a lane of its own. */
static route fly(const bounds *b, size_t index, size_t count, random_stream *dice)
{
    route r = {.over_ground = true};
    const int seconds = (int)(clampf(b->high_m.z - b->low_m.z, SHORTEST_FLIGHT_M, 2e4f) / FLY_M_S);
    vec3 eye_m = middle_of(b, FLY_HEIGHT_M);
    eye_m.x = mixf(b->low_m.x, b->high_m.x, ((float)index + 0.5f) / (float)count);
    eye_m.z += 0.5f * FLY_M_S * (float)seconds;
    for (int second = 0; second <= 2 * seconds; second++) {
        const vec3 forward = {0, 0, second % (2 * seconds) < seconds ? -1.0f : 1.0f};
        add_key(&r, eye_m, forward);
        eye_m = vec3_add_scaled(eye_m, forward, FLY_M_S);
    }
    r.phase_s = random_between(dice, 0, r.period_s);
    return r;
}

route route_plan(const viewer_group *g, const bounds *forest, size_t index, size_t count)
{
    random_stream dice = random_seeded(index, g->route);
    switch (g->route) {
    case ROUTE_APART:
        return walk_apart(forest, index, count);
    case ROUTE_CROWD:
        return walk_in_crowd(forest, &dice);
    case ROUTE_FLY:
        return fly(forest, index, count, &dice);
    default:
        return (route){.keys = {memory_copy(g->keys.items, g->keys.count, sizeof(path_key)), g->keys.count,
                                g->keys.count},
                       .over_ground = g->over_ground};
    }
}

camera route_camera(const route *r, double since_join_s)
{
    const double time_s = since_join_s + r->phase_s;
    return path_camera(&r->keys, (float)(r->period_s > 0 ? fmod(time_s, r->period_s) : time_s));
}
