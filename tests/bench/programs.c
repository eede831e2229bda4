/* The scenes that run other programs: the peers, and the daemon under `sough load`. */
#include "tests/bench/bench.h"
#include "tests/bench/children.h"

void bench_peers(bench *b)
{
    static const struct {
        const char *name, *cpu_key, *error_key;
    } solvers[] = {{"sough", "sough_cpu_s", "sough_error_m"},
                   {"MuJoCo", "mujoco_cpu_s", "mujoco_error_m"},
                   {"Bullet", "bullet_cpu_s", "bullet_error_m"}};
    bool succeeded;
    json_t *figures = child_json(child_start((const char *[]){"sough_bench_peers", NULL}), &succeeded);
    if (!figures) {
        fputs("bench: leaving out the peers, which are not built\n", stderr);
        return;
    }
    b->failed |= !succeeded;
    for (int i = 0; i < 3; i++) {
        bench_row(b, 1e3 * number_in(figures, solvers[i].cpu_key), "ms", "CPU a tree-second, %s",
                  solvers[i].name);
        bench_row(b, 100 * number_in(figures, solvers[i].error_key), "cm", "its error at the tips, %s",
                  solvers[i].name);
    }
    const double peer_s = fmin(number_in(figures, "mujoco_cpu_s"), number_in(figures, "bullet_cpu_s"));
    bench_row(b, peer_s / number_in(figures, "sough_cpu_s"), "times", "the faster peer's CPU over sough's");
    bench_row(b, 100 * number_in(figures, "oracle_share"), "%",
              "a tip's distance from MuJoCo's, of its swing");
    json_decref(figures);
}

/* Returns the figures of `sough load`. */
static json_t *load(bench *b, const daemon_run *d, const char *script, const char *viewers,
                    const char *seconds)
{
    bool succeeded;
    json_t *figures = child_json(load_start(d, script, viewers, seconds), &succeeded);
    b->failed |= !succeeded;
    return figures;
}

static void load_scene(bench *b, const char *path, const char *name, const char *script, const char *viewers)
{
    static const struct {
        const char *key, *measure, *unit;
    } rows[] = {
        {"frames_per_s_min", "the slowest viewer's frames", "Hz"},
        {"on_time_share", "ticks on time", "of all"},
        {"tick_ms_p50", "median tick", "ms"},
        {"tolerance_px_p50", "median tolerance delivered", "px"},
        {"tolerance_px_max", "loosest tolerance", "px"},
        {"kbit_s_mean", "bandwidth", "kbit/s"},
        {"age_ms_p99", "pose age, 99th percentile", "ms"},
        {"decode_ms_mean", "SDK decode, a frame", "ms"},
        {"fill_ms_mean", "SDK fill, a frame", "ms"},
        {"first_tree_s_max", "join to first moving tree", "s"},
    };
    const daemon_run d = daemon_start(path, NULL);
    json_t *figures = load(b, &d, script, viewers, "20");
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        bench_row(b, number_in(figures, rows[i].key), rows[i].unit, "%s %s: %s", viewers, name,
                  rows[i].measure);
    bench_row(b, daemon_stop(&d), "MB", "%s %s: the daemon's memory", viewers, name);
    bench_row(b, d.start_s, "s", "%s %s: start to listening", viewers, name);
    json_decref(figures);
}

/* The same walkers, while the wind goes from a calm to a storm and back. */
static void weather_storm(bench *b)
{
    const daemon_run d = daemon_start(FOREST_PATH, NULL);
    json_t *figures = load(b, &d, BENCH_FILES "storm.yaml", "4", "45");
    bench_row(b, number_in(figures, "frames_per_s_min"), "Hz",
              "calm, storm and calm: the slowest viewer's frames");
    bench_row(b, number_in(figures, "on_time_share"), "of all", "calm, storm and calm: ticks on time");
    bench_row(b, number_in(figures, "tolerance_px_max"), "px", "calm, storm and calm: loosest tolerance");
    daemon_stop(&d);
    json_decref(figures);
}

void bench_viewers(bench *b)
{
    load_scene(b, FOREST_PATH, "apart", "apart", "8");
    load_scene(b, FOREST_PATH, "apart", "apart", "32");
    load_scene(b, FOREST_PATH, "crowd", "crowd", "250");
    weather_storm(b);
}

void bench_garden(bench *b)
{
    load_scene(b, "scenes/garden.yaml", "apart", "apart", "4");
    load_scene(b, "scenes/garden.yaml", "with spheres", BENCH_FILES "players.yaml", "4");
}
