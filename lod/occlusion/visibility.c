#include "lod/occlusion/visibility.h"

#include "lod/error/tuning.h"

bool visibility_find(visibility *vis, occlusion_cache *cache, const interest *in, uint32_t unknown_kinds,
                     visibility_effort effort)
{
    const predicted_camera *cam = &in->predicted;
    const world *w = cache->world;
    *vis = (visibility){.cache = cache};
    if (!in->has_camera || !cam->camera.occlusion)
        return true;
    const double now_s = weather_time_s(&w->weather);
    viewpoint exact = {.leaf_opacity = in->options.leaves == LEAVES_OFF ? 0.0f : cam->camera.leaf_opacity,
                       maxf(world_autumn_share(w, now_s), world_autumn_share(w, now_s + FORECAST_AHEAD_S)),
                       unknown_kinds & MODEL_EVERY_KIND};
    for (int i = 0; i < VISIBILITY_MAPS; i++) {
        exact.eye_m = vec3_add_scaled(cam->camera.eye_m, cam->velocity_m_s,
                                      FORECAST_AHEAD_S * (float)i / (VISIBILITY_MAPS - 1));
        bool is_built;
        const occlusion_map *map =
            occlusion_cache_want(cache, occlusion_snap(w->scene, exact, vec3_length(cam->velocity_m_s)),
                                 effort >= (i ? VISIBILITY_AHEAD_TOO : VISIBILITY_HERE), &is_built);
        if (!map && i == 0)
            return false;
        if (!map || (i > 0 && map == vis->maps[vis->map_count - 1]))
            continue;
        vis->is_builder[vis->map_count] = is_built;
        vis->maps[vis->map_count++] = map;
    }
    return true;
}

float visibility_work(const visibility *vis)
{
    float work = 0;
    for (int i = 0; i < vis->map_count; i++)
        work += vis->is_builder[i] ? vis->maps[i]->work : 0.0f;
    return work;
}

tile_visibility visibility_of_tile(const visibility *vis, tile_key key)
{
    tile_visibility out = {key, .least = vis->map_count ? 0 : UINT8_MAX, vis->map_count ? 0 : UINT8_MAX};
    for (int i = 0; i < vis->map_count; i++) {
        share_code most;
        const share_code *codes =
            occlusion_map_tile(vis->maps[i], vis->cache->world, &vis->cache->occluders, key, &most);
        out.most = most > out.most ? most : out.most;
        if (codes)
            out.codes[out.count++] = codes;
        else
            out.least = most > out.least ? most : out.least;
    }
    out.first_tree = out.count ? scene_tile(vis->cache->world->scene, key.x, key.z).first : 0;
    return out;
}

share_code visibility_of_tree(const visibility *vis, uint32_t tree, tile_visibility *last)
{
    if (vis->map_count == 0)
        return UINT8_MAX;
    const world *w = vis->cache->world;
    if (changes_is_planted(&w->changes, tree)) {
        share_code most = 0;
        for (int i = 0; i < vis->map_count; i++) {
            const share_code code = occlusion_map_planted(vis->maps[i], w, tree);
            most = code > most ? code : most;
        }
        return most;
    }
    const tile_key key = tile_at(world_tree(w, tree)->position_m);
    if (key.x != last->key.x || key.z != last->key.z)
        *last = visibility_of_tile(vis, key);
    return tile_visibility_code(last, tree);
}
