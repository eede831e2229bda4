/* The reference forest in a game's own process, through the public calls, on one thread. */
#include <string.h>

#include "clients/c/include/sough_core.h"
#include "clients/cli/eval/path.h"
#include "lod/tick/bake.h"
#include "proto/base/clock.h"
#include "tests/bench/bench.h"
#include "tests/support/counted_memory.h"

#define BUDGET_S 0.001f

enum {
    RATE_HZ = 30,
    SETTLE_TICKS = 5 * RATE_HZ,
    MEASURE_TICKS = 20 * RATE_HZ,
};

static double thread_s(void *context)
{
    (void)context;
    return clock_thread_s();
}

static int compare_times(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* Returns the processor time of the tick, and of taking in its frame. */
static double play_tick(sough_forest *forest, sough_client *client, const camera *at)
{
    sough_camera view = sough_default_camera();
    memcpy(view.eye_m, &at->eye_m, sizeof view.eye_m);
    memcpy(view.forward, &at->forward, sizeof view.forward);
    const double began_s = clock_thread_s();
    sough_set_camera(client, &view);
    sough_forest_advance(forest, 1.0 / RATE_HZ);
    for (sough_event e = {.size = sizeof e}; sough_poll(client, &e);)
        continue;
    return clock_thread_s() - began_s;
}

static void walk(bench *b, const buffer *file, const camera_path *path, float wind_m_s, float budget_s)
{
    counted_memory memory = {0};
    const sough_forest_def def = {
        sizeof def, budget_s, file->data, file->size, counted_allocator(&memory), .now_s = thread_s};
    sough_client_def joining = sough_default_client_def();
    char why[SOUGH_ERROR_CHARS], name[64];
    const double began_s = clock_thread_s();
    if (sough_forest_open(&def, &joining.forest, why) != SOUGH_OK) {
        fprintf(stderr, "bench: %s\n", why);
        b->failed = true;
        return;
    }
    const double open_s = clock_thread_s() - began_s;
    snprintf(name, sizeof name, budget_s > 0 ? "%g m/s, with a budget of 1 ms" : "%g m/s", wind_m_s);
    sough_client *client = sough_connect(&joining);
    double ticks_s[MEASURE_TICKS], first_s = 0, sum_s = 0, sum_px = 0;
    for (int tick = 0; tick < SETTLE_TICKS + MEASURE_TICKS; tick++) {
        const camera at = path_camera(path, (float)tick / RATE_HZ);
        const double tick_s = play_tick(joining.forest, client, &at);
        sough_info info = {.size = sizeof info};
        sough_get_info(client, &info);
        first_s = tick ? first_s : tick_s;
        if (tick < SETTLE_TICKS)
            continue;
        ticks_s[tick - SETTLE_TICKS] = tick_s;
        sum_s += tick_s;
        sum_px += info.tolerance_px;
    }
    qsort(ticks_s, MEASURE_TICKS, sizeof *ticks_s, compare_times);
    bench_row(b, open_s, "s", "%s: opening the baked forest", name);
    bench_row(b, first_s, "s", "%s: the first tick, with its tiles and models", name);
    bench_row(b, 1e3 * sum_s / MEASURE_TICKS, "ms", "%s: a walker's CPU a tick", name);
    bench_row(b, 1e3 * ticks_s[MEASURE_TICKS * 99 / 100], "ms", "%s: its 99th percentile", name);
    bench_row(b, sum_px / MEASURE_TICKS, "px", "%s: mean tolerance delivered", name);
    bench_row(b, 1e-6 * (double)memory.most_bytes, "MB", "%s: most memory, forest and client", name);
    sough_close(client);
    sough_forest_close(joining.forest);
}

void bench_embedded(bench *b)
{
    static const struct {
        float wind_m_s, budget_s;
    } runs[] = {{4, 0}, {14, 0}, {14, BUDGET_S}};
    scene *s = bench_load(b, FOREST_PATH);
    ticker_def def = ticker_default_def(s);
    def.parallel = b->workers;
    ticker *t = ticker_new(&def);
    camera_path path = {0};
    b->failed |=
        !path_open(&path, "walking", s, (float)(SETTLE_TICKS + MEASURE_TICKS) / RATE_HZ, &(error){0});
    for (size_t i = 0; i < COUNT_OF(runs) && path.count; i++) {
        buffer file = {0};
        s->wind.speed_m_s = runs[i].wind_m_s;
        ticker_bake_file(t, false, &file);
        walk(b, &file, &path, runs[i].wind_m_s, runs[i].budget_s);
        buffer_free(&file);
    }
    free(path.items);
    ticker_free(t);
    scene_free(s);
}
