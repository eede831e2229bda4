/* One forest on several daemons and three NATS servers, all on this machine. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "tests/bench/bench.h"
#include "tests/bench/conductor.h"

#define SMALL_FOREST_PATH BENCH_FILES "small_forest.yaml"
#define SETTLE_S 7.0
#define MEASURE_S 12.0

enum {
    SERVERS = 3,
    MOST_DAEMONS = 4,
    ROUNDS = 3,
    WALKERS = 8,
    START_TICK = 400, /* by which four daemons have started */
    EDITS_IN_TURN = 200,
    EDITS_AT_ONCE = 20000,
};

typedef struct rig {
    bench *bench;
    child launcher;
    char urls[256], name[16], state_folder[256];
    int server_pids[SERVERS];
    int clusters, count;
    daemon_run daemons[MOST_DAEMONS];
} rig;

static bool start_servers(rig *r)
{
    const char *const launcher = BENCH_FILES "../e2e/local_cluster.py";
    r->launcher = child_start((const char *[]){"/usr/bin/env", "python3", "-B", launcher, NULL});
    char line[512], *words = NULL;
    if (!r->launcher.out || !fgets(line, sizeof line, r->launcher.out) ||
        sscanf(line, "NATS at %255s", r->urls) != 1 || !(words = strstr(line, "processes")))
        return false;
    words += strlen("processes");
    for (int i = 0; i < SERVERS; i++)
        r->server_pids[i] = (int)strtol(words, &words, 10);
    return sscanf(words, " in %255[^\n]", r->state_folder) == 1;
}

static void add_daemon(rig *r, const char *scene_path)
{
    r->daemons[r->count++] = daemon_start_with(
        scene_path, (const char *[]){"--nats", r->urls, "--cluster", r->name, "--state-folder",
                                     r->state_folder, "--log-level", "warn", NULL});
}

static void open_cluster(rig *r, const char *scene_path, int count)
{
    snprintf(r->name, sizeof r->name, "bench%d", r->clusters++);
    for (r->count = 0; r->count < count;)
        add_daemon(r, scene_path);
    usleep(1500000); /* so that each has heard the others */
}

/* So that every run meets the same gusts. */
static void await_start(const rig *r)
{
    conductor c = conductor_join(&r->daemons[0]);
    for (double tick = 0; tick < START_TICK;) {
        json_t *stats = conductor_listen(&c, 0.02);
        tick = number_in(stats, "tick");
        json_decref(stats);
    }
    sough_close(c.client);
}

static void close_cluster(rig *r)
{
    for (int i = 0; i < r->count; i++)
        daemon_stop(&r->daemons[i]);
}

static double cpu_s(pid_t pid)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return NAN;
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

/* What a daemon says of itself. The caller frees it. */
static json_t *own_node(conductor *c)
{
    uint64_t request = 0;
    sough_request_cluster(c->client, &request);
    json_t *answer = conductor_await(c, request), *own = NULL, *node;
    size_t i;
    json_array_foreach(json_object_get(answer, "nodes"), i, node)
    {
        own = number_in(node, "node") == number_in(answer, "node") ? json_incref(node) : own;
    }
    json_decref(answer);
    return own;
}

typedef struct traffic {
    double time_s, messages, bytes, viewers;
} traffic;

/* The counts move once a second, so this waits until they do. */
static traffic read_traffic(const daemon_run *d)
{
    conductor c = conductor_join(d);
    traffic last = {.bytes = NAN};
    for (double before = NAN; !(last.bytes > before); usleep(10000)) {
        json_t *own = own_node(&c);
        before = last.bytes;
        last = (traffic){clock_now_s(), number_in(own, "nats_messages"), number_in(own, "nats_bytes"),
                         number_in(own, "viewers")};
        json_decref(own);
    }
    sough_close(c.client);
    return last;
}

typedef struct costs {
    double daemon_cores, server_cores;
    double messages_s, bytes_s; /* of one daemon, on average */
    double most_viewers, tolerance_px, kbit_s;
} costs;

