/* Local sway on the reference forest: what a walker costs its own machine, its link and its daemon. */
#include <sys/resource.h>
#include <unistd.h>

#include "clients/cli/eval/path.h"
#include "lod/tick/bake.h"
#include "proto/base/clock.h"
#include "tests/bench/bench.h"
#include "tests/bench/children.h"
#include "tests/support/local_rig.h"

#define RATE_HZ 30
#define SETTLE_S 5
#define MEASURE_S 30

/* Without sockets, so that the client's time is not mixed with the daemon's or with waiting. */
static void walk(bench *b, const ticker *measured, bytes file, const camera_path *path, float wind_m_s)
{
    ticker_def def = ticker_default_def(measured->def.scene);
    def.sibling = measured;
    local_rig *r = rig_new(def);
    player *p = rig_add(r, 0, SOLVER_VERSION);
    download_add_file(&p->router->download, file);
    double spent_s = 0, sum_px = 0;
    rig_connect(r, p, ENCODING_COMPACT);
    edit e = edit_blank(EDIT_WIND);
    e.speed_m_s = wind_m_s;
    rig_send(r, p, (request){REQUEST_EDIT, .edit = e});
    size_t joining_bytes = 0;
    for (int tick = 0; tick < (SETTLE_S + MEASURE_S) * RATE_HZ; tick++) {
        if (tick == SETTLE_S * RATE_HZ) {
            joining_bytes = p->bytes;
            spent_s = sum_px = 0;
        }
        r->tick++;
        host_tick(r->host, 0);
        const double began_s = clock_thread_s();
        rig_send(r, p, (request){REQUEST_CAMERA, .camera = path_camera(path, (double)tick / RATE_HZ)});
        rig_poll(r, p);
        spent_s += clock_thread_s() - began_s;
        sum_px += p->frames ? replica_frame(&p->replica, 0)->tolerance_px : 0;
    }
    bench_row(b, 1e3 * spent_s / (MEASURE_S * RATE_HZ), "ms", "%g m/s: a walker's CPU a tick", wind_m_s);
    bench_row(b, sum_px / (MEASURE_S * RATE_HZ), "px", "%g m/s: mean tolerance delivered", wind_m_s);
    bench_row(b, 8e-3 * (double)(p->bytes - joining_bytes) / MEASURE_S, "kbit/s", "%g m/s: its bandwidth",
              wind_m_s);
    bench_row(b, 1e-3 * (double)joining_bytes, "kB", "%g m/s: its join, with the scene shipped", wind_m_s);
    rig_free(r);
}

/* While the wind goes from a breeze to a storm. */
static void serve_walkers(bench *b, const char *baked_path, const char *count)
{
    static const struct {
        const char *key, *measure, *unit;
    } rows[] = {
        {"viewers_local", "that joined", ""},
        {"viewers_decoding", "that simulate", ""},
        {"errors", "that failed", ""},
        {"on_time_share", "ticks on time", "of all"},
        {"tick_ms_p50", "median tick", "ms"},
        {"kbit_s_mean", "bandwidth", "kbit/s"},
        {"frames_per_s_min", "the frames of one that simulates", "Hz"},
        {"generator_busy_share", "the load's own work", "of a core"},
    };
    const daemon_run d =
        daemon_start_with(baked_path, (const char *[]){"--threads", "2", "--max-connections", "20000", NULL});
    const char *script_path = BENCH_FILES "rising.yaml";
    bool succeeded;
    json_t *figures =
        child_json(child_start((const char *[]){"sough", "load", d.address, "--local", "--models", baked_path,
                                                "--script", script_path, "--viewers", count, "--decode", "1",
                                                "--seconds", "18", "--json", NULL}),
                   &succeeded);
    b->failed |= !succeeded;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        bench_row(b, number_in(figures, rows[i].key), rows[i].unit, "%s apart: %s", count, rows[i].measure);
    struct rusage before, after;
    getrusage(RUSAGE_CHILDREN, &before);
    bench_row(b, daemon_stop(&d), "MB", "%s apart: the daemon's memory", count);
    getrusage(RUSAGE_CHILDREN, &after);
    const double used_s = (double)(after.ru_utime.tv_sec + after.ru_stime.tv_sec - before.ru_utime.tv_sec -
                                   before.ru_stime.tv_sec) +
                          1e-6 * (double)(after.ru_utime.tv_usec + after.ru_stime.tv_usec -
                                          before.ru_utime.tv_usec - before.ru_stime.tv_usec);
    bench_row(b, used_s / 18, "of a core", "%s apart: the daemon's CPU, with its start and the joins", count);
    json_decref(figures);
}

void bench_local(bench *b)
{
    scene *s = bench_load(b, FOREST_PATH);
    ticker_def def = ticker_default_def(s);
    def.parallel = b->workers;
    ticker *t = ticker_new(&def);
    buffer file = {0};
    ticker_bake_file(t, false, &file);
    camera_path path = {0};
    b->failed |= !path_open(&path, "walking", s, SETTLE_S + MEASURE_S, &(error){0});
    for (int wind_m_s = 4; wind_m_s <= 14 && path.count; wind_m_s += 10)
        walk(b, t, (bytes){file.data, file.size}, &path, (float)wind_m_s);
    memory_free(path.items);
    ticker_free(t);
    scene_free(s);

    char baked_path[] = "/tmp/sough-bench-XXXXXX";
    const int out = mkstemp(baked_path);
    if (out >= 0 && write(out, file.data, file.size) == (ssize_t)file.size && close(out) == 0) {
        serve_walkers(b, baked_path, "2000");
        serve_walkers(b, baked_path, "10000");
    } else {
        perror(baked_path);
        b->failed = true;
    }
    unlink(baked_path);
    buffer_free(&file);
}
