#include "lod/stream/asset_catalog.h"

#include <stdatomic.h>

#include "proto/base/random.h"
#include "proto/wire/asset.h"
#include "proto/wire/compress.h"
#include "proto/wire/write_stream.h"
#include "sim/cost/work.h"

#define MODEL_WORK_A_PART 12.0f /* for each joint or leaf */
#define CODED_TILE_WORK (2.5f * FRESH_TILE_WORK)

static void hash_job(void *context, size_t item, int worker)
{
    (void)worker;
    const asset_catalog *c = context;
    const scene_model *from = &c->scene->models[item];
    catalog_model *m = &c->models[item];
    m->exact_hash = wire_model_hash(from->species, &from->model->skeleton);
    /* Named by what it is made from, so that a viewer that has it never causes it to be made. */
    m->coded_hash = random_seeded(m->exact_hash, WIRE_CODING).state | 1;
}

asset_catalog asset_catalog_open(const scene *s, const parallel *workers)
{
    asset_catalog c = {s, .models = NEW(catalog_model, s->model_count)};
    for (int form = FORM_COMPRESSED; form < ASSET_FORMS; form++)
        c.tiles[form] = tile_cache_new();
    parallel_for(workers, s->model_count, hash_job, &c);
    return c;
}

static void free_message(buffer *message)
{
    if (message)
        buffer_free(message);
    memory_free(message);
}

void asset_catalog_close(asset_catalog *c)
{
    for (catalog_model *m = c->models; m < c->models + c->scene->model_count; m++) {
        for (int form = 0; form < ASSET_FORMS; form++)
            free_message(m->messages[form]);
        LIST_EACH(extra_asset, extra, m->extras)
            buffer_free(&extra->message);
        memory_free(m->extras.items);
    }
    for (int form = FORM_COMPRESSED; form < ASSET_FORMS; form++)
        tile_cache_free(c->tiles[form]);
    memory_free(c->models);
}

void asset_catalog_add_extra(asset_catalog *c, uint32_t model, const buffer *content)
{
    extra_asset extra = {.hash = wire_hash((bytes){content->data, content->size})};
    wire_write_asset(&extra.message, model, extra.hash, content);
    LIST_PUSH(c->models[model].extras, extra);
}

static buffer *make_model(const asset_catalog *c, uint32_t model, asset_form form)
{
    const scene_model *from = &c->scene->models[model];
    buffer *message = NEW(buffer, 1), content = {0};
    if (form == FORM_CODED) {
        wire_write_coded_model(&content, from->species, &from->model->skeleton);
        wire_write_asset(message, model, c->models[model].coded_hash, &content);
        buffer_free(&content);
    } else {
        wire_write_exact_model(message, model, from->species, &from->model->skeleton,
                               form == FORM_COMPRESSED);
    }
    return message;
}

const buffer *asset_catalog_model(const asset_catalog *c, uint32_t model, asset_form form, float *work)
{
    buffer *kept = atomic_load(&c->models[model].messages[form]);
    if (kept)
        return kept;
    const skeleton *s = &c->scene->models[model].model->skeleton;
    *work += MODEL_WORK_A_PART * (float)(s->joint_count + s->leaf_count);
    /* Threads that want it at once each make the same bytes, so that none waits. */
    buffer *made = make_model(c, model, form);
    if (atomic_compare_exchange_strong(&c->models[model].messages[form], &kept, made))
        return made;
    free_message(made);
    return kept;
}

static tile_sizes sizes_in(const scene *s, const tile *t)
{
    tile_sizes sizes = {SCENE_TILE_M, INFINITY, 0};
    for (uint32_t i = 0; i < t->tree_count; i++) {
        const sphere bounds = s->models[t->trees[i].model].model->bounds;
        const float reach_m = t->trees[i].scale * (vec3_length(bounds.centre_m) + bounds.radius_m);
        sizes.least_reach_m = minf(sizes.least_reach_m, reach_m);
        sizes.most_reach_m = maxf(sizes.most_reach_m, reach_m);
    }
    return sizes;
}

static void make_tile(const scene *s, tile_key key, asset_form form, buffer *out)
{
    const tree_span span = scene_tile(s, key.x, key.z);
    tile t = {.x = key.x, .z = key.z, .tree_count = span.count, .trees = s->trees + span.first};
    const float step_m = SCENE_TILE_M / (WIRE_GROUND_NODES - 1);
    for (int row = 0; row < WIRE_GROUND_NODES; row++)
        for (int column = 0; column < WIRE_GROUND_NODES; column++)
            t.ground_m[row * WIRE_GROUND_NODES + column] =
                scene_ground_m(s, (float)key.x * SCENE_TILE_M + (float)column * step_m,
                               (float)key.z * SCENE_TILE_M + (float)row * step_m);
    if (form == FORM_CODED)
        wire_write_coded_tile(out, &t, sizes_in(s, &t));
    else
        wire_write_tile(out, &t);
    if (form == FORM_COMPRESSED)
        wire_compress_quickly(out);
}

void asset_catalog_write_tile(const asset_catalog *c, tile_key key, asset_form form, buffer *out, float *work)
{
    out->size = 0;
    if (c->tiles[form] && tile_cache_get(c->tiles[form], key, out))
        return;
    *work += form == FORM_CODED ? CODED_TILE_WORK : FRESH_TILE_WORK;
    make_tile(c->scene, key, form, out);
    if (c->tiles[form])
        tile_cache_put(c->tiles[form], key, out);
}

void asset_catalog_write_all(const asset_catalog *c, buffer *out)
{
    for (uint32_t model = 0; model < c->scene->model_count; model++) {
        const buffer *message = asset_catalog_model(c, model, FORM_CODED, &(float){0});
        out->failed |= message->failed;
        buffer_append(out, message->data, message->size);
        LIST_EACH(const extra_asset, extra, c->models[model].extras)
            buffer_append(out, extra->message.data, extra->message.size);
    }
}