static void add_cpu(const rig *r, double sign, costs *out)
{
    for (int i = 0; i < r->count; i++)
        out->daemon_cores += sign * cpu_s(r->daemons[i].child.pid) / MEASURE_S;
    for (int i = 0; i < SERVERS; i++)
        out->server_cores += sign * cpu_s(r->server_pids[i]) / MEASURE_S;
}

static child start_viewers(const rig *r, const char *script, const char *viewers, const char *decoders,
                           const char *seconds)
{
    return child_start((const char *[]){"sough", "load", r->daemons[0].address, "--roam", "--script", script,
                                        "--viewers", viewers, "--decode", decoders, "--seconds", seconds,
                                        "--json", NULL});
}

static json_t *await_viewers(rig *r, child viewers)
{
    bool succeeded;
    json_t *figures = child_json(viewers, &succeeded);
    r->bench->failed |= !succeeded;
    return figures;
}

/* With no script there are no viewers. */
static costs measure(rig *r, const char *script, const char *viewers)
{
    char seconds[16];
    snprintf(seconds, sizeof seconds, "%g", SETTLE_S + MEASURE_S + 1 + 1.1 * MOST_DAEMONS);
    const child load = script ? start_viewers(r, script, viewers, "0", seconds) : (child){0};
    const double settled_s = clock_now_s() + (script ? SETTLE_S : 0);
    usleep((useconds_t)(1e6 * fmax(settled_s - 1.1 * r->count - clock_now_s(), 0)));
    traffic before[MOST_DAEMONS] = {0};
    for (int i = 0; i < r->count; i++)
        before[i] = read_traffic(&r->daemons[i]);
    usleep((useconds_t)(1e6 * fmax(settled_s - clock_now_s(), 0)));
    costs found = {0};
    add_cpu(r, -1, &found);
    usleep((useconds_t)(1e6 * MEASURE_S));
    add_cpu(r, 1, &found);
    for (int i = 0; i < r->count; i++) {
        const traffic after = read_traffic(&r->daemons[i]);
        found.messages_s +=
            (after.messages - before[i].messages) / (after.time_s - before[i].time_s) / r->count;
        found.bytes_s += (after.bytes - before[i].bytes) / (after.time_s - before[i].time_s) / r->count;
        found.most_viewers = fmax(found.most_viewers, before[i].viewers);
    }
    json_t *figures = script ? await_viewers(r, load) : NULL;
    found.tolerance_px = number_in(figures, "tolerance_px_p50");
    found.kbit_s = number_in(figures, "kbit_s_mean");
    json_decref(figures);
    return found;
}

static int compare_cpu(const void *left, const void *right)
{
    const costs *a = left, *b = right;
    return (a->daemon_cores > b->daemon_cores) - (a->daemon_cores < b->daemon_cores);
}

/* The same eight walkers each time, placed by the cluster itself. The splits take turns, since the machine's
 * speed drifts, and each gives its median. */
static void split_viewers(rig *r)
{
    static const int counts[] = {1, 2, 4};
    costs found[COUNT_OF(counts)][ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < COUNT_OF(counts); i++) {
            open_cluster(r, FOREST_PATH, counts[i]);
            await_start(r);
            found[i][round] = measure(r, "apart", "8");
            close_cluster(r);
        }
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        qsort(found[i], ROUNDS, sizeof(costs), compare_cpu);
        const costs *c = &found[i][ROUNDS / 2], *one = &found[0][ROUNDS / 2];
        bench *b = r->bench;
        bench_row(b, 1e3 * c->daemon_cores / WALKERS, "ms/s", "8 apart on %d: the daemons' CPU a viewer",
                  counts[i]);
        bench_row(b, 1e3 * c->server_cores / WALKERS, "ms/s", "8 apart on %d: NATS's CPU a viewer",
                  counts[i]);
        bench_row(b, (c->daemon_cores + c->server_cores) / (one->daemon_cores + one->server_cores), "times",
                  "8 apart on %d: both, against one daemon", counts[i]);
        bench_row(b, c->most_viewers, "viewers", "8 apart on %d: the most on one daemon", counts[i]);
        bench_row(b, c->tolerance_px, "px", "8 apart on %d: median tolerance delivered", counts[i]);
        bench_row(b, c->kbit_s, "kbit/s", "8 apart on %d: bandwidth a viewer", counts[i]);
        bench_row(b, c->messages_s, "a second", "8 apart on %d: a daemon's NATS messages", counts[i]);
        bench_row(b, c->bytes_s, "B/s", "8 apart on %d: a daemon's NATS traffic", counts[i]);
    }
}

