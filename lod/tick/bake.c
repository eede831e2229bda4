#include "lod/tick/bake.h"

#include "lod/error/measurements.h"

void ticker_bake_parts(const ticker *t, baked_extent extent, buffer *out)
{
    const scene *s = t->def.scene;
    buffer *measurements = NEW(buffer, s->model_count);
    for (uint32_t i = 0; i < s->model_count; i++)
        measurements_write(&t->forecast.calibrations[i], &measurements[i]);
    baked_scene_write(s, measurements, extent, out);
    for (uint32_t i = 0; i < s->model_count; i++)
        buffer_free(&measurements[i]);
    memory_free(measurements);
}

void ticker_bake_file(const ticker *t, bool only_streamed, buffer *out)
{
    buffer assets = {0}, parts = {0};
    asset_catalog_write_all(&t->catalog, &assets);
    if (!only_streamed)
        ticker_bake_parts(t, BAKED_WHOLE, &parts);
    out->failed |= assets.failed || parts.failed;
    baked_file_write(out, (bytes){assets.data, assets.size}, (bytes){parts.data, parts.size});
    buffer_free(&assets);
    buffer_free(&parts);
}
