#include "lod/view/scan.h"

#include <string.h>

#include "lod/view/picture.h"
#include "lod/view/replicate.h"
#include "lod/view/weights.h"
#include "sim/cost/work.h"

/* Keeping a tree relevant costs about as much as stepping this many joints. */
#define RELEVANT_TREE_COST 3.0f

/* In a tick, of a bare trunk at the longest step. */
#define LEAST_TREE_WORK 2.5f

/* No viewer has more in view, whatever the clock. */
#define MOST_RELEVANT_TREES 200000.0f

/* A scan that finds too many is tried again looser by this, and then by its square, and so on up to the
 * second. */
#define LOOSEN_STEP 1.3f
#define MOST_LOOSEN_STEP 3.0f

/* With fewer in view, choosing all afresh costs little, and each counts for much of its band. */
#define FEWEST_TO_KEEP 200

/* Beyond this many of its radii, a tree's tips are taken to be at one point, the second many above its
 * centre. */
#define FAR_RADII 4.0f
#define MOVING_TIPS_RADII 0.6f

/* A tile's trees are sifted this many at a time. */
enum {
    BATCH_TREES = 256
};

typedef struct scan {
    relevancy *relevancy;
    const relevancy_context *context;
    const scene *scene;
    const changes *changes;
    frustum take, keep;
    float reach_m_per_m;        /* distance within which a metre of need matters */
    float bare_reach_m_per_m;   /* the same without the policy's margin */
    float safety_factor[BANDS]; /* a little more than each band has, so that it can see a need for more */
    float least_reach_m;        /* within which every tree does */
    float leaf_reach_m_per_m;
    float disturbance_reach_m; /* beyond which no tree could be pushed far enough to show */
    size_t next_old, next_named;
    uint32_t next_tree; /* the first of those two */
    float travel_m;     /* of the eye, over the time that is looked ahead */
    bool is_near_only, has_turned, has_edges;
    tile_key held_tile;         /* the last that the viewer was found to have */
    tile_visibility shown_tile; /* the last that was looked up */
} scan;

static scan scan_of(relevancy *rel, const relevancy_context *c)
{
    const interest *in = c->interest;
    const policy *p = &c->forecast->policy;
    scan sc = {.relevancy = rel,
               .context = c,
               .scene = c->forecast->world->scene,
               .changes = &c->forecast->world->changes,
               .held_tile = {INT32_MAX, INT32_MAX},
               .shown_tile.key = {INT32_MAX, INT32_MAX}};
    if (!in->has_camera)
        return sc;
    const float tolerance_m_per_m =
        relevancy_tolerance_m_per_m(rel, c, predicted_camera_focal_ahead_px(&in->predicted));
    for (int band = 0; band < BANDS; band++)
        sc.safety_factor[band] = relevancy_safety_factor(rel, band, 1);
    sc.take = predicted_camera_frustum_ahead(&in->predicted, 0);
    sc.keep = predicted_camera_frustum_ahead(&in->predicted, 1);
    sc.has_edges = vec3_length(sc.take.outward[0]) > 0 && vec3_length(sc.take.outward[2]) > 0;
    sc.travel_m = vec3_length(in->predicted.velocity_m_s) * FORECAST_AHEAD_S;
    sc.reach_m_per_m =
        policy_follows_motion(p) ? c->grid_penalty * policy_margin(p) / tolerance_m_per_m : 0.0f;
    sc.bare_reach_m_per_m = sc.reach_m_per_m / policy_margin(p);
    sc.disturbance_reach_m = c->forecast->largest_reach_m * (1 + 1 / tolerance_m_per_m);
    sc.least_reach_m = policy_follows_motion(p)
                           ? 0.0f
                           : minf(p->level_reach_m[0] * policy_caution(p), relevancy_forced_reach_m(rel, c));
    if (in->options.cut >= 0 || in->options.leaves == LEAVES_ARTICULATED)
        sc.least_reach_m = relevancy_forced_reach_m(rel, c);
    if (in->options.leaves == LEAVES_AUTOMATIC)
        sc.leaf_reach_m_per_m = 1 / (tolerance_m_per_m * maxf(in->options.leaf_tolerance, 1e-3f));
    return sc;
}

static int compare_spans(const void *left, const void *right)
{
    const scanned_span *a = left, *b = right;
    return (a->trees.first > b->trees.first) - (a->trees.first < b->trees.first);
}

