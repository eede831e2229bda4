/* A spinning lidar at eye height in the reference forest, on one thread. */
#include "proto/base/clock.h"
#include "tests/bench/bench.h"
#include "tests/support/query_rig.h"

enum {
    BEAMS = 128,
    COLUMNS = 1024,
    RAYS = BEAMS * COLUMNS,
    SWEEPS = 8,
    BASELINE_RAYS = 64,
};

#define REACH_M 100.0f
#define FIELD_RAD (45 * RAD_PER_DEG)

/* More than the presets lean in the reference wind. */
#define SWAY_SHARE 0.15f

static void aim(const scene *s, int sweep, ray *rays)
{
    const float x_m = 103 + 0.5f * (float)sweep, z_m = -58;
    const vec3 eye_m = {x_m, scene_ground_m(s, x_m, z_m) + 1.7f, z_m};
    for (int column = 0; column < COLUMNS; column++)
        for (int beam = 0; beam < BEAMS; beam++) {
            const float around = (float)(2 * PI * column / COLUMNS);
            const float up = (float)(FIELD_RAD * ((beam + 0.5) / BEAMS - 0.5));
            *rays++ = (ray){eye_m, {cosf(up) * cosf(around), sinf(up), cosf(up) * sinf(around)}, REACH_M};
        }
}

/* Every segment and leaf of each tree whose sphere a ray meets, with the posing not counted. */
static double baseline_rays_a_second(query_rig *rig, const ray *rays)
{
    const scene *s = rig->scene;
    ray chosen[BASELINE_RAYS];
    for (int i = 0; i < BASELINE_RAYS; i++)
        chosen[i] = rays[(size_t)i * (RAYS / BASELINE_RAYS + 37) % RAYS];
    double spent_s = 0;
    for (const placement *tree = s->trees; tree < s->trees + s->tree_count; tree++) {
        if (vec3_distance(tree->position_m, rays[0].origin_m) > REACH_M + 10)
            continue;
        const sphere bounds = s->models[tree->model].model->bounds;
        const vec3 centre_m = transform_point((transform){tree->position_m, tree->rotation},
                                              vec3_scale(bounds.centre_m, tree->scale));
        const drawn_tree drawn = rig_draw(rig, tree);
        const double start_s = clock_thread_s();
        for (ray *r = chosen; r < chosen + BASELINE_RAYS; r++) {
            const float along = segment_nearest(r->origin_m, ray_point(r, r->reach_m), centre_m);
            if (vec3_distance(ray_point(r, along * r->reach_m), centre_m) < bounds.radius_m * tree->scale)
                drawn_cast(&drawn, r, &(query_hit){0});
        }
        spent_s += clock_thread_s() - start_s;
        free(drawn.parts.items);
    }
    return BASELINE_RAYS / spent_s;
}

void bench_rays(bench *b)
{
    scene *s = bench_load(b, FOREST_PATH);
    query_rig rig = {.scene = s, .wind_m_s = {s->wind.speed_m_s, 0, 0}};
    const query_view view = rig_view(&rig, SWAY_SHARE);
    forest_query *q = forest_query_new(s, 2048, SIZE_MAX);
    ray *rays = NEW(ray, RAYS);
    query_hit *hits = NEW(query_hit, RAYS);
    double moving_s = 0, kept_s = 0, first_s = 0;
    for (int sweep = 0; sweep <= SWEEPS; sweep++, rig.tick += 3) {
        aim(s, sweep, rays);
        const double start_s = clock_thread_s();
        rig_cast(q, &view, rays, RAYS, hits, INFINITY);
        const double posed_s = clock_thread_s();
        rig_cast(q, &view, rays, RAYS, hits, INFINITY);
        *(sweep ? &moving_s : &first_s) += posed_s - start_s;
        kept_s += clock_thread_s() - posed_s;
    }
    size_t on_trees = 0;
    for (size_t i = 0; i < RAYS; i++)
        on_trees += hits[i].what == HIT_WOOD || hits[i].what == HIT_LEAF;
    bench_row(b, RAYS * SWEEPS / moving_s, "rays/s",
              "128 x 1024 to 100 m, every tree posed anew for each sweep");
    bench_row(b, RAYS * (SWEEPS + 1) / kept_s, "rays/s", "the same, with the poses kept");
    bench_row(b, 1e3 * first_s, "ms", "the first sweep, which builds the indexes");
    bench_row(b, (double)rig.poses / (SWEEPS + 1), "trees", "posed for a sweep");
    bench_row(b, 100.0 * (double)on_trees / RAYS, "%", "of rays end on wood or a leaf");
    bench_row(b, baseline_rays_a_second(&rig, rays), "rays/s",
              "baseline: all parts of each tree whose sphere is met");
    free(rays);
    free(hits);
    forest_query_free(q);
    scene_free(s);
}
