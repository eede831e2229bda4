/* The daemon under `sough load`. These run the programs that are beside this one, so they can measure any
 * commit's. */
#include <time.h>
#include <unistd.h>

#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "tests/bench/bench.h"
#include "tests/bench/children.h"

/* `sough load` leaves out as much of its own figures. */
#define JOINING_S 5
#define LOAD_S "25"

/* The trees are counted this many times, two seconds apart, within the rest. */
#define COUNTS 9

typedef struct trial {
    const char *script, *viewers;
    int wind_m_s, per_hectare;
} trial;

static double cpu_s(const daemon_run *d)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(d->child.pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return NAN;
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

static double mean_trees_simulated(const daemon_run *d)
{
    double sum = 0;
    for (int i = 0; i < COUNTS; i++) {
        sleep(2);
        json_t *stats =
            child_json(child_start((const char *[]){"sough", "ctl", d->address, "stats", "--json", NULL}),
                       &(bool){false});
        sum += number_in(stats, "trees_simulated");
        json_decref(stats);
    }
    return sum / COUNTS;
}

static void load_scene(bench *b, const char *path, const char *name, const char *script, const char *viewers)
{
    static const struct {
        const char *key, *measure, *unit;
    } rows[] = {
        {"frames_per_s_min", "the slowest viewer's frames", "Hz"},
        {"on_time_share", "ticks on time", "of all"},
        {"tick_ms_p50", "median tick", "ms"},
        {"tolerance_px_p50", "median tolerance", "px"},
        {"tolerance_px_max", "loosest tolerance", "px"},
        {"kbit_s_mean", "bandwidth", "kbit/s"},
        {"age_ms_p99", "pose age, 99th percentile", "ms"},
        {"decode_ms_mean", "SDK decode, a frame", "ms"},
        {"fill_ms_mean", "SDK fill, a frame", "ms"},
        {"first_tree_s_max", "join to first moving tree", "s"},
    };
    const daemon_run d = daemon_start(path, NULL);
    const child load = load_start(&d, script, viewers, LOAD_S);
    sleep(JOINING_S);
    const double start_s = clock_now_s(), start_cpu_s = cpu_s(&d);
    const double trees = mean_trees_simulated(&d);
    bool succeeded;
    json_t *figures = child_json(load, &succeeded);
    b->failed |= !succeeded;
    const double frames = 30 * (clock_now_s() - start_s) * number_in(figures, "viewers");
    bench_row(b, 1e3 * (cpu_s(&d) - start_cpu_s) / frames, "ms", "%s %s: CPU a viewer, a tick", viewers,
              name);
    bench_row(b, trees / number_in(figures, "viewers"), "trees", "%s %s: simulated, a viewer", viewers, name);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        bench_row(b, number_in(figures, rows[i].key), rows[i].unit, "%s %s: %s", viewers, name,
                  rows[i].measure);
    bench_row(b, daemon_stop(&d), "MB", "%s %s: the daemon's memory", viewers, name);
    bench_row(b, d.start_s, "s", "%s %s: start to listening", viewers, name);
    json_decref(figures);
}

/* In the reference forest, but for the trial's wind and density. */
static void run_trials(bench *b, const trial *trials, size_t count)
{
    for (const trial *t = trials; t < trials + count; t++) {
        char yaml[512], name[64];
        snprintf(yaml, sizeof yaml,
                 "sough: 1\nseed: 7\nwind: {speed: %d, direction: 270, turbulence: 0.3, canopy_height: 0}\n"
                 "terrain: {relief: 45, spacing: 900}\nstands:\n"
                 "  - species: [spruce, pine, birch, aspen, oak]\n    height: [12, 25]\n"
                 "    scatter: {size: [5000, 5000], per_hectare: %d}\n",
                 t->wind_m_s, t->per_hectare);
        snprintf(name, sizeof name, "%s, %d m/s, %d a hectare", t->script, t->wind_m_s, t->per_hectare);
        const scene_file file = bench_write_scene(yaml);
        load_scene(b, file.path, name, t->script, t->viewers);
        unlink(file.path);
    }
}

void bench_viewers(bench *b)
{
    static const trial trials[] = {{"apart", "8", 4, 400}, {"apart", "2", 8, 400}, {"apart", "8", 4, 60},
                                   {"apart", "2", 8, 60},  {"fly", "2", 4, 400},   {"fly", "1", 8, 400}};
    run_trials(b, trials, COUNT_OF(trials));
}

void bench_capacity(bench *b)
{
    static const trial trials[] = {{"apart", "64", 4, 400},
                                   {"crowd", "500", 4, 400},
                                   {"apart", "4", 20, 400},
                                   {"apart", "64", 4, 60},
                                   {"fly", "16", 4, 400}};
    run_trials(b, trials, COUNT_OF(trials));

    const daemon_run d = daemon_start(FOREST_PATH, NULL);
    bool succeeded;
    json_t *figures = child_json(load_start(&d, BENCH_FILES "storm.yaml", "4", "45"), &succeeded);
    b->failed |= !succeeded;
    bench_row(b, number_in(figures, "frames_per_s_min"), "Hz",
              "calm, storm and calm: the slowest viewer's frames");
    bench_row(b, number_in(figures, "on_time_share"), "of all", "calm, storm and calm: ticks on time");
    bench_row(b, number_in(figures, "tolerance_px_max"), "px", "calm, storm and calm: loosest tolerance");
    daemon_stop(&d);
    json_decref(figures);
}

void bench_garden(bench *b)
{
    load_scene(b, "scenes/garden.yaml", "apart", "apart", "4");
    load_scene(b, "scenes/garden.yaml", "with spheres", BENCH_FILES "players.yaml", "4");
}
