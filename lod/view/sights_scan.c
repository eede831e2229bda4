/* Which trees a viewer has in sight. The work follows what is in view, not the size of the forest. */
#include <string.h>

#include "lod/view/sights.h"

/* Watching a tree costs about as much as stepping this many joints. */
#define WATCH_COST 12.0f

/* No viewer has more in sight, whatever the clock. */
#define MOST_SIGHTS 200000.0f

#define LOOSEN_STEP 1.3f

/* A sight is kept a little beyond where it would be taken, so that none flickers at an edge. */
#define KEEP_MARGIN 1.15f

typedef struct scan {
    sights *sights;
    const sight_context *context;
    const scene *scene;
    view_cone take_cone, keep_cone;
    float reach_m_per_m;   /* distance within which a metre of need matters */
    float wariness[BANDS]; /* a little more than each band has, so that it can see a need for more */
    float least_reach_m;   /* within which every tree does */
    float leaf_reach_m_per_m;
    size_t next_old, next_pinned;
} scan;

void sights_close(sights *s)
{
    free(s->all.items);
    free(s->active.items);
    free(s->spare.items);
    free(s->released.items);
    free(s->spans.items);
}

float sights_forced_reach_m(const sights *s, const sight_context *c)
{
    return (c->interest->lens.camera.view_distance_m + 2 * c->outlook->largest_reach_m) / s->looseness;
}

float sights_tolerance_m_per_m(const sights *s, const sight_context *c, float focal_px)
{
    return c->interest->lens.camera.tolerance_px * s->looseness / focal_px;
}

static scan scan_of(sights *s, const sight_context *c)
{
    const interest *in = c->interest;
    const policy *p = &c->outlook->policy;
    scan sc = {.sights = s, .context = c, .scene = c->outlook->world->scene};
    if (!in->has_camera)
        return sc;
    const float tolerance_m_per_m = sights_tolerance_m_per_m(s, c, lens_focal_ahead_px(&in->lens));
    for (int band = 0; band < BANDS; band++)
        sc.wariness[band] = sights_wariness(s, band, 1);
    sc.take_cone = lens_cone_ahead(&in->lens, 0);
    sc.keep_cone = lens_cone_ahead(&in->lens, 1);
    sc.reach_m_per_m =
        policy_watches_motion(p) ? c->grid_penalty * policy_margin(p) / tolerance_m_per_m : 0.0f;
    sc.least_reach_m = policy_watches_motion(p) ? 0.0f : minf(policy_reach_m(p), sights_forced_reach_m(s, c));
    if (in->options.cut >= 0 || in->options.leaves == LEAVES_ARTICULATED)
        sc.least_reach_m = sights_forced_reach_m(s, c);
    if (in->options.leaves == LEAVES_AUTOMATIC)
        sc.leaf_reach_m_per_m = 1 / (tolerance_m_per_m * maxf(in->options.leaf_tolerance, 1e-3f));
    return sc;
}