static bool tile_may_show(const view_cone *cone, tile_key key, const scan *sc)
{
    const float reach_m = sc->context->forecast->largest_reach_m;
    const float half_height_m = 0.5f * (sc->scene->high_m.y - sc->scene->low_m.y);
    const vec3 centre_m = tile_middle_m(key, sc->scene->low_m.y + half_height_m);
    return cone_touches(cone, (sphere){centre_m, hypotf(0.71f * SCENE_TILE_M, half_height_m) + reach_m});
}

/* The distance beyond which no tree's motion could show. */
static float motion_reach_m(const scan *sc)
{
    const forecast *fc = sc->context->forecast;
    const float wood_m = fc->largest_worst_m * sc->reach_m_per_m;
    const float near_m =
        minf(wood_m * maxf(sc->safety_factor[0], maxf(sc->safety_factor[1], sc->safety_factor[2])),
             CONTRACT_LAST_BAND_M);
    const float motion_m = maxf(maxf(near_m, wood_m * sc->safety_factor[BANDS - 1]),
                                fc->largest_flutter_m * sc->leaf_reach_m_per_m);
    return maxf(motion_m, sc->least_reach_m) + fc->largest_reach_m + sc->travel_m;
}

/* Trees too far to matter still count toward their band. Those in the middle of the picture are sure to. */
static void count_far_tile(const scan *sc, tile_key key, float distance_m)
{
    const vec3 eye_m = sc->take.cone.eye_m;
    const vec3 centre_m = tile_middle_m(key, 0.5f * (sc->scene->low_m.y + sc->scene->high_m.y));
    if (frustum_touches(&sc->context->interest->predicted.picture,
                        (sphere){centre_m, -0.5f * SCENE_TILE_M}) &&
        band_at(distance_m) == band_at(vec3_distance(eye_m, centre_m) + 0.5f * SCENE_TILE_M))
        sc->relevancy->band_weights[band_at(distance_m)].pairs +=
            (float)scene_tile(sc->scene, key.x, key.z).count;
}

static void name_changed(const scan *sc, const tile_changes *changed, float distance_m, bool disturbed)
{
    relevancy *rel = sc->relevancy;
    for (size_t i = 0;
         changed && (disturbed || distance_m <= rel->reach_m) && i < changed->planted_trees.count; i++)
        LIST_PUSH(rel->named, (named_tree){changed->planted_trees.items[i], INFINITY, disturbed});
    /* One that has sprung back is out of place even in a calm. */
    const float least_m = distance_m / (sc->reach_m_per_m * TUNING.most_safety_factor + 1e-9f);
    for (size_t i = 0; changed && changed->most_relief_m > least_m && i < changed->trees.count; i++)
        if (change_relief_m(changed->trees.items[i]) > least_m)
            LIST_PUSH(rel->named, (named_tree){changed->trees.items[i]->tree, INFINITY, true});
}

static void mark_disturbed_tiles(const scan *sc, sphere disturbance)
{
    const asset_streamer *had = sc->context->assets;
    const tile_box box = changes_tiles_near(sc->changes, disturbance, 0);
    for (tile_key row = box.low; row.z <= box.high.z; row.z++)
        for (size_t i = asset_streamer_tile_place(had, row);
             i < had->tiles.count && had->tiles.items[i].z == row.z && had->tiles.items[i].x <= box.high.x;
             i++) {
            sc->relevancy->disturbed_tiles.items[i] |=
                tile_distance_m(had->tiles.items[i], disturbance.centre_m) <=
                disturbance.radius_m + 0.5f * sc->changes->reach_m;
            sc->relevancy->work += BOUNDS_TEST_WORK;
        }
}

