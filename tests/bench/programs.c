/* The scenes that run other programs: the peers, and the daemon under `sough load`. */
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/base/clock.h"
#include "tests/bench/bench.h"

typedef struct child {
    pid_t pid;
    FILE *out; /* NULL if it could not be started */
} child;

/* argv[0] names a program beside this one. */
static child start(const char *const *argv)
{
    char self[PATH_MAX] = "", path[2 * PATH_MAX];
    int ends[2];
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0 || pipe(ends) != 0)
        return (child){0};
    snprintf(path, sizeof path, "%.*s/%s", (int)(strrchr(self, '/') - self), self, argv[0]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    child c = {0};
    if (posix_spawn(&c.pid, path, &actions, NULL, (char *const *)argv, environ) == 0)
        c.out = fdopen(ends[0], "r");
    else
        close(ends[0]);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return c;
}

static bool finish(child c)
{
    int status = 1;
    fclose(c.out);
    return waitpid(c.pid, &status, 0) == c.pid && status == 0;
}

bool bench_run(const char *const *argv, struct rusage *used)
{
    const child c = start(argv);
    if (!c.out)
        return false;
    while (fgetc(c.out) != EOF)
        continue;
    fclose(c.out);
    int status = 1;
    return wait4(c.pid, &status, 0, used) == c.pid && status == 0;
}

/* What it printed, or NULL. */
static json_t *run_for_json(const char *const *argv, bool *succeeded)
{
    const child c = start(argv);
    json_t *printed = c.out ? json_loadf(c.out, 0, NULL) : NULL;
    *succeeded = c.out && finish(c);
    return printed;
}

static double number_in(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

void bench_peers(bench *b)
{
    static const struct {
        const char *name, *cpu_key, *error_key;
    } solvers[] = {{"sough", "sough_cpu_s", "sough_error_m"},
                   {"MuJoCo", "mujoco_cpu_s", "mujoco_error_m"},
                   {"Bullet", "bullet_cpu_s", "bullet_error_m"}};
    bool succeeded;
    json_t *figures = run_for_json((const char *[]){"sough_bench_peers", NULL}, &succeeded);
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

typedef struct daemon_run {
    child child;
    char address[64];
    double start_s;
} daemon_run;

static daemon_run serve_forest(void)
{
    daemon_run d = {.start_s = -clock_now_s()};
    const char *forest = FOREST_PATH;
    d.child = start((const char *[]){"soughd", forest, "--listen", "127.0.0.1:0", NULL});
    if (!d.child.out || fscanf(d.child.out, "listening on %63s", d.address) != 1) {
        fputs("bench: soughd did not start\n", stderr);
        exit(1);
    }
    d.start_s += clock_now_s();
    return d;
}

/* Returns the most memory that it used, in MB. */
static double stop_daemon(const daemon_run *d)
{
    char line[256];
    double megabytes = NAN;
    snprintf(line, sizeof line, "/proc/%d/status", (int)d->child.pid);
    FILE *status = fopen(line, "re");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            megabytes = strtod(line + 6, NULL) * 1024 / 1e6;
    if (status)
        fclose(status);
    kill(d->child.pid, SIGTERM);
    finish(d->child);
    return megabytes;
}

static void load_forest(bench *b, const char *script, const char *viewers)
{
    static const struct {
        const char *key, *measure, *unit;
    } rows[] = {
        {"on_time_share", "ticks on time", "of all"},
        {"tolerance_px_p50", "median tolerance delivered", "px"},
        {"tolerance_px_max", "loosest tolerance", "px"},
        {"kbit_s_mean", "bandwidth", "kbit/s"},
        {"age_ms_p99", "pose age, 99th percentile", "ms"},
        {"decode_ms_mean", "SDK decode, a frame", "ms"},
        {"first_tree_s_max", "join to first moving tree", "s"},
    };
    const daemon_run d = serve_forest();
    bool succeeded;
    json_t *figures = run_for_json((const char *[]){"sough", "load", d.address, "--script", script,
                                                    "--viewers", viewers, "--seconds", "20", "--json", NULL},
                                   &succeeded);
    b->failed |= !succeeded;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        bench_row(b, number_in(figures, rows[i].key), rows[i].unit, "%s %s: %s", viewers, script,
                  rows[i].measure);
    bench_row(b, stop_daemon(&d), "MB", "%s %s: the daemon's memory", viewers, script);
    bench_row(b, d.start_s, "s", "%s %s: start to listening", viewers, script);
    json_decref(figures);
}

/* The same walkers, while the wind goes from a calm to a storm and back. */
static void weather_storm(bench *b)
{
    const char *script = SOUGH_SCENES "/../tests/bench/storm.yaml";
    const daemon_run d = serve_forest();
    bool succeeded;
    json_t *figures = run_for_json(
        (const char *[]){"sough", "load", d.address, "--script", script, "--seconds", "45", "--json", NULL},
        &succeeded);
    b->failed |= !succeeded;
    bench_row(b, number_in(figures, "frames_per_s_min"), "Hz",
              "calm, storm and calm: the slowest viewer's frames");
    bench_row(b, number_in(figures, "on_time_share"), "of all", "calm, storm and calm: ticks on time");
    bench_row(b, number_in(figures, "tolerance_px_max"), "px", "calm, storm and calm: loosest tolerance");
    stop_daemon(&d);
    json_decref(figures);
}

void bench_viewers(bench *b)
{
    load_forest(b, "apart", "4");
    load_forest(b, "apart", "32");
    load_forest(b, "crowd", "250");
    weather_storm(b);
}
