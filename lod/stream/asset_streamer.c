#include "lod/stream/asset_streamer.h"

#include <string.h>

#include "lod/stream/tick_events.h"
#include "proto/wire/framing.h"
#include "proto/wire/write_stream.h"
#include "sim/cost/work.h"

/* Tiles are sent this far beyond the view, so the eye can move as far before they are planned again. They are
 * dropped further out still, so that pacing to and fro sends nothing. */
#define SLACK_M 24.0f
#define DROP_SLACK_M 128.0f

/* Among tiles, one that is hidden or out of the picture waits as if it were this many times further away. The
 * nearest still go early, since a step or a turn would show them. */
#define UNSEEN_TILE_DELAY 4.0f

enum {
    LEAST_PART_BYTES = 128
};

asset_streamer asset_streamer_open(const changes *c, const model_forms *model_messages,
                                   tile_cache *compressed_tiles, const hello_request *asked)
{
    const uint32_t models = c->scene->model_count;
    asset_streamer s = {c->scene,
                        c,
                        model_messages,
                        .unknown_kinds = ~(asked->kinds | 1u << MODEL_TREE),
                        .has_model = NEW(bool, models),
                        .has_cached = NEW(bool, models),
                        .compressed_tiles = asked->compressed ? compressed_tiles : NULL};
    for (size_t at = 0; at < asked->cached.size; at += sizeof(uint64_t))
        for (uint32_t i = 0; i < models; i++)
            s.has_cached[i] |=
                memcmp(asked->cached.data + at, &model_messages[i].hash, sizeof(uint64_t)) == 0;
    return s;
}

void asset_streamer_close(asset_streamer *s)
{
    FREE_ALL(s->has_model, s->has_cached, s->tiles.items, s->owed.items, s->owed_models.items);
    buffer_free(&s->tile_message);
}

static bool is_before(tile_key a, tile_key b)
{
    return a.z != b.z ? a.z < b.z : a.x < b.x;
}