static void find_spans(scan *sc)
{
    const asset_streamer *had = sc->context->assets;
    const tick_events *events = sc->context->events;
    relevancy *rel = sc->relevancy;
    rel->spans.count = 0;
    rel->has_fields = false;
    rel->reach_m = motion_reach_m(sc);
    if (!sc->context->interest->has_camera || rel->only_pushed)
        return;
    /* With occlusion, trees that are too far to matter are counted one by one, to the end of their band. */
    const visibility *vis = sc->context->visibility;
    const float counted_m = maxf(rel->reach_m, vis->map_count ? CONTRACT_LAST_BAND_M : 0.0f);
    memset(LIST_RESERVE(rel->disturbed_tiles, had->tiles.count), 0, had->tiles.count);
    LIST_EACH(const sphere, disturbance, events->field_bounds)
        if (cone_touches(&sc->keep.cone,
                         (sphere){disturbance->centre_m, disturbance->radius_m + 2 * sc->changes->reach_m}))
            mark_disturbed_tiles(sc, *disturbance);
    for (size_t i = 0; i < had->tiles.count; i++) {
        const tile_key key = had->tiles.items[i];
        const float distance_m = tile_distance_m(key, sc->take.cone.eye_m);
        const bool disturbed = rel->disturbed_tiles.items[i] && distance_m < sc->disturbance_reach_m;
        const tile_changes *changed = changes_in(sc->changes, key);
        rel->has_fields |= disturbed;
        if (changed && tile_may_show(&sc->keep.cone, key, sc))
            name_changed(sc, changed, distance_m, disturbed);
        if (!disturbed && sc->is_near_only && band_at(distance_m) >= FIRST_FAR_BAND)
            continue;
        if (disturbed || distance_m <= counted_m) {
            if (tile_may_show(&sc->take.cone, key, sc) && visibility_of_tile(vis, key).most_share > 0)
                LIST_PUSH(rel->spans, (scanned_span){scene_tile(sc->scene, key.x, key.z), key, disturbed});
        } else if (vis->map_count == 0) {
            count_far_tile(sc, key, distance_m);
        }
    }
    rel->work += TILE_WORK * (float)had->tiles.count;
    LIST_SORT(rel->spans, compare_spans);
}

static int compare_named(const void *left, const void *right)
{
    const named_tree *a = left, *b = right;
    return (a->tree > b->tree) - (a->tree < b->tree);
}

/* Adds the pinned and the pushed trees to the planted ones, and leaves each once and in order. */
static void name_trees(const scan *sc)
{
    const interest *in = sc->context->interest;
    const tick_events *events = sc->context->events;
    relevancy *rel = sc->relevancy;
    for (size_t i = 0; i < in->pinned.count; i++)
        LIST_PUSH(rel->named, (named_tree){in->pinned.items[i].tree, in->pinned.items[i].tolerance_m, false});
    LIST_EACH(const uint32_t, tree, rel->shown_pushes)
        LIST_PUSH(rel->named, (named_tree){*tree, INFINITY, true});
    for (size_t i = 0; i < events->pushed.count && in->has_camera && !rel->only_pushed; i++)
        if (vec3_distance(changes_placement(sc->changes, events->pushed.items[i])->position_m,
                          sc->take.cone.eye_m) <
            minf(sc->disturbance_reach_m, sc->keep.depth_m + 2 * sc->changes->reach_m))
            LIST_PUSH(rel->named, (named_tree){events->pushed.items[i], INFINITY, true});
    rel->work += RELEVANCY_PASS_WORK * (float)rel->named.count;
    if (rel->named.count > in->pinned.count)
        qsort(rel->named.items, rel->named.count, sizeof(named_tree), compare_named);
    size_t kept = 0;
    LIST_EACH(const named_tree, next, rel->named) {
        named_tree *last =
            kept && rel->named.items[kept - 1].tree == next->tree ? &rel->named.items[kept - 1] : NULL;
        if (last)
            *last = (named_tree){next->tree, minf(last->pin_tolerance_m, next->pin_tolerance_m),
                                 last->disturbed || next->disturbed};
        else
            rel->named.items[kept++] = *next;
    }
    rel->named.count = kept;
}

/* The most that a tree's wood may be out of place if it only leans. */
static inline float lean_error_m(const scan *sc, const placement *place)
{
    return forecast_worst_m(sc->context->forecast, place);
}

/* Whether anything that the tree does could show, from `nearest_m` to its bounds. */
static inline bool may_matter(const scan *sc, const placement *place, float lean_m, int band, float nearest_m,
                              tree_visibility shown)
{
    const float leaves_m =
        sc->context->forecast->models[place->model].flutter_m * place->scale * sc->leaf_reach_m_per_m;
    const float reach_m = maxf(leaves_m, lean_m * sc->reach_m_per_m * sc->safety_factor[band]);
    /* Slack is at least 1, and slow to work out. */
    return nearest_m < sc->least_reach_m ||
           (nearest_m < reach_m &&
            nearest_m * weights_slack(sc->relevancy, band, shown, LEAST_TREE_WORK) < reach_m);
}

