/* What one viewer inside a crown costs its link. */
#include <string.h>

#include "proto/base/clock.h"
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
