#include "lod/view/missing.h"

#include "lod/view/picture.h"
#include "sim/cost/work.h"

/* Further off, one tree stands for several. The count is a prime, so that it does not fall in with rows. */
#define EVERY_TREE_M 64.0f
enum {
    FAR_SAMPLE_STEP = 7
};

/* A map takes the trees beyond its range to fill all that it has left clear, and they fill about this share.
 */
#define BEYOND_MAP_SHARE 0.3f

typedef struct picture_tally {
    const relevancy_context *context;
    tile_visibility shown_tile;
    float all_sr, missing_sr, work;
} picture_tally;

static float shown_sr(picture_tally *t, uint32_t tree, const placement *place)
{
    const relevancy_context *c = t->context;
    const frustum *picture = &c->interest->predicted.picture;
    const sphere bounds = sphere_placed(place, c->assets->scene->models[place->model].model->bounds);
    if (!frustum_touches(picture, bounds))
        return 0;
    if (c->visibility->map_count) {
        const bool is_beyond =
            vec3_distance(place->position_m, picture->eye_m) > c->visibility->maps[0]->range_m;
        const tree_visibility all_round = visibility_of_tree(c->visibility, tree, &t->shown_tile);
        return (is_beyond ? BEYOND_MAP_SHARE : 1.0f) *
               picture_visibility(c, picture, all_round, place, bounds).sr_here;
    }
    const float size =
        bounds.radius_m / maxf(vec3_distance(bounds.centre_m, picture->eye_m), bounds.radius_m);
    return size * size;
}

static void count_tree(picture_tally *t, uint32_t tree, bool has_tile, float stands_for)
{
    const asset_streamer *had = t->context->assets;
    const placement *place = changes_placement(had->changes, tree);
    t->work += RELEVANCY_PASS_WORK;
    if (asset_streamer_withholds(had, place->model))
        return;
    const float sr = stands_for * shown_sr(t, tree, place);
    const tree_change *change = sr > 0 ? changes_of(had->changes, tree) : NULL;
    if (change && change->removed)
        return;
    t->all_sr += sr;
    t->missing_sr += has_tile && had->has_model[place->model] ? 0.0f : sr;
}

static bool may_show(picture_tally *t, tile_key key)
{
    const asset_streamer *had = t->context->assets;
    t->work += TILE_WORK;
    return cone_touches(&t->context->interest->predicted.cone, asset_streamer_tile_bounds(had, key)) &&
           (changes_in(had->changes, key) || visibility_of_tile(t->context->visibility, key).most_share > 0);
}

static void count_tile(picture_tally *t, tile_key key, bool has_tile)
{
    const asset_streamer *had = t->context->assets;
    if (!may_show(t, key))
        return;
    const tree_span span = scene_tile(had->scene, key.x, key.z);
    const bool is_near = tile_distance_m(key, t->context->interest->predicted.camera.eye_m) < EVERY_TREE_M;
    const uint32_t step = is_near || span.count < FAR_SAMPLE_STEP * FAR_SAMPLE_STEP ? 1 : FAR_SAMPLE_STEP;
    for (uint32_t i = 0; i < span.count; i += step)
        count_tree(t, span.first + i, has_tile, (float)step);
    const tile_changes *changed = changes_in(had->changes, key);
    for (size_t i = 0; changed && i < changed->planted_trees.count; i++)
        count_tree(t, changed->planted_trees.items[i], has_tile, 1);
}

float missing_picture_share(const relevancy_context *c, float *work)
{
    const asset_streamer *had = c->assets;
    if (!c->interest->has_camera)
        return 0;
    picture_tally t = {c, .shown_tile.key = {INT32_MAX, INT32_MAX}};
    LIST_EACH(const owed_tile, owed, had->owed)
        if (!asset_streamer_has_tile(had, owed->key))
            count_tile(&t, owed->key, false);
    if (had->foreground.message == &had->tile_message)
        count_tile(&t, had->sending_tile, false);
    if (t.missing_sr > 0 || asset_streamer_lacks_model(had, INFINITY))
        LIST_EACH(const tile_key, key, had->tiles)
            count_tile(&t, *key, true);
    *work += t.work;
    return t.missing_sr > 0 ? minf(t.missing_sr / t.all_sr, 1) : 0.0f;
}
