#include "clients/cli/eval/coverage.h"

#include "lod/camera/predicted_camera.h"
#include "proto/base/memory.h"
#include "proto/base/random.h"
#include "proto/wire/request.h"

enum {
    COLUMNS = 96,
    ROWS = 54,
    /* A tree's box gets the first many rays. If too few of those meet it, it gets more, up to the third. */
    RAYS_A_ROUND = 128,
    ENOUGH_HITS = 48,
    MOST_RAYS = 1024,
};

/* A part of the picture, which is from -1 to 1 each way. */
typedef struct window {
    float left, right, low, high;
} window;

static float half_height(const camera *view)
{
    return 0.5f * view->height_px / camera_focal_px(view);
}

static float half_width(const camera *view)
{
    return 0.5f * view->width_px / camera_focal_px(view);
}

static ray ray_through(const camera *view, float across, float up)
{
    const vec3 toward = vec3_add_scaled(
        vec3_add_scaled(view->forward, vec3_cross(view->forward, view->up), across * half_width(view)),
        view->up, up * half_height(view));
    return (ray){view->eye_m, vec3_unit(toward, VEC3_UP), view->view_distance_m};
}

typedef struct rendering {
    const ray_caster *caster;
    const camera *view;
    uint64_t seed;
    int64_t (*trees)[COLUMNS];
} rendering;

static void row_job(void *context, size_t row, int worker)
{
    (void)worker;
    const rendering *r = context;
    random_stream random = random_seeded(r->seed, row);
    for (int column = 0; column < COLUMNS; column++) {
        const float across = ((float)column + random_between(&random, 0, 1)) / COLUMNS,
                    up = ((float)row + random_between(&random, 0, 1)) / ROWS;
        r->trees[row][column] = ray_caster_cast(r->caster, ray_through(r->view, 2 * across - 1, 2 * up - 1));
    }
}

void coverage_render(const ray_caster *c, const camera *view, uint64_t seed, const parallel *workers,
                     float *pixels)
{
    int64_t trees[ROWS][COLUMNS];
    parallel_for(workers, ROWS, row_job, &(rendering){c, view, seed, trees});
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            if (trees[row][column] >= 0)
                pixels[trees[row][column]] += 1.0f / (ROWS * COLUMNS);
}

static window window_of(const camera *view, aabb box)
{
    const vec3 right = vec3_cross(view->forward, view->up);
    window w = {1, -1, 1, -1};
    for (int corner = 0; corner < 8; corner++) {
        const vec3 point_m = {corner & 1 ? box.high_m.x : box.low_m.x,
                              corner & 2 ? box.high_m.y : box.low_m.y,
                              corner & 4 ? box.high_m.z : box.low_m.z};
        const vec3 to_m = vec3_sub(point_m, view->eye_m);
        const float ahead_m = vec3_dot(to_m, view->forward);
        if (ahead_m <= 0)
            return (window){-1, 1, -1, 1};
        const float across = vec3_dot(to_m, right) / (ahead_m * half_width(view)),
                    up = vec3_dot(to_m, view->up) / (ahead_m * half_height(view));
        w = (window){minf(w.left, across), maxf(w.right, across), minf(w.low, up), maxf(w.high, up)};
    }
    return (window){maxf(w.left, -1), minf(w.right, 1), maxf(w.low, -1), minf(w.high, 1)};
}

/* Steps of these two irrational shares spread any number of rays evenly over a square. */
static void next_place(float *across, float *up)
{
    *across = fmodf(*across + 0.7548777f, 1);
    *up = fmodf(*up + 0.5698403f, 1);
}

static bool needs_more(int rays, int hits)
{
    return rays % RAYS_A_ROUND != 0 || (hits < ENOUGH_HITS && rays < MOST_RAYS);
}

/* The solid angle of a whole tree, with nothing in front of it and no edge to the picture. */
static float whole_sr(const ray_caster *c, vec3 eye_m, uint32_t tree, random_stream *random)
{
    const aabb box = ray_caster_bounds(c, tree);
    const vec3 to_m = vec3_sub(vec3_mix(box.low_m, box.high_m, 0.5f), eye_m), axis = vec3_unit(to_m, VEC3_UP),
               side = direction_across(axis);
    const float sine = 0.5f * vec3_distance(box.low_m, box.high_m) / vec3_length(to_m);
    /* One less the cosine of the cone that holds it. */
    const float depth = sine < 1 ? sine * sine / (1 + sqrtf(1 - sine * sine)) : 2.0f;
    float around = random_between(random, 0, 1), out = random_between(random, 0, 1);
    int rays = 0, hits = 0;
    for (; needs_more(rays, hits); rays++) {
        next_place(&around, &out);
        const float fall = out * depth;
        const vec3 toward = vec3_add_scaled(vec3_scale(axis, 1 - fall),
                                            quat_rotate(quat_about(axis, 2 * (float)PI * around), side),
                                            sqrtf(fall * (2 - fall)));
        hits += ray_caster_meets(c, tree, &(ray){eye_m, toward, 2 * WIRE_MAX_VIEW_DISTANCE_M});
    }
    return 2 * (float)PI * depth * (float)hits / (float)rays;
}

coverage coverage_of_tree(const ray_caster *c, const camera *view, uint32_t tree, uint64_t seed)
{
    const window w = window_of(view, ray_caster_bounds(c, tree));
    if (w.left >= w.right || w.low >= w.high)
        return (coverage){0};
    random_stream random = random_seeded(seed, tree);
    float across = random_between(&random, 0, 1), up = random_between(&random, 0, 1);
    int rays = 0, hits = 0, shown = 0;
    float shown_cosines = 0;
    for (; needs_more(rays, hits); rays++) {
        next_place(&across, &up);
        ray r = ray_through(view, mixf(w.left, w.right, across), mixf(w.low, w.high, up));
        r.reach_m = ray_caster_cast_at(c, tree, &r);
        if (isinf(r.reach_m))
            continue;
        hits++;
        if (ray_caster_is_blocked(c, &r, tree))
            continue;
        /* A pixel's solid angle goes with the cube of its cosine. */
        shown_cosines += powf(vec3_dot(r.direction, view->forward), 3);
        shown++;
    }
    const float share_a_ray = 0.25f * (w.right - w.left) * (w.high - w.low) / (float)rays;
    const float shown_sr = shown_cosines * share_a_ray * 4 * half_width(view) * half_height(view);
    return (coverage){share_a_ray * (float)shown,
                      shown ? minf(shown_sr / whole_sr(c, view->eye_m, tree, &random), 1) : 0.0f};
}