size_t asset_streamer_tile_place(const asset_streamer *s, tile_key key)
{
    size_t low = 0;
    for (size_t high = s->tiles.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (is_before(s->tiles.items[middle], key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool asset_streamer_has_tile(const asset_streamer *s, tile_key key)
{
    const size_t place = asset_streamer_tile_place(s, key);
    return place < s->tiles.count && !is_before(key, s->tiles.items[place]);
}

static int compare_owed(const void *left, const void *right)
{
    const owed_tile *a = left, *b = right;
    if (a->rank_m != b->rank_m)
        return a->rank_m > b->rank_m ? -1 : 1;
    return is_before(a->key, b->key) - is_before(b->key, a->key);
}

static void drop_far_tiles(asset_streamer *s, const interest *in, buffer *out)
{
    bool *pinned = NEW(bool, s->tiles.count);
    for (size_t i = 0; i < in->pinned.count; i++) {
        const tile_key key = tile_at(changes_placement(s->changes, in->pinned.items[i].tree)->position_m);
        if (asset_streamer_has_tile(s, key))
            pinned[asset_streamer_tile_place(s, key)] = true;
        else
            LIST_PUSH(s->owed, (owed_tile){key, 0});
    }
    size_t kept = 0;
    for (size_t i = 0; i < s->tiles.count; i++) {
        const tile_key key = s->tiles.items[i];
        if (pinned[i] ||
            (in->has_camera && tile_distance_m(key, s->planned_eye_m) < s->planned_distance_m + DROP_SLACK_M))
            s->tiles.items[kept++] = key;
        else
            wire_write_drop_tile(out, key.x, key.z);
    }
    s->tiles.count = kept;
    free(pinned);
}

void asset_streamer_start_again(asset_streamer *s, buffer *out)
{
    for (size_t i = 0; i < s->tiles.count; i++)
        wire_write_drop_tile(out, s->tiles.items[i].x, s->tiles.items[i].z);
    s->tiles.count = 0;
    s->planned_revision = 0;
}

static void plan(asset_streamer *s, const interest *in, buffer *out)
{
    s->planned_revision = in->area_revision;
    s->planned_eye_m = in->predicted.camera.eye_m;
    s->planned_distance_m = in->predicted.camera.view_distance_m;
    s->owed.count = 0;
    drop_far_tiles(s, in, out);

    const float reach_m = s->planned_distance_m + SLACK_M;
    const vec3 corner_m = {reach_m, 0, reach_m};
    const tile_key low = tile_at(vec3_sub(s->planned_eye_m, corner_m)),
                   high = tile_at(vec3_add(s->planned_eye_m, corner_m));
    for (tile_key key = low; in->has_camera && key.z <= high.z; key.z++)
        for (key.x = low.x; key.x <= high.x; key.x++) {
            const float distance_m = tile_distance_m(key, s->planned_eye_m);
            if (distance_m < reach_m && !asset_streamer_has_tile(s, key))
                LIST_PUSH(s->owed, (owed_tile){key, distance_m});
        }
    s->work += 6 * TILE_WORK * (float)(s->tiles.count + s->owed.count + in->pinned.count);
}

static void rank_tiles(asset_streamer *s, const interest *in, const visibility *vis)
{
    const predicted_camera *cam = &in->predicted;
    LIST_EACH(owed_tile, owed, s->owed) {
        if (owed->rank_m == 0)
            continue;
        const float x_m = ((float)owed->key.x + 0.5f) * SCENE_TILE_M,
                    z_m = ((float)owed->key.z + 0.5f) * SCENE_TILE_M;
        const sphere bounds = {{x_m, scene_ground_m(s->scene, x_m, z_m), z_m},
                               0.71f * SCENE_TILE_M + s->changes->reach_m};
        const bool shows =
            cone_touches(&cam->cone, bounds) && visibility_of_tile(vis, owed->key).most_share > 0.01f;
        owed->rank_m =
            maxf(tile_distance_m(owed->key, cam->camera.eye_m), 1) * (shows ? 1.0f : UNSEEN_TILE_DELAY);
    }
    LIST_SORT(s->owed, compare_owed);
    s->work += 8 * TILE_WORK * (float)s->owed.count;
}

static void write_tile(const scene *s, tile_key key, buffer *out)
{
    const tree_span span = scene_tile(s, key.x, key.z);
    tile t = {.x = key.x, .z = key.z, .tree_count = span.count, .trees = s->trees + span.first};
    const float step_m = SCENE_TILE_M / (WIRE_GROUND_NODES - 1);
    for (int row = 0; row < WIRE_GROUND_NODES; row++)
        for (int column = 0; column < WIRE_GROUND_NODES; column++)
            t.ground_m[row * WIRE_GROUND_NODES + column] =
                scene_ground_m(s, (float)key.x * SCENE_TILE_M + (float)column * step_m,
                               (float)key.z * SCENE_TILE_M + (float)row * step_m);
    wire_write_tile(out, &t);
}

/* Owes the models that a tile's trees need, that of the tree nearest the eye last, which is sent first. */
static void owe_models(asset_streamer *s, tile_key key)
{
    const tree_span span = scene_tile(s->scene, key.x, key.z);
    float nearest_m = INFINITY;
    for (const placement *tree = s->scene->trees + span.first, *end = tree + span.count; tree < end; tree++) {
        if (s->has_model[tree->model])
            continue;
        LIST_PUSH(s->owed_models, tree->model);
        const float distance_m = vec3_distance(tree->position_m, s->planned_eye_m);
        uint32_t *last = &s->owed_models.items[s->owed_models.count - 1];
        if (distance_m >= nearest_m) {
            last[0] = last[-1];
            last[-1] = tree->model;
        }
        nearest_m = minf(nearest_m, distance_m);
    }
}

static void prepare_tile(asset_streamer *s, asset_budget *budget)
{
    s->tile_message.size = 0;
    if (s->compressed_tiles && tile_cache_get(s->compressed_tiles, s->sending_tile, &s->tile_message))
        return;
    budget->fresh_tiles--;
    s->work += FRESH_TILE_WORK;
    write_tile(s->scene, s->sending_tile, &s->tile_message);
    if (!s->compressed_tiles)
        return;
    wire_compress_quickly(&s->tile_message);
    tile_cache_put(s->compressed_tiles, s->sending_tile, &s->tile_message);
}

/* The one that most of the picture waits for, or else the last to be owed. */
static uint32_t take_owed_model(asset_streamer *s, const float *model_pixels)
{
    uint32_t *last = &s->owed_models.items[--s->owed_models.count], *best = last;
    for (uint32_t *next = s->owed_models.items; next < last && !s->has_model[*last]; next++)
        best = model_pixels[*next] > model_pixels[*best] && !s->has_model[*next] ? next : best;
    const uint32_t model = *best;
    *best = *last;
    return model;
}

static bool begin_next(asset_streamer *s, const float *model_pixels, asset_budget *budget)
{
    s->sent_bytes = WIRE_PREFIX_BYTES;
    while (s->owed_models.count) {
        const uint32_t model = take_owed_model(s, model_pixels);
        if (!s->has_model[model]) {
            const model_forms *forms = &s->model_messages[model];
            s->sending = asset_streamer_withholds(s, model) ? &forms->withheld
                         : s->has_cached[model]             ? &forms->cached
                         : s->compressed_tiles              ? &forms->compressed
                                                            : &forms->plain;
            s->sending_model = model;
            return true;
        }
    }
    while (s->owed.count && budget->fresh_tiles > 0) {
        s->sending_tile = s->owed.items[--s->owed.count].key;
        if (asset_streamer_has_tile(s, s->sending_tile))
            continue;
        prepare_tile(s, budget);
        s->sending = &s->tile_message;
        return true;
    }
    return false;
}

static void finish(asset_streamer *s, buffer *out)
{
    if (s->sending == &s->tile_message) {
        const size_t place = asset_streamer_tile_place(s, s->sending_tile);
        tile_key *tiles = LIST_RESERVE(s->tiles, s->tiles.count + 1);
        memmove(tiles + place + 1, tiles + place, (s->tiles.count++ - place) * sizeof *tiles);
        tiles[place] = s->sending_tile;
        const tile_changes *changed = changes_in(s->changes, s->sending_tile);
        for (size_t i = 0; changed && i < changed->trees.count; i++)
            tick_events_write_tree(s->changes, changed->trees.items[i], out);
        for (size_t i = 0; changed && i < changed->planted.count; i++)
            asset_streamer_owe_model(s, changed->planted.items[i].model);
        owe_models(s, s->sending_tile);
    } else {
        s->has_model[s->sending_model] = true;
    }
    s->sending = NULL;
}

float asset_streamer_send(asset_streamer *s, const interest *in, asset_priorities first, asset_budget budget,
                          buffer *out)
{
    const camera *c = &in->predicted.camera;
    const size_t tiles_before = s->tiles.count;
    if (s->planned_revision != in->area_revision || c->view_distance_m != s->planned_distance_m ||
        vec3_distance(c->eye_m, s->planned_eye_m) > SLACK_M) {
        plan(s, in, out);
        first.has_changed = true;
    }
    if (first.has_changed)
        rank_tiles(s, in, first.visibility);

    float nearest_m = s->tiles.count < tiles_before ? 0 : INFINITY;
    budget.bytes = budget.bytes > LEAST_PART_BYTES ? budget.bytes : LEAST_PART_BYTES;
    while (budget.bytes >= LEAST_PART_BYTES && (s->sending || begin_next(s, first.model_pixels, &budget))) {
        const size_t left = s->sending->size - s->sent_bytes,
                     size = left < budget.bytes ? left : budget.bytes;
        if (size == left && s->sent_bytes == WIRE_PREFIX_BYTES)
            buffer_append(out, s->sending->data, s->sending->size);
        else
            wire_write_part(out, s->sending->data + s->sent_bytes, size, size == left);
        s->sent_bytes += size;
        budget.bytes -= size;
        if (size < left)
            break;
        const bool may_be_near = s->sending != &s->tile_message || in->pinned.count > 0;
        nearest_m = may_be_near ? 0 : minf(nearest_m, tile_distance_m(s->sending_tile, c->eye_m));
        const size_t before = out->size;
        finish(s, out);
        /* What has changed in a tile goes with it, and counts too. */
        budget.bytes -= out->size - before < budget.bytes ? out->size - before : budget.bytes;
    }
    return nearest_m;
}
