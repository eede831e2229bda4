#include "clients/cli/eval/path.h"

#include <string.h>

#define EYE_HEIGHT_M 1.7f
#define WALK_M_S 1.5f
#define RUN_M_S 4.0f
#define SIDESTEP_M 1.5f
#define FLY_M_S 20.0f
#define KEY_S 0.1f
#define SCOPE_FOV_DEG 10.0f

/* A stand smaller than this is approached from outside. A larger one is crossed through its middle. */
#define SMALL_STAND_M 120.0f

typedef struct ground_plan {
    const scene *scene;
    vec3 middle_m;
    float half_width_m, tallest_m, seconds;
    bool small;
    const placement *central; /* the tree nearest the middle */
} ground_plan;

static ground_plan plan_of(const scene *s, float seconds)
{
    ground_plan plan = {.scene = s, .middle_m = vec3_mix(s->low_m, s->high_m, 0.5f), .seconds = seconds};
    plan.half_width_m = 0.5f * (s->high_m.z - s->low_m.z);
    plan.small = maxf(2 * plan.half_width_m, s->high_m.x - s->low_m.x) < SMALL_STAND_M;
    for (uint32_t i = 0; i < s->model_count; i++)
        plan.tallest_m = maxf(plan.tallest_m, s->models[i].model->height_m);
    float nearest_m = INFINITY;
    for (const placement *tree = s->trees; tree < s->trees + s->tree_count; tree++) {
        const float distance_m =
            hypotf(tree->position_m.x - plan.middle_m.x, tree->position_m.z - plan.middle_m.z);
        plan.central = distance_m < nearest_m ? tree : plan.central;
        nearest_m = minf(nearest_m, distance_m);
    }
    return plan;
}

/* South of the middle, and facing north but for `turn_deg`. */
static path_key key_at(const ground_plan *plan, float east_m, float south_m, float height_m, float turn_deg)
{
    const float x_m = plan->middle_m.x + east_m, z_m = plan->middle_m.z + south_m,
                turn_rad = turn_deg * (float)RAD_PER_DEG;
    return (path_key){.eye_m = {x_m, scene_ground_m(plan->scene, x_m, z_m) + height_m, z_m},
                      .forward = {sinf(turn_rad), 0, -cosf(turn_rad)},
                      .fov_deg = camera_default().fov_deg};
}

/* From 0 to 1 and back, changing over `change_s` at the end of every `period_s`. */
static float to_and_fro(float time_s, float period_s, float change_s)
{
    const float periods = floorf(time_s / period_s);
    const float share = clampf((time_s - (periods + 1) * period_s) / change_s + 1, 0, 1);
    return fmodf(periods, 2) == 0 ? share : 1 - share;
}

static float vantage_m(const ground_plan *plan)
{
    return plan->small ? plan->half_width_m + plan->tallest_m : 0.0f;
}

static path_key standing(const ground_plan *plan, float time_s)
{
    (void)time_s;
    return key_at(plan, 0, vantage_m(plan), EYE_HEIGHT_M, 0);
}

static path_key walking(const ground_plan *plan, float time_s)
{
    const float south_m =
        plan->small ? 2 + WALK_M_S * (plan->seconds - time_s) : WALK_M_S * (0.5f * plan->seconds - time_s);
    return key_at(plan, 0.7f, south_m, EYE_HEIGHT_M, 60 * to_and_fro(time_s, 5, 1) - 30);
}

static path_key flying(const ground_plan *plan, float time_s)
{
    return key_at(plan, 0, FLY_M_S * ((plan->small ? 0.9f : 0.5f) * plan->seconds - time_s),
                  plan->tallest_m + 2, 0);
}

static path_key turning(const ground_plan *plan, float time_s)
{
    return key_at(plan, 0, vantage_m(plan), EYE_HEIGHT_M, 180 * to_and_fro(time_s, 4, 0.5f));
}

static path_key zooming(const ground_plan *plan, float time_s)
{
    path_key key =
        key_at(plan, 0, 6 * vantage_m(plan), plan->small ? 0.6f * plan->tallest_m : plan->tallest_m, 0);
    key.fov_deg *= powf(SCOPE_FOV_DEG / key.fov_deg, to_and_fro(time_s, 5, 1.5f));
    return key;
}

