/* Whole ticks, with no sockets: what level of detail saves, and how a tick scales. */
#include "clients/cli/eval/path.h"
#include "clients/cli/eval/rivals.h"
#include "lod/tick/ticker.h"
#include "proto/base/clock.h"
#include "tests/bench/bench.h"
#include "util/pool/pool.h"

/* The reference forest's trees, at its density. */
#define WOOD_OF_SIDE                                                                                         \
    "sough: 1\nseed: 7\nwind: {speed: 4, canopy_height: 0}\nstands:\n  - species: [spruce, pine, birch, "    \
    "aspen, oak]\n"                                                                                          \
    "    height: [12, 25]\n    scatter: {size: [%.0f, %.0f], per_hectare: 400}\n"

typedef struct tick_run {
    ticker_def def;
    int viewers, warm_ticks, timed_ticks;
    const camera *fixed; /* or else they walk, near the middle */
} tick_run;

typedef struct tick_cost {
    double ms, joints;
} tick_cost;

static scene *wood_of(const bench *b, double trees)
{
    char yaml[512];
    snprintf(yaml, sizeof yaml, WOOD_OF_SIDE, sqrt(trees / 0.04), sqrt(trees / 0.04));
    return bench_load_text(b, yaml);
}

static void discard(void *context, uint64_t viewer_id, buffer messages)
{
    (void)context;
    (void)viewer_id;
    buffer_free(&messages);
}

static tick_cost time_ticks(tick_run run)
{
    camera_path path = {0};
    error err;
    path_open(&path, "walking", run.def.scene, 30, &err);
    run.def.stepped = true;
    ticker *t = ticker_new(&run.def);
    for (int i = 0; i < run.viewers; i++)
        ticker_join(t, (uint64_t)i, &(hello_request){.encoding = ENCODING_COMPACT});
    double start_s = 0, joints = 0;
    for (int tick = -run.warm_ticks; tick < run.timed_ticks; tick++) {
        start_s = tick == 0 ? clock_now_s() : start_s;
        for (int i = 0; i < run.viewers; i++) {
            camera c =
                run.fixed ? *run.fixed : path_camera(&path, (float)(tick + run.warm_ticks + 37 * i) / 30);
            c.eye_m.x += 300 * ((float)i - 0.5f * (float)(run.viewers - 1));
            viewer_set_camera(t->viewers.items[i], &c);
        }
        const uint64_t before = ticker_stats(t).joint_steps;
        ticker_advance(t, 0, discard, NULL);
        joints += tick >= 0 ? (double)(ticker_stats(t).joint_steps - before) : 0;
    }
    const tick_cost cost = {1e3 * (clock_now_s() - start_s) / run.timed_ticks, joints / run.timed_ticks};
    ticker_free(t);
    free(path.items);
    return cost;
}

void bench_stand(bench *b)
{
    scene *s = wood_of(b, 1e4);
    camera c = camera_default();
    c.eye_m = (vec3){0, 1.7f, s->high_m.z};
    tick_run run = {ticker_default_def(s), 1, 60, 150, &c};
    run.def.parallel = b->workers;
    const tick_cost on = time_ticks(run);

    /* With nothing pruned the tolerance only sets how much catching up and packing there is. Ask for none. */
    c.tolerance_px = 10000;
    rival_parse("none", &run.def.policy, &(error){0});
    run.warm_ticks = 2;
    run.timed_ticks = 8;
    const tick_cost off = time_ticks(run);
    bench_row(b, on.ms, "ms", "a tick of %u trees seen from their edge, LOD on", s->tree_count);
    bench_row(b, off.ms, "ms", "the same, LOD off");
    bench_row(b, on.joints, "joints", "stepped in a tick, LOD on");
    bench_row(b, off.joints, "joints", "stepped in a tick, LOD off");
    scene_free(s);
}

/* On as many as the machine has, with enough walkers to keep them busy. */
static void compare_threads(bench *b, const scene *s)
{
    tick_run run = {ticker_default_def(s), 48, 60, 150, NULL};
    const double alone_ms = time_ticks(run).ms;
    bench_row(b, alone_ms, "ms", "a tick of %d walkers, one thread", run.viewers);
    for (int threads = 2; threads <= pool_default_threads(); threads *= 2) {
        run.def.parallel = pool_start(threads);
        bench_row(b, alone_ms / time_ticks(run).ms, "times", "%d threads against one", threads);
        pool_stop(&run.def.parallel);
    }
}

void bench_scaling(bench *b)
{
    const double sizes[] = {1e5, 1e7};
    tick_cost costs[2];
    for (int i = 0; i < 2; i++) {
        scene *s = wood_of(b, sizes[i]);
        tick_run run = {ticker_default_def(s), 4, 30, 150, NULL};
        costs[i] = time_ticks(run);
        bench_row(b, costs[i].ms, "ms", "a tick of 4 walkers among %.0f trees, one thread", sizes[i]);
        if (i == 1)
            compare_threads(b, s);
        scene_free(s);
    }
    bench_row(b, costs[1].ms / costs[0].ms, "times", "a tick among %.0f trees, over %.0f", sizes[1],
              sizes[0]);
    bench_row(b, costs[1].joints / costs[0].joints, "times",
              "the joints that those viewers happen to need, likewise");
}
