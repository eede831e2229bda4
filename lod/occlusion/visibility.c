#include "lod/occlusion/visibility.h"

#include "lod/error/tuning.h"

/* The row of the picture's top, for a `side` of 1, or of its bottom for -1. */
static float edge_row(const predicted_camera *cam, float side)
{
    const float pitch_rad = asinf(clampf(side * cam->camera.forward.y, -1, 1));
    /* The corners reach further than the middle of an edge if the camera is rolled, or looks steeply away
     * from it. */
    const float half_rad = 0.5f * cam->camera.fov_deg * (float)RAD_PER_DEG;
    const bool is_level =
        fabsf(vec3_cross(cam->camera.forward, cam->camera.up).y) < 0.1f && pitch_rad > -half_rad;
    const float edge_rad =
        minf(pitch_rad + (is_level ? half_rad : cam->cone.half_angle_rad), 0.5f * (float)PI);
    return panorama_row(side * sinf(edge_rad), cosf(edge_rad));
}

/* The map's errors average out over a wide picture. A narrow one may look through a single gap. */
static float trusted_leaf_opacity(const predicted_camera *cam)
{
    return cam->camera.leaf_opacity / powf(cam->narrowness, TUNING.narrow_thinning_power);
}

static float cell_for_m(float speed_m_s)
{
    float cell_m = TUNING.viewpoint_cell_m;
    while (cell_m < TUNING.viewpoint_cell_s * speed_m_s && cell_m < TUNING.largest_viewpoint_cell_m)
        cell_m *= 2;
    return cell_m;
}

bool visibility_find(visibility *vis, occlusion_cache *cache, const interest *in, uint32_t unknown_kinds,
                     visibility_effort effort)
{
    const predicted_camera *cam = &in->predicted;
    const world *w = cache->world;
    *vis = (visibility){.cache = cache};
    if (!in->has_camera || !cam->camera.occlusion)
        return true;
    const double now_s = weather_time_s(&w->weather);
    viewpoint exact = {.low_row = edge_row(cam, -1),
                       edge_row(cam, 1),
                       in->options.leaves == LEAVES_OFF ? 0.0f : trusted_leaf_opacity(cam),
                       maxf(world_autumn_share(w, now_s), world_autumn_share(w, now_s + FORECAST_AHEAD_S)),
                       unknown_kinds & MODEL_EVERY_KIND};
    /* A moving eye sees through one gap after another, which the blur of a wide cell stands for. A still one
     * keeps to its own gaps, so it has a narrow cell too. */
    const float speed_m_s = vec3_length(cam->velocity_m_s);
    for (int i = 0; i < VISIBILITY_MAPS; i++) {
        exact.eye_m = vec3_add_scaled(cam->camera.eye_m, cam->velocity_m_s,
                                      FORECAST_AHEAD_S * (float)i / (VISIBILITY_MAPS - 1));
        const float cell_m =
            i == 1 && speed_m_s < TUNING.still_eye_m_s ? TUNING.still_cell_m : cell_for_m(speed_m_s);
        bool is_built;
        const occlusion_map *map =
            occlusion_cache_want(cache, occlusion_snap(w->scene, exact, cell_m),
                                 effort >= (i ? VISIBILITY_AHEAD_TOO : VISIBILITY_HERE), &is_built);
        if (!map && i == 0)
            return false;
        if (!map || (i > 0 && (map == vis->maps[0] || map == vis->maps[vis->map_count - 1])))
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
    tile_visibility out = {key, .most_share = vis->map_count ? 0.0f : 1.0f};
    for (int i = 0; i < vis->map_count; i++) {
        out.sightings[i] =
            occlusion_map_tile(vis->maps[i], vis->cache->world, &vis->cache->occluders, key, &out.far[i]);
        out.most_share = maxf(out.most_share, sighting_share(out.far[i]));
    }
    out.first_tree = vis->map_count ? scene_tile(vis->cache->world->scene, key.x, key.z).first : 0;
    return out;
}

uint32_t visibility_list_shown(const visibility *vis, const tile_visibility *in_tile, uint32_t first,
                               uint32_t count, uint32_t *trees)
{
    /* Which trees show cannot be predicted, so the loop has no branch. A far tile's one sighting is read for
     * every tree, with a stride of 0. */
    static const sighting whole = {.share = UINT8_MAX}, hidden = {0};
    const sighting *next[VISIBILITY_MAPS];
    size_t strides[VISIBILITY_MAPS];
    for (int i = 0; i < VISIBILITY_MAPS; i++) {
        strides[i] = i < vis->map_count && in_tile->sightings[i];
        next[i] = strides[i]           ? in_tile->sightings[i] + (first - in_tile->first_tree)
                  : i < vis->map_count ? &in_tile->far[i]
                  : vis->map_count     ? &hidden
                                       : &whole;
    }
    uint32_t listed = 0;
    for (uint32_t tree = first; tree < first + count; tree++) {
        unsigned shares = 0;
#pragma GCC unroll 3
        for (int i = 0; i < VISIBILITY_MAPS; i++) {
            shares |= next[i]->share;
            next[i] += strides[i];
        }
        trees[listed] = tree;
        listed += shares > 0;
    }
    return listed;
}

tree_visibility visibility_of_tree(const visibility *vis, uint32_t tree, tile_visibility *last)
{
    if (vis->map_count == 0)
        return (tree_visibility){.share = 1, .share_here = 1};
    const world *w = vis->cache->world;
    if (changes_is_planted(&w->changes, tree)) {
        tile_visibility alone = {0};
        for (int i = 0; i < vis->map_count; i++)
            alone.far[i] = occlusion_map_planted(vis->maps[i], w, &vis->cache->occluders, tree);
        return visibility_in_tile(vis, &alone, tree);
    }
    const tile_key key = tile_at(world_tree(w, tree)->position_m);
    if (key.x != last->key.x || key.z != last->key.z)
        *last = visibility_of_tile(vis, key);
    tile_visibility refined = *last;
    for (int i = 0; i < vis->map_count; i++)
        if (!last->sightings[i])
            refined.far[i] =
                occlusion_map_refine(vis->maps[i], w, &vis->cache->occluders, tree, last->far[i]);
    return visibility_in_tile(vis, &refined, tree);
}