static path_key teleporting(const ground_plan *plan, float time_s)
{
    const float period_s = 6, hop = floorf((time_s + 0.5f * KEY_S) / period_s);
    const float bearing_deg = 137.5f * hop, bearing_rad = bearing_deg * (float)RAD_PER_DEG;
    const float radius_m =
        plan->small ? vantage_m(plan) * (1 + fmodf(hop, 3)) : minf(0.7f * plan->half_width_m, 600);
    path_key key =
        key_at(plan, -radius_m * sinf(bearing_rad), radius_m * cosf(bearing_rad), EYE_HEIGHT_M, bearing_deg);
    key.jump = hop > 0 && time_s < hop * period_s + 0.5f * KEY_S;
    return key;
}

/* From so close behind a trunk that it fills much of the picture. */
static path_key sidestepping(const ground_plan *plan, float time_s)
{
    if (!plan->central)
        return standing(plan, time_s);
    const vec3 trunk_m = vec3_sub(plan->central->position_m, plan->middle_m);
    const float radius_m = plan->central->scale *
                           plan->scene->models[plan->central->model].model->skeleton.joints[0].base_radius_m;
    return key_at(plan, trunk_m.x + SIDESTEP_M * to_and_fro(time_s, 3, 0.5f), trunk_m.z + radius_m + 0.2f,
                  EYE_HEIGHT_M, 0);
}

/* Out through the south edge, half way through its time, looking along the edge's trees as they are
 * uncovered. */
static path_key leaving(const ground_plan *plan, float time_s)
{
    return key_at(plan, 0, plan->half_width_m + RUN_M_S * (time_s - 0.5f * plan->seconds), EYE_HEIGHT_M,
                  plan->small ? 30 : 75);
}

bool path_open(camera_path *out, const char *name, const scene *s, float seconds, error *err)
{
    static const struct {
        const char *name;
        path_key (*key)(const ground_plan *plan, float time_s);
    } built_in[] = {{"standing", standing},         {"walking", walking}, {"flying", flying},
                    {"turning", turning},           {"zooming", zooming}, {"teleporting", teleporting},
                    {"sidestepping", sidestepping}, {"leaving", leaving}};
    for (size_t i = 0; i < COUNT_OF(built_in); i++) {
        if (strcmp(name, built_in[i].name) != 0)
            continue;
        const ground_plan plan = plan_of(s, seconds);
        for (int step = 0; (float)(step - 1) * KEY_S < seconds; step++) {
            path_key key = built_in[i].key(&plan, (float)step * KEY_S);
            key.time_s = (float)step * KEY_S;
            LIST_PUSH(*out, key);
        }
        return true;
    }
    if (!strpbrk(name, "./"))
        return error_set(err, "there is no path \"%s\"; use " PATH_NAMES ", or a file such as ./%s", name,
                         name);
    return path_read(out, name, err);
}

/* The last key that is not after `time_s`, or else the first. */
static size_t key_before(const camera_path *path, float time_s)
{
    size_t low = 0;
    for (size_t high = path->count; low + 1 < high;) {
        const size_t middle = (low + high) / 2;
        if (path->items[middle].time_s <= time_s)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* At an even rate, and about the vertical where the two are opposite. */
static vec3 turn_toward(vec3 from, vec3 to, float share)
{
    const vec3 axis = vec3_cross(from, to);
    const float angle_rad = atan2f(vec3_length(axis), vec3_dot(from, to));
    return quat_rotate(
        quat_about(vec3_length(axis) > 1e-5f ? vec3_unit(axis, VEC3_UP) : VEC3_UP, share * angle_rad), from);
}

camera path_camera(const camera_path *path, float time_s)
{
    const size_t index = key_before(path, time_s);
    const path_key *from = &path->items[index],
                   *to = index + 1 < path->count && !from[1].jump ? from + 1 : from;
    const float share =
        to == from ? 0.0f : clampf((time_s - from->time_s) / (to->time_s - from->time_s), 0, 1);
    camera c = camera_default();
    c.eye_m = vec3_mix(from->eye_m, to->eye_m, share);
    c.forward = turn_toward(from->forward, to->forward, share);
    c.up = vec3_cross(vec3_unit(vec3_cross(c.forward, VEC3_UP), (vec3){1, 0, 0}), c.forward);
    c.fov_deg = mixf(from->fov_deg, to->fov_deg, share);
    return c;
}

float path_since_jump_s(const camera_path *path, float time_s)
{
    size_t index = key_before(path, time_s);
    while (index > 0 && !path->items[index].jump)
        index--;
    return index > 0 ? time_s - path->items[index].time_s : time_s;
}
