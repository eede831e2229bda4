/* A baked scene, as the contents of its parts, each after its length. One that opens is simulated and sent.
 */
#include "lod/tick/bake.h"
#include "sim/export/glb.h"
#include "tests/fuzz/target.h"

enum {
    MOST_TREES = 2000,
    TICKS = 3,
};

static void drop(void *context, uint64_t viewer_id, buffer messages)
{
    (void)context, (void)viewer_id;
    buffer_free(&messages);
}

static void watch(const scene *s)
{
    ticker_def def = ticker_default_def(s);
    def.stepped = true;
    ticker *t = ticker_new(&def);
    viewer *v = ticker_join(t, 1, &(hello_request){.encoding = ENCODING_COMPACT, .kinds = UINT32_MAX});
    camera c = camera_default();
    c.eye_m = vec3_add(s->trees[0].position_m, (vec3){0, 2, 8});
    c.view_distance_m = 30;
    viewer_set_camera(v, &c);
    for (int tick = 0; tick < TICKS; tick++)
        ticker_advance(t, 0, drop, NULL);
    ticker_free(t);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    error err = {0};
    bytes rest = {data, size}, content;
    scene_free(baked_scene_open(rest, &(parallel){0}, &(error){0}));
    LIST(baked_part) parts = {0};
    while (framing_take(&rest, size, &content) == FRAMING_WHOLE)
        LIST_PUSH(parts, (baked_part){.content = content});
    scene *s = baked_scene_read(&(baked_source){parts.items, parts.count, BAKED_WHOLE, MOST_TREES},
                                &(parallel){0}, &err);
    memory_free(parts.items);
    if (!fuzz_outcome(s, &err) || !s)
        return 0;
    watch(s);
    for (const scene_model *m = s->models; m < s->models + s->model_count; m++) {
        buffer glb = {0};
        if (m->surface)
            fuzz_outcome(mesh_write_glb(m, &(mesh_options){.detail = MESH_DETAILS - 1}, &glb, &err), &err);
        buffer_free(&glb);
    }
    scene_free(s);
    return 0;
}