static inline void leave_out(const scan *sc, float lean_m, float distance_m, tree_visibility shown)
{
    const float lean_over = contract_share_over(lean_m * sc->bare_reach_m_per_m, distance_m);
    if (lean_over > 0 && shown.sr_here > 0 && shown.share < weights_full_detail_share(shown))
        weights_leave_out(sc->relevancy, band_at(distance_m), shown, lean_over);
}

static bool viewer_has_tile(scan *sc, const placement *place)
{
    const tile_key key = tile_at(place->position_m);
    if (key.x == sc->held_tile.x && key.z == sc->held_tile.z)
        return true;
    const bool held = asset_streamer_has_tile(sc->context->assets, key);
    sc->held_tile = held ? key : sc->held_tile;
    return held;
}

static float tip_distance_m(const scan *sc, const placement *place, sphere bounds, vec3 eye_m, float centre_m)
{
    if (centre_m > FAR_RADII * bounds.radius_m) {
        /* The tips that move most are high up, and so nearer to an eye that is above them. */
        const float downward = maxf(eye_m.y - bounds.centre_m.y, 0) / centre_m;
        return maxf(centre_m - (0.1f + MOVING_TIPS_RADII * downward) * bounds.radius_m, 1);
    }
    return tree_tip_distance_m(sc->scene->models[place->model].model, place, eye_m);
}

static inline bool is_ahead(const frustum *f, sphere bounds)
{
    return frustum_edges_admit(f, bounds) && cone_touches(&f->cone, bounds);
}

static void consider(scan *sc, named_tree named, const relevant_tree *old)
{
    const uint32_t tree = named.tree;
    const float pin_tolerance_m = named.pin_tolerance_m;
    const interest *in = sc->context->interest;
    const bool pinned = !isinf(pin_tolerance_m);
    sc->relevancy->work += RELEVANCY_PASS_WORK;
    if (sc->relevancy->only_pushed && !named.disturbed)
        return;
    if (old && old->choice_stands && sc->relevancy->keeps_far && !pinned && !named.disturbed &&
        !(sc->has_turned && old->is_beside) && is_ahead(&sc->keep, old->bounds)) {
        weights_count(sc->relevancy, old->band, old->shown);
        LIST_PUSH(sc->relevancy->spare, *old);
        return;
    }
    const placement *place = changes_placement(sc->changes, tree);
    const sphere bounds =
        old ? old->bounds : sphere_placed(place, sc->scene->models[place->model].model->bounds);
    const bool near_picture = in->has_camera && is_ahead(old ? &sc->keep : &sc->take, bounds);
    if (!near_picture && !pinned)
        return;
    const vec3 eye_m = in->predicted.camera.eye_m;
    const float centre_m = vec3_distance(eye_m, bounds.centre_m);
    const int band = band_at(centre_m);
    const tree_visibility all_round = visibility_of_tree(sc->context->visibility, tree, &sc->shown_tile);
    tree_visibility shown = picture_visibility(sc->context, &sc->take, all_round, place, bounds);
    const bool is_beside = shown.share < all_round.share;
    const contract_weight weight =
        near_picture ? weights_count(sc->relevancy, band, shown) : (contract_weight){0};
    /* Detail is slow to go, so that it does not come and go as the eye moves from one map to the next. */
    shown.share = maxf(shown.share, old ? TUNING.shown_share_kept * old->shown.share : 0.0f);
    shown.sr = maxf(shown.sr, old ? TUNING.shown_share_kept * old->shown.sr : 0.0f);
    const vec3 eye_ahead_m = predicted_camera_nearest_eye_m(&in->predicted, bounds.centre_m);
    const float centre_ahead_m = vec3_distance(eye_ahead_m, bounds.centre_m);
    const float nearest_m = centre_ahead_m - bounds.radius_m;
    const float lean_m = lean_error_m(sc, place);
    if (!pinned && !(named.disturbed && shown.share > 0) && !(old && old->replicated) &&
        !may_matter(sc, place, lean_m, band, old ? nearest_m / TUNING.keep_margin : nearest_m, shown)) {
        leave_out(sc, lean_m, centre_m, shown);
        return;
    }
    if (!sc->context->assets->has_model[place->model])
        sc->relevancy->missing_pixels[place->model] += weight.pixels;
    if (!sc->context->assets->has_model[place->model] ||
        asset_streamer_withholds(sc->context->assets, place->model) || !viewer_has_tile(sc, place) ||
        change_has_felled(changes_of(sc->changes, tree)))
        return;

    relevant_tree s = old ? *old : (relevant_tree){.tree = tree, .bounds = bounds, .cut = -1};
    s.near_picture = near_picture;
    s.is_beside = is_beside;
    s.choice_stands = false;
    s.band = (uint8_t)band;
    s.shown = shown;
    s.slack = s.least_safety_factor = 1;
    s.most_safety_factor = INFINITY;
    s.weight = weight;
    s.is_hidden =
        all_round.share_here < TUNING.unseen_of_full_detail * weights_full_detail_share(all_round) &&
        (!old || old->weight.pairs == 0);
    s.pin_tolerance_m = pin_tolerance_m;
    s.distance_m = s.distance_ahead_m = tip_distance_m(sc, place, bounds, eye_m, centre_m);
    if (centre_ahead_m < centre_m - 1e-3f)
        s.distance_ahead_m =
            minf(s.distance_m, tip_distance_m(sc, place, bounds, eye_ahead_m, centre_ahead_m));
    if (!old)
        LIST_PUSH(sc->relevancy->fresh, (uint32_t)sc->relevancy->spare.count);
    LIST_PUSH(sc->relevancy->spare, s);
}

