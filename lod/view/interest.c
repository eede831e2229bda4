#include "lod/view/interest.h"

#include <inttypes.h>

float tile_distance_m(tile_key key, vec3 point_m)
{
    const float x_m = fabsf(point_m.x - ((float)key.x + 0.5f) * SCENE_TILE_M) - 0.5f * SCENE_TILE_M;
    const float z_m = fabsf(point_m.z - ((float)key.z + 0.5f) * SCENE_TILE_M) - 0.5f * SCENE_TILE_M;
    return vec3_length((vec3){maxf(x_m, 0), 0, maxf(z_m, 0)});
}

static void pin_sphere(interest *in, const scene *s, float reach_m, const pin *p)
{
    const vec3 corner_m = {p->radius_m + reach_m, 0, p->radius_m + reach_m};
    const tile_key low = tile_at(vec3_sub(p->centre_m, corner_m)),
                   high = tile_at(vec3_add(p->centre_m, corner_m));
    for (int32_t z = low.z; z <= high.z; z++)
        for (int32_t x = low.x; x <= high.x && in->pinned.count <= in->most_pinned; x++) {
            const tree_span span = scene_tile(s, x, z);
            for (uint32_t tree = span.first; tree < span.first + span.count; tree++) {
                const placement *place = &s->trees[tree];
                const sphere bounds = sphere_placed(place, s->models[place->model].model->bounds);
                if (vec3_distance(bounds.centre_m, p->centre_m) <= bounds.radius_m + p->radius_m)
                    LIST_PUSH(in->pinned, (pinned_tree){tree, p->tolerance_m});
            }
        }
}

static int compare_pinned(const void *left, const void *right)
{
    const pinned_tree *a = left, *b = right;
    if (a->tree != b->tree)
        return a->tree < b->tree ? -1 : 1;
    return (a->tolerance_m > b->tolerance_m) - (a->tolerance_m < b->tolerance_m);
}

static bool gather_pinned(interest *in, const scene *s, float reach_m, const pin *pins, size_t count,
                          error *err)
{
    for (const pin *p = pins; p < pins + count; p++) {
        if (p->radius_m > INTEREST_MAX_PIN_RADIUS_M)
            return error_set(err, "a pinned sphere's radius is %g m; keep it to %g", p->radius_m,
                             INTEREST_MAX_PIN_RADIUS_M);
        if (p->radius_m > 0) {
            pin_sphere(in, s, reach_m, p);
        } else {
            const int64_t tree = scene_find_tree(s, p->tree);
            if (tree < 0)
                return error_set(err, "there is no tree %" PRIu64 " to pin; use an id from a tile", p->tree);
            LIST_PUSH(in->pinned, (pinned_tree){(uint32_t)tree, p->tolerance_m});
        }
        if (in->pinned.count > in->most_pinned)
            return error_set(err, "the pins hold over %u trees; use smaller spheres", in->most_pinned);
    }
    return true;
}

bool interest_pin(interest *in, const scene *s, float reach_m, const pin *pins, size_t count, error *err)
{
    interest next = {.most_pinned = in->most_pinned};
    if (!gather_pinned(&next, s, reach_m, pins, count, err)) {
        free(next.pinned.items);
        return false;
    }
    if (next.pinned.count > 1)
        qsort(next.pinned.items, next.pinned.count, sizeof(pinned_tree), compare_pinned);
    in->pinned.count = 0;
    for (size_t i = 0; i < next.pinned.count; i++)
        if (i == 0 || next.pinned.items[i].tree != next.pinned.items[i - 1].tree)
            LIST_PUSH(in->pinned, next.pinned.items[i]);
    free(next.pinned.items);
    return true;
}