static int compare_spans(const void *left, const void *right)
{
    const tree_span *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

static bool tile_may_show(const view_cone *cone, tile_key key, const scan *sc)
{
    const float reach_m = sc->context->outlook->largest_reach_m;
    const float half_height_m = 0.5f * (sc->scene->high_m.y - sc->scene->low_m.y);
    const vec3 centre_m = {((float)key.x + 0.5f) * SCENE_TILE_M, sc->scene->low_m.y + half_height_m,
                           ((float)key.z + 0.5f) * SCENE_TILE_M};
    return cone_touches(cone, (sphere){centre_m, hypotf(0.71f * SCENE_TILE_M, half_height_m) + reach_m});
}

static void find_spans(scan *sc)
{
    const outlook *o = sc->context->outlook;
    const lens *l = &sc->context->interest->lens;
    const supply *had = sc->context->supply;
    const float motion_m = maxf(o->largest_worst_m * sc->reach_m_per_m * SIGHTS_MOST_WARINESS,
                                o->largest_flutter_m * sc->leaf_reach_m_per_m);
    const float reach_m = KEEP_MARGIN * maxf(motion_m, sc->least_reach_m) + o->largest_reach_m +
                          vec3_length(l->velocity_m_s) * OUTLOOK_AHEAD_S;
    sights *s = sc->sights;
    s->spans.count = 0;
    for (size_t i = 0; sc->context->interest->has_camera && i < had->tiles.count; i++) {
        const tile_key key = had->tiles.items[i];
        if (tile_distance_m(key, l->camera.eye_m) <= reach_m && tile_may_show(&sc->take_cone, key, sc))
            LIST_PUSH(s->spans, scene_tile(sc->scene, key.x, key.z));
    }
    if (s->spans.count > 1)
        qsort(s->spans.items, s->spans.count, sizeof(tree_span), compare_spans);
}

/* Whether anything that the tree does could show, from `nearest_m` to its bounds. */
static bool may_matter(const scan *sc, const placement *place, int band, float nearest_m)
{
    const model_outlook *model = &sc->context->outlook->models[place->model];
    return nearest_m < sc->least_reach_m ||
           nearest_m < model->flutter_m * place->scale * sc->leaf_reach_m_per_m ||
           nearest_m <
               model->worst_m * calibration_tree_factor(place) * sc->reach_m_per_m * sc->wariness[band];
}

static void consider(scan *sc, uint32_t tree, const sight *old, float pin_tolerance_m)
{
    const interest *in = sc->context->interest;
    const placement *place = &sc->scene->trees[tree];
    const tree_model *model = sc->scene->models[place->model].model;
    const sphere bounds = old ? old->bounds : sphere_placed(place, model->bounds);
    const bool near_picture = in->has_camera && cone_touches(old ? &sc->keep_cone : &sc->take_cone, bounds);
    if (!near_picture && isinf(pin_tolerance_m))
        return;
    const int band = band_at(vec3_distance(in->lens.camera.eye_m, bounds.centre_m));
    sc->sights->band_trees[band] += near_picture;
    const vec3 eye_ahead_m = lens_nearest_eye_m(&in->lens, bounds.centre_m);
    const float nearest_m = vec3_distance(eye_ahead_m, bounds.centre_m) - bounds.radius_m;
    const bool showing = old && sight_is_streamed(old);
    if (isinf(pin_tolerance_m) && !showing &&
        !may_matter(sc, place, band, old ? nearest_m / KEEP_MARGIN : nearest_m))
        return;
    const supply *had = sc->context->supply;
    if (!had->has_model[place->model] ||
        ((old || !isinf(pin_tolerance_m)) && !supply_has_tile(had, tile_at(place->position_m))))
        return;

    sight s = old ? *old : (sight){.tree = tree, .bounds = bounds, .cut = -1};
    s.near_picture = near_picture;
    s.band = band;
    s.pin_tolerance_m = pin_tolerance_m;
    s.distance_m = tree_tip_distance_m(model, place, in->lens.camera.eye_m);
    const bool approaching =
        vec3_dot(in->lens.velocity_m_s, vec3_sub(eye_ahead_m, in->lens.camera.eye_m)) > 1e-3f;
    s.distance_ahead_m =
        approaching ? minf(s.distance_m, tree_tip_distance_m(model, place, eye_ahead_m)) : s.distance_m;
    LIST_PUSH(sc->sights->spare, s);
}

/* Considers, in order, the old sights and the pinned trees up to and with `tree`, and `tree` itself. */
static void merge_through(scan *sc, uint32_t tree)
{
    const sights *s = sc->sights;
    const interest *in = sc->context->interest;
    for (;;) {
        const sight *old = sc->next_old < s->all.count ? &s->all.items[sc->next_old] : NULL;
        const pinned_tree *pinned =
            sc->next_pinned < in->pinned.count ? &in->pinned.items[sc->next_pinned] : NULL;
        uint32_t next = old && old->tree < tree ? old->tree : tree;
        next = pinned && pinned->tree < next ? pinned->tree : next;
        if (next == UINT32_MAX)
            return;
        old = old && old->tree == next ? old : NULL;
        pinned = pinned && pinned->tree == next ? pinned : NULL;
        sc->next_old += old != NULL;
        sc->next_pinned += pinned != NULL;
        consider(sc, next, old, pinned ? pinned->tolerance_m : INFINITY);
        if (next == tree)
            return;
    }
}

static bool try_scan(sights *s, const sight_context *c)
{
    const float most =
        minf(c->allowance / WATCH_COST, MOST_SIGHTS) + (float)(c->interest->pinned.count + s->all.count);
    scan sc = scan_of(s, c);
    find_spans(&sc);
    memset(s->band_trees, 0, sizeof s->band_trees);
    s->spare.count = 0;
    for (const tree_span *span = s->spans.items; span && span < s->spans.items + s->spans.count; span++) {
        for (uint32_t tree = span->first; tree < span->first + span->count; tree++)
            merge_through(&sc, tree);
        if ((float)s->spare.count > most && s->looseness < SIGHTS_MOST_LOOSENESS)
            return false;
    }
    merge_through(&sc, UINT32_MAX);
    return true;
}

/* Makes `spare` the sights, and releases the old ones that it lacks. */
static void adopt_spare(sights *s)
{
    size_t kept = 0;
    s->active.count = 0;
    for (size_t i = 0; i < s->all.count; i++) {
        const sight *old = &s->all.items[i];
        while (kept < s->spare.count && s->spare.items[kept].tree < old->tree)
            kept++;
        if (kept < s->spare.count && s->spare.items[kept].tree == old->tree)
            continue;
        free(old->limbs);
        if (old->watch)
            LIST_PUSH(s->released, old->watch);
    }
    const sights before = *s;
    s->all.items = before.spare.items, s->all.count = before.spare.count,
    s->all.capacity = before.spare.capacity;
    s->spare.items = before.all.items, s->spare.count = 0, s->spare.capacity = before.all.capacity;
}

void sights_scan(sights *s, const sight_context *c)
{
    while (!try_scan(s, c))
        s->looseness *= LOOSEN_STEP;
    adopt_spare(s);
}

void sights_clear(sights *s)
{
    s->spare.count = 0;
    s->cost = 0;
    adopt_spare(s);
}

void sights_attach(sights *s, watchlist *list)
{
    for (size_t i = 0; i < s->released.count; i++)
        s->released.items[i]->holders--;
    s->released.count = 0;
    for (size_t i = 0; i < s->all.count; i++) {
        sight *seen = &s->all.items[i];
        if (seen->watch)
            continue;
        seen->watch = watchlist_get(list, seen->tree);
        seen->watch->holders++;
    }
}

const sight *sights_find(const sights *s, uint32_t tree)
{
    for (size_t i = 0; i < s->all.count; i++)
        if (s->all.items[i].tree == tree)
            return &s->all.items[i];
    return NULL;
}