static void find_next_tree(scan *sc)
{
    const relevancy *rel = sc->relevancy;
    const uint32_t old = sc->next_old < rel->all.count ? rel->all.items[sc->next_old].tree : UINT32_MAX;
    const uint32_t named =
        sc->next_named < rel->named.count ? rel->named.items[sc->next_named].tree : UINT32_MAX;
    sc->next_tree = old < named ? old : named;
}

/* Considers the next of the old relevant trees and the named trees. */
static void consider_next(scan *sc, bool disturbed)
{
    const relevancy *rel = sc->relevancy;
    const bool is_old = sc->next_old < rel->all.count && rel->all.items[sc->next_old].tree == sc->next_tree;
    const bool is_named =
        sc->next_named < rel->named.count && rel->named.items[sc->next_named].tree == sc->next_tree;
    named_tree named =
        is_named ? rel->named.items[sc->next_named++] : (named_tree){sc->next_tree, INFINITY, false};
    named.disturbed |= disturbed;
    consider(sc, named, is_old ? &rel->all.items[sc->next_old++] : NULL);
    find_next_tree(sc);
}

/* Most trees in view are too far and too stiff to matter, which shows without turning their bounds. Those are
 * only counted. */
static inline bool is_passed_over(const scan *sc, const tile_visibility *in_tile, uint32_t tree)
{
    const placement *place = &sc->scene->trees[tree];
    const sphere rest = sc->scene->models[place->model].model->bounds;
    const float aside_m = place->scale * (fabsf(rest.centre_m.x) + fabsf(rest.centre_m.z));
    const sphere bounds = {vec3_add_scaled(place->position_m, VEC3_UP, place->scale * rest.centre_m.y),
                           place->scale * rest.radius_m};
    if (place->rotation.x != 0 || place->rotation.z != 0)
        return false;
    if (!frustum_edges_admit(&sc->take, (sphere){bounds.centre_m, bounds.radius_m + aside_m}))
        return true;
    const float centre_m = vec3_distance(sc->take.cone.eye_m, bounds.centre_m);
    if (!sc->has_edges || band_at(centre_m - aside_m) < FIRST_FAR_BAND || centre_m > sc->take.depth_m)
        return false;
    const tree_visibility shown = visibility_in_tile(sc->context->visibility, in_tile, tree);
    const float lean_m = lean_error_m(sc, place);
    if (may_matter(sc, place, lean_m, band_at(centre_m), centre_m - aside_m - bounds.radius_m - sc->travel_m,
                   shown))
        return false;
    weights_count(sc->relevancy, band_at(centre_m), shown);
    leave_out(sc, lean_m, centre_m, shown);
    return true;
}

static bool has_too_many(const scan *sc, float most)
{
    return (float)sc->relevancy->spare.count > most &&
           sc->relevancy->looseness < relevancy_most_looseness(sc->context->interest);
}

