/* The daemon while its forest is being broken, and a start with much stored. */
#include <unistd.h>

#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "tests/bench/bench.h"
#include "tests/bench/conductor.h"

enum {
    FALLING = 20,
    LOOSE_LEAVES = 20000,
    GALE_TREES = 200000,
    STORED_EDITS = 100000,
    EDITS_AT_ONCE = 400,
    TREE_STRIDE = 7919, /* a prime, which visits the map's trees without repeating one */
    FOREST_TREES = 1000000,
};

static void report_load(bench *b, child load, const char *name)
{
    bool succeeded;
    json_t *figures = child_json(load, &succeeded);
    b->failed |= !succeeded;
    bench_row(b, number_in(figures, "frames_per_s_min"), "Hz", "%s: the slowest viewer's frames", name);
    bench_row(b, number_in(figures, "on_time_share"), "of all", "%s: ticks on time", name);
    bench_row(b, number_in(figures, "tolerance_px_p50"), "px", "%s: median tolerance delivered", name);
    json_decref(figures);
}

static sough_edit_def edit_of_next_tree(const conductor *c, sough_edit_kind kind)
{
    sough_edit_def edit = sough_default_edit(kind);
    edit.tree = c->edits * TREE_STRIDE % FOREST_TREES;
    return edit;
}

static void battle(bench *b, const char *script, const char *name)
{
    const daemon_run d = daemon_start(FOREST_PATH, NULL);
    const child load = load_start(&d, script, "32", "25");
    conductor c = conductor_join(&d);
    double falling = 0, leaves = 0, samples = 0;
    for (const double start_s = clock_now_s(); clock_now_s() < start_s + 25;) {
        json_t *stats = conductor_listen(&c, 0.1);
        const double now_falling = number_in(stats, "pieces_falling"),
                     now_loose = number_in(stats, "leaves_loose");
        json_decref(stats);
        for (int i = (int)now_falling; i < FALLING; i++)
            conductor_edit(&c, edit_of_next_tree(&c, SOUGH_EDIT_FELL));
        for (int i = 0; i < 4 && now_loose < LOOSE_LEAVES; i++) {
            sough_edit_def shed = edit_of_next_tree(&c, SOUGH_EDIT_SHED);
            shed.share = 1;
            conductor_edit(&c, shed);
        }
        if (clock_now_s() > start_s + 5) {
            falling += now_falling;
            leaves += now_loose;
            samples++;
        }
    }
    bench_row(b, falling / samples, "trees", "%s: falling, on average", name);
    bench_row(b, leaves / samples, "leaves", "%s: loose, on average", name);
    report_load(b, load, name);
    sough_close(c.client);
    daemon_stop(&d);
}

static void gale(bench *b, const char *state_path)
{
    const daemon_run d = daemon_start(BENCH_FILES "gale.yaml", state_path);
    const child load = load_start(&d, "apart", "4", "60");
    conductor c = conductor_join(&d);
    c.broken = NEW(uint8_t, GALE_TREES);
    c.tree_count = GALE_TREES;
    uint64_t request;
    sough_follow_happenings(c.client, 0, &request);
    json_decref(conductor_listen(&c, 60));
    bench_row(b, 100.0 * (double)c.broken_count / GALE_TREES, "%",
              "a minute's gale: trees broken, of 200,000");
    report_load(b, load, "a minute's gale");
    free(c.broken);
    sough_close(c.client);
    daemon_stop(&d);
}

static void send_mixed_edit(conductor *c)
{
    static const sough_edit_kind kinds[] = {SOUGH_EDIT_FELL, SOUGH_EDIT_SEVER, SOUGH_EDIT_SHED,
                                            SOUGH_EDIT_REMOVE};
    sough_edit_def edit = edit_of_next_tree(c, kinds[c->edits % COUNT_OF(kinds)]);
    if (edit.kind == SOUGH_EDIT_SEVER)
        edit.joint = 40;
    if (edit.kind == SOUGH_EDIT_SHED)
        edit.share = 0.5f;
    conductor_edit(c, edit);
}

static void restart(bench *b, const char *state_path)
{
    daemon_run d = daemon_start(FOREST_PATH, state_path);
    bench_row(b, d.start_s, "s", "start to listening with nothing stored");
    conductor c = conductor_join(&d);
    while (c.edits < STORED_EDITS) {
        for (int i = 0; i < EDITS_AT_ONCE; i++)
            send_mixed_edit(&c);
        json_decref(conductor_listen(&c, 0.02));
    }
    json_decref(conductor_listen(&c, 1));
    sough_close(c.client);
    daemon_stop(&d);

    d = daemon_start(FOREST_PATH, state_path);
    c = conductor_join(&d);
    json_t *stats = conductor_listen(&c, 0);
    b->failed |= !(number_in(stats, "edits") >= STORED_EDITS);
    bench_row(b, d.start_s, "s", "the same with %.0f edits and %.0f pieces", number_in(stats, "edits"),
              number_in(stats, "pieces"));
    json_decref(stats);
    sough_close(c.client);
    daemon_stop(&d);
}

void bench_damage(bench *b)
{
    char folder[] = "/tmp/sough-bench-XXXXXX", state_path[sizeof folder + 16];
    if (!mkdtemp(folder)) {
        perror(folder);
        exit(1);
    }
    snprintf(state_path, sizeof state_path, "%s/state.db", folder);
    battle(b, BENCH_FILES "players.yaml", "32 with spheres 0.8 m across");
    battle(b, BENCH_FILES "vehicles.yaml", "32 with spheres 2 m across");
    gale(b, state_path);
    unlink(state_path);
    restart(b, state_path);
    unlink(state_path);
    rmdir(folder);
}
