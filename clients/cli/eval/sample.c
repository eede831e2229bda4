#include "clients/cli/eval/sample.h"

#include "lod/camera/interest.h"
#include "proto/base/random.h"

/* Narrower than the bands, so that each band's near edge, where errors are largest, is well sampled. */
static const float ring_ends_m[] = {10, 20, 32, 50, 85, 150, 270, INFINITY};

static void expose_tile(const scene *s, tree_span span, const frustum *f, exposure *exposures)
{
    for (uint32_t tree = span.first; tree < span.first + span.count; tree++) {
        const sphere bounds = sphere_placed(&s->trees[tree], s->models[s->trees[tree].model].model->bounds);
        if (!frustum_touches(f, bounds))
            continue;
        exposure *e = &exposures[tree];
        const float distance_m = vec3_distance(bounds.centre_m, f->eye_m);
        e->nearest_m = e->ticks++ ? minf(e->nearest_m, distance_m) : distance_m;
    }
}

exposure *sample_expose(const scene *s, const camera_path *path, uint32_t ticks, float rate_hz)
{
    exposure *exposures = NEW(exposure, s->tree_count);
    for (uint32_t tick = 0; tick < ticks; tick++) {
        const camera c = path_camera(path, (float)tick / rate_hz);
        const frustum f = frustum_of(&c);
        const vec3 corner_m = {f.depth_m + SCENE_TILE_M, 0, f.depth_m + SCENE_TILE_M};
        const tile_key low = tile_at(vec3_sub(c.eye_m, corner_m)),
                       high = tile_at(vec3_add(c.eye_m, corner_m));
        for (int32_t z = low.z; z <= high.z; z++)
            for (int32_t x = low.x; x <= high.x; x++)
                expose_tile(s, scene_tile(s, x, z), &f, exposures);
    }
    return exposures;
}

static size_t ring_at(float distance_m)
{
    size_t ring = 0;
    while (distance_m >= ring_ends_m[ring])
        ring++;
    return ring;
}

typedef struct ring {
    float trees, pixels;
    float due; /* the next tree is taken when this reaches 1 */
} ring;

tree_sample sample_trees(const scene *s, const exposure *exposures, const float *pixels, uint32_t per_ring)
{
    ring rings[COUNT_OF(ring_ends_m)] = {0};
    random_stream random = random_seeded(s->seed, 0);
    for (size_t i = 0; i < COUNT_OF(rings); i++)
        rings[i].due = random_between(&random, 0, 1);
    for (uint32_t tree = 0; tree < s->tree_count; tree++) {
        ring *own = &rings[ring_at(exposures[tree].nearest_m)];
        own->trees += (float)(exposures[tree].ticks > 0);
        own->pixels += pixels ? pixels[tree] : 0.0f;
    }
    tree_sample sample = {0};
    for (uint32_t tree = 0; tree < s->tree_count; tree++) {
        const exposure e = exposures[tree];
        if (!e.ticks)
            continue;
        const tree_model *model = s->models[s->trees[tree].model].model;
        ring *own = &rings[ring_at(e.nearest_m)];
        sample.joint_ticks += (double)e.ticks * model->skeleton.joint_count;
        /* Systematic sampling: each tree is taken with exactly this chance, and the sample is evenly spread.
         */
        const float chance =
            minf((float)per_ring *
                     (pixels ? 0.5f / own->trees + pixels[tree] / (own->pixels + 1e-20f) : 1 / own->trees),
                 1);
        own->due += chance;
        if (own->due < 1)
            continue;
        own->due -= 1;
        LIST_PUSH(sample.trees,
                  (sampled_tree){tree, 1 / chance, sphere_placed(&s->trees[tree], model->bounds),
                                 band_at(e.nearest_m) == 0});
    }
    return sample;
}
