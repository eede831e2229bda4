/* What one viewer costs the daemon and its link: inside a crown, and in several winds. */
#include <string.h>

#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "tests/bench/bench.h"
#include "tests/bench/conductor.h"

#define SETTLE_S 5.0
#define MEASURE_S 8.0

static uint64_t bytes_received(const conductor *c)
{
    sough_info info = {.size = sizeof info};
    sough_get_info(c->client, &info);
    return info.bytes_received;
}

/* At a middle leaf of the first tree of a tile whose leaves flutter. */
static sough_camera camera_in_crown(const bench *b)
{
    scene *s = bench_load(b, FOREST_PATH);
    const placement *tree = &s->trees[scene_tile(s, 1, -1).first];
    while (s->models[tree->model].model->skeleton.air.flutter_rad <= 0)
        tree++;
    const skeleton *shape = &s->models[tree->model].model->skeleton;
    const vec3 leaf_m = vec3_add_scaled(
        tree->position_m, quat_rotate(tree->rotation, shape->leaves[shape->leaf_count / 2].position_m),
        tree->scale);
    const vec3 inward =
        vec3_unit((vec3){tree->position_m.x - leaf_m.x, 0, tree->position_m.z - leaf_m.z}, (vec3){1, 0, 0});
    sough_camera view = sough_default_camera();
    memcpy(view.eye_m, &leaf_m, sizeof view.eye_m);
    memcpy(view.forward, &inward, sizeof view.forward);
    scene_free(s);
    return view;
}

void bench_crown(bench *b)
{
    const sough_camera view = camera_in_crown(b);
    const daemon_run d = daemon_start(FOREST_PATH, NULL);
    conductor c = conductor_join(&d);
    sough_set_camera(c.client, &view);
    json_decref(conductor_listen(&c, SETTLE_S));
    const double start_s = clock_now_s(), start_bytes = (double)bytes_received(&c);
    double least_leaves = INFINITY;
    while (clock_now_s() < start_s + MEASURE_S) {
        json_t *stats = conductor_listen(&c, 0.5);
        least_leaves = fmin(least_leaves, number_in(stats, "leaves_articulated"));
        json_decref(stats);
    }
    bench_row(b, 8e-3 * ((double)bytes_received(&c) - start_bytes) / (clock_now_s() - start_s), "kbit/s",
              "bandwidth inside a crown");
    bench_row(b, least_leaves, "leaves", "the fewest articulated meanwhile");
    sough_close(c.client);
    daemon_stop(&d);
}

void bench_winds(bench *b)
{
    static const float winds_m_s[] = {1, 4, 20};
    static const char *const viewer_counts[] = {"32", "8", "1"};
    for (size_t i = 0; i < COUNT_OF(winds_m_s); i++) {
        const daemon_run d = daemon_start(FOREST_PATH, NULL);
        conductor c = conductor_join(&d);
        sough_edit_def wind = sough_default_edit(SOUGH_EDIT_WIND);
        wind.speed_m_s = winds_m_s[i];
        conductor_edit(&c, wind);
        json_decref(conductor_listen(&c, SETTLE_S));
        sough_close(c.client);
        bool succeeded;
        json_t *figures = child_json(load_start(&d, "apart", viewer_counts[i], "15"), &succeeded);
        b->failed |= !succeeded;
        const double viewers = number_in(figures, "viewers");
        bench_row(b, number_in(figures, "tick_ms_p50"), "ms", "%g apart in %g m/s: median tick", viewers,
                  winds_m_s[i]);
        bench_row(b, number_in(figures, "tolerance_px_p50"), "px",
                  "%g apart in %g m/s: median tolerance delivered", viewers, winds_m_s[i]);
        bench_row(b, number_in(figures, "kbit_s_mean"), "kbit/s", "%g apart in %g m/s: bandwidth", viewers,
                  winds_m_s[i]);
        json_decref(figures);
        daemon_stop(&d);
    }
}