/* Considers, in order, the trees of a tile that show, and the old and the named ones among them. */
static void consider_tile(scan *sc, scanned_span span)
{
    const tile_visibility in_tile = sc->shown_tile = visibility_of_tile(sc->context->visibility, span.key);
    const uint32_t end = span.trees.first + span.trees.count;
    for (uint32_t first = span.trees.first; first < end; first += BATCH_TREES) {
        uint32_t shown[BATCH_TREES];
        const uint32_t count =
            visibility_list_shown(sc->context->visibility, &in_tile, first,
                                  end - first < BATCH_TREES ? end - first : BATCH_TREES, shown);
        for (uint32_t i = 0; i < count; i++)
            __builtin_prefetch(&sc->scene->trees[shown[i]].rotation);
        for (uint32_t i = 0; i < count; i++) {
            while (sc->next_tree < shown[i])
                consider_next(sc, span.disturbed);
            if (sc->next_tree != shown[i] && (span.disturbed || !is_passed_over(sc, &in_tile, shown[i])))
                consider(sc, (named_tree){shown[i], INFINITY, span.disturbed}, NULL);
        }
    }
    while (sc->next_tree < end)
        consider_next(sc, span.disturbed);
}

/* Returns false if that makes more than `most` relevant trees. */
static bool consider_span(scan *sc, scanned_span span, float most)
{
    while (sc->next_tree < span.trees.first && !has_too_many(sc, most))
        consider_next(sc, false);
    if (span.trees.count && sc->next_tree >= span.trees.first)
        consider_tile(sc, span);
    sc->relevancy->work += 2 * BOUNDS_TEST_WORK * (float)span.trees.count;
    return !has_too_many(sc, most);
}

static bool try_scan(relevancy *rel, const relevancy_context *c, scan_depth depth)
{
    const float had = (float)rel->all.count;
    const float most_new =
        minf(minf(c->allowance / RELEVANT_TREE_COST, MOST_RELEVANT_TREES), c->new_work / REVIEW_WORK);
    const float most = minf(had + most_new, maxf(c->most_relevant, had)) + (float)c->interest->pinned.count;
    scan sc = scan_of(rel, c);
    sc.is_near_only = rel->counted_bands < BANDS;
    sc.has_turned = depth == SCAN_TURNED;
    weights_clear(rel);
    rel->named.count = 0;
    find_spans(&sc);
    name_trees(&sc);
    find_next_tree(&sc);
    rel->spare.count = rel->fresh.count = 0;
    for (size_t i = 0; i < rel->spans.count; i++)
        if (!consider_span(&sc, rel->spans.items[i], most))
            return false;
    return consider_span(&sc, (scanned_span){.trees.first = UINT32_MAX}, most);
}

/* Makes `spare` the relevant trees, and releases the old ones that it lacks. */
static void adopt_spare(relevancy *rel, uint64_t tick)
{
    size_t kept = 0;
    for (size_t i = 0; i < rel->all.count; i++) {
        const relevant_tree *old = &rel->all.items[i];
        while (kept < rel->spare.count && rel->spare.items[kept].tree < old->tree)
            kept++;
        if (kept < rel->spare.count && rel->spare.items[kept].tree == old->tree)
            continue;
        if (old->replicated)
            relevancy_drop_replicated(rel, old->replicated, tick);
        LIST_PUSH(rel->released, old->lod);
    }
    const relevant_tree_list before = rel->all;
    rel->all = rel->spare;
    rel->spare = before;
    relevancy_empty_lists(rel);
}

void relevancy_scan(relevancy *rel, const relevancy_context *c, scan_depth depth)
{
    rel->keeps_far = depth < SCAN_ALL && rel->all.count >= FEWEST_TO_KEEP;
    rel->counted_bands = rel->keeps_far && depth == SCAN_NEAR ? FIRST_FAR_BAND : BANDS;
    for (float step = LOOSEN_STEP; !try_scan(rel, c, depth); step = minf(step * step, MOST_LOOSEN_STEP))
        rel->looseness *= step;
    rel->work += REVIEW_WORK * (float)rel->fresh.count;
    adopt_spare(rel, c->forecast->world->weather.tick);
}

void relevancy_clear(relevancy *rel, uint64_t tick)
{
    rel->spare.count = 0;
    rel->cost = rel->bytes = 0;
    adopt_spare(rel, tick);
}