static void add_traffic(rig *r, const char *scene_path, const char *name, const char *script,
                        const char *viewers)
{
    open_cluster(r, scene_path, 2);
    const costs c = measure(r, script, viewers);
    close_cluster(r);
    bench_row(r->bench, c.bytes_s, "B/s", "%s on 2: a daemon's NATS traffic", name);
    if (!script)
        bench_row(r->bench, 1e3 * c.daemon_cores / r->count, "ms/s", "%s on 2: a daemon's CPU", name);
}

static void vary_traffic(rig *r)
{
    add_traffic(r, SMALL_FOREST_PATH, "10,000 trees, 8 apart", "apart", "8");
    add_traffic(r, FOREST_PATH, "no viewers", NULL, NULL);
    add_traffic(r, FOREST_PATH, "32 apart", "apart", "32");
    add_traffic(r, FOREST_PATH, "100 in a crowd", "crowd", "100");
    add_traffic(r, FOREST_PATH, "8 apart with colliders", BENCH_FILES "players.yaml", "8");
}

static void time_edits(rig *r)
{
    open_cluster(r, FOREST_PATH, 2);
    conductor c = conductor_join(&r->daemons[0]);
    sough_edit_def edit = sough_default_edit(SOUGH_EDIT_REMOVE);
    uint64_t request = 0;
    double start_s = clock_now_s();
    for (edit.tree = 0; edit.tree < EDITS_IN_TURN + EDITS_AT_ONCE; edit.tree++) {
        if (edit.tree == EDITS_IN_TURN) {
            bench_row(r->bench, 1e3 * (clock_now_s() - start_s) / EDITS_IN_TURN, "ms",
                      "an edit's answer, one at a time");
            start_s = clock_now_s();
        }
        r->bench->failed |= sough_edit(c.client, &edit, &request) != SOUGH_OK;
        if (edit.tree < EDITS_IN_TURN)
            json_decref(conductor_await(&c, request));
    }
    json_decref(conductor_await(&c, request));
    bench_row(r->bench, EDITS_AT_ONCE / (clock_now_s() - start_s), "a second", "edits, sent all at once");
    sough_close(c.client);
    add_daemon(r, FOREST_PATH);
    bench_row(r->bench, r->daemons[1].start_s, "s", "start to listening, before those edits");
    bench_row(r->bench, r->daemons[2].start_s, "s", "start to listening, after them");
    close_cluster(r);
}

/* A daemon that is stopped leaves its sockets open, as one whose machine has failed does. */
static void lose_daemon(rig *r, const char *how, int signal_number)
{
    open_cluster(r, FOREST_PATH, 3);
    const child viewers = start_viewers(r, "apart", "6", "6", "14");
    usleep((useconds_t)(1e6 * SETTLE_S));
    kill(r->daemons[1].child.pid, signal_number);
    json_t *figures = await_viewers(r, viewers);
    kill(r->daemons[1].child.pid, SIGKILL);
    r->bench->failed |= !(number_in(figures, "failovers") > 0);
    bench_row(r->bench, number_in(figures, "failovers"), "viewers", "a daemon is %s: its viewers", how);
    bench_row(r->bench, number_in(figures, "outage_s_max"), "s",
              "a daemon is %s: the longest until drawing again", how);
    json_decref(figures);
    close_cluster(r);
}

void bench_cluster(bench *b)
{
    rig r = {.bench = b};
    if (start_servers(&r)) {
        split_viewers(&r);
        vary_traffic(&r);
        time_edits(&r);
        lose_daemon(&r, "killed", SIGKILL);
        lose_daemon(&r, "silent", SIGSTOP);
        lose_daemon(&r, "ended", SIGTERM);
    } else {
        fputs("bench: the cluster needs python3 and nats-server; see ./dev bench\n", stderr);
        b->failed = true;
    }
    child_stop(r.launcher);
}
