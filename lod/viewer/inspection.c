#include "lod/viewer/inspection.h"

#include "lod/view/weights.h"

tree_inspection viewer_inspect(const viewer *v, const tree_lod *t)
{
    const relevant_tree *relevant = relevancy_find(&v->relevancy, t->tree);
    const predicted_camera *cam = &v->interest.predicted;
    const tree_visibility shown =
        visibility_of_tree(&v->visibility, t->tree, &(tile_visibility){.key.x = INT32_MAX});
    tree_inspection out = {
        .level_count = (uint32_t)t->level_count,
        .cut = relevant ? relevant->cut : -1,
        .simulated_cut = t->plant ? plant_cut(t->plant) : -1,
        .leaf_rms_m = t->leaf_rms_m,
        .distance_m = tree_tip_distance_m(t->model, t->place, cam->camera.eye_m),
        .shown_share = shown.share,
    };
    for (int level = 0; level < t->level_count; level++)
        out.level_rms_m[level] = t->levels[level].shown_m;
    const relevancy_context context = viewer_context(v);
    const float camera_m =
        cam->focal_px > 0
            ? out.distance_m * relevancy_tolerance_m_per_m(&v->relevancy, &context, cam->focal_px)
            : 0.0f;
    out.threshold_m = (relevant && relevant->replicated
                           ? relevant->replicated->allowed_m
                           : camera_m * weights_slack(&v->relevancy, band_at(out.distance_m), shown, 0)) /
                      policy_margin(&v->forecast->policy);
    return out;
}

static void list_if_shown(const viewer *v, uint32_t tree, tile_visibility *last, shown_tree_list *out)
{
    const float share = visibility_of_tree(&v->visibility, tree, last).share;
    const vec3 to_m =
        vec3_sub(world_tree(v->forecast->world, tree)->position_m, v->visibility.maps[0]->from.eye_m);
    if (share > 0 && hypotf(to_m.x, to_m.z) < v->visibility.maps[0]->range_m)
        LIST_PUSH(*out, (shown_tree){world_tree(v->forecast->world, tree)->id, .share = share});
}

float viewer_list_shown(const viewer *v, shown_tree_list *out)
{
    if (v->visibility.map_count == 0)
        return 0;
    const world *w = v->forecast->world;
    const occlusion_map *here = v->visibility.maps[0];
    tile_visibility last = {.key.x = INT32_MAX};
    LIST_EACH(const tile_key, key, v->assets.tiles) {
        if (!(tile_distance_m(*key, here->from.eye_m) < here->range_m))
            continue;
        const tree_span span = scene_tile(w->scene, key->x, key->z);
        const tile_changes *changed = changes_in(&w->changes, *key);
        for (uint32_t tree = span.first; tree < span.first + span.count; tree++)
            list_if_shown(v, tree, &last, out);
        for (size_t i = 0; changed && i < changed->planted_trees.count; i++)
            list_if_shown(v, changed->planted_trees.items[i], &last, out);
    }
    return here->range_m;
}
