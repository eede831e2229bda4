/* Rays, tile by tile from near to far. */
#include "sim/debris/contact.h"
#include "sim/query/forest.h"

/* One ray, whose reach shrinks to each hit. */
typedef struct shot {
    forest_query *query;
    const query_view *view;
    tree_filter filter;
    ray left;
    query_hit *hit;
    query_progress *progress;
    bool must_stop;
} shot;

static void hit_surface(shot *s, hit_kind what, uint64_t id, surface_point at)
{
    *s->hit = (query_hit){.what = what, .leaf = -1, .id = id, .at = at};
    s->left.reach_m = at.distance_m;
}

static bool reaches(const ray *r, sphere bounds)
{
    const float along_m =
        clampf(vec3_dot(vec3_sub(bounds.centre_m, r->origin_m), r->direction), 0, r->reach_m);
    return vec3_distance(ray_point(r, along_m), bounds.centre_m) <= bounds.radius_m;
}

static bool was_tried_earlier(const shot *s, const placement *tree)
{
    return s->progress->tried_trees.count && id_map_get(&s->progress->tried_trees, tree->id);
}

/* Call it only after some progress. */
static void check_work(shot *s)
{
    s->must_stop = query_work(s->query) >= s->progress->most_work;
}

static void note_tried(shot *s, const placement *tree)
{
    LIST_PUSH(s->query->tried, tree->id);
    check_work(s);
}

static void cast_tree(shot *s, const placement *tree, pose_slot **slot)
{
    posed_tree *posed = query_first_visit(s->query, s->view, tree, slot);
    if (!posed)
        return;
    if (posed_tree_cast(posed, &s->left, &s->filter, s->hit))
        s->left.reach_m = s->hit->at.distance_m;
    pose_cache_count(&s->query->poses, *slot);
    note_tried(s, tree);
}

static bool any_drum_is_in_line(const pose_slot *slot, const ray *r)
{
    for (const drum *d = slot->drums; d < slot->drums + OUTLINE_DRUMS; d++)
        if (d->high_m > d->low_m && drum_is_in_line(d, r))
            return true;
    return false;
}

static void cast_trees(shot *s, indexed_tile *p, float to_m)
{
    forest_query *q = s->query;
    if (p->drum_batch != q->poses.batch) {
        p->drum_batch = q->poses.batch;
        tile_index_drums(p, &q->map);
    }
    bvh_walk walk;
    bvh_walk_start(&walk, &p->drum_index, s->left.origin_m, s->left.direction);
    for (int32_t i; !s->must_stop && (i = bvh_walk_next(&walk, minf(s->left.reach_m, to_m))) >= 0;) {
        const indexed_drum *d = &p->drums.items[i];
        indexed_tree *tree = &p->trees.items[d->tree];
        q->map.work += 4 * BOUNDS_TEST_WORK;
        if (!drum_is_in_line(&d->shape, &s->left) || was_tried_earlier(s, &tree->place))
            continue;
        if (tree->narrow_batch != q->poses.batch) {
            tree->narrow_batch = q->poses.batch;
            tree->slot = pose_cache_get(&q->poses, s->view, &tree->place);
            tile_narrow_drums(p, &q->map, tree);
            if (!any_drum_is_in_line(tree->slot, &s->left)) {
                note_tried(s, &tree->place);
                continue;
            }
        }
        cast_tree(s, &tree->place, &tree->slot);
    }
}

/* A body can lie in several tiles, and its leaves must dim a ray only once. */
static bool is_first_try(shot *s, const debris_body *b)
{
    LIST_EACH(const uint64_t, tried, s->progress->bodies)
        if (*tried == b->id)
            return false;
    LIST_PUSH(s->progress->bodies, b->id);
    return true;
}

static void cast_debris(shot *s, indexed_tile *p, float to_m)
{
    if (p->debris_batch != s->query->poses.batch) {
        p->debris_batch = s->query->poses.batch;
        tile_index_debris(p, &s->query->map, s->view->debris);
    }
    if (!p->bodies.count)
        return;
    bvh_walk walk;
    bvh_walk_start(&walk, &p->body_index, s->left.origin_m, s->left.direction);
    for (int32_t i; (i = bvh_walk_next(&walk, minf(s->left.reach_m, to_m))) >= 0;) {
        const debris_body *b = p->bodies.items[i];
        if (!reaches(&s->left, b->bounds) || (s->filter.leaves_dim && !is_first_try(s, b)))
            continue;
        const ray local = {query_into_body(b, s->left.origin_m),
                           quat_rotate(quat_inverse(b->pose.rotation), s->left.direction),
                           s->left.reach_m / b->scale};
        tree_filter filter = query_body_filter(b);
        filter.leaves_dim = s->filter.leaves_dim;
        posed_tree *at_rest = pose_cache_at_rest(&s->query->poses, b->model);
        if (posed_tree_cast(at_rest, &local, &filter, s->hit)) {
            *s->hit = query_hit_on_body(b, *s->hit);
            s->left.reach_m = s->hit->at.distance_m;
        }
        s->query->poses.work += posed_tree_take_work(at_rest);
    }
}

/* The ground goes first, so that no tree behind a hill is posed. */
static void cast_tile(shot *s, indexed_tile *p, float from_m, float to_m)
{
    float ground_m;
    s->query->map.work += 8 * SHAPE_TEST_WORK;
    const bool is_new = !s->progress->is_among_trees;
    if (is_new && query_wants(s->view, HIT_GROUND) &&
        ground_cast(&p->ground, &s->left, from_m, to_m, &ground_m))
        hit_surface(s, HIT_GROUND, 0, (surface_point){ray_point(&s->left, ground_m), .distance_m = ground_m});
    if (is_new && s->view->debris && query_wants(s->view, HIT_DEBRIS))
        cast_debris(s, p, to_m);
    if ((s->filter.wood || s->filter.leaves) &&
        minf(ray_point(&s->left, from_m).y, ray_point(&s->left, to_m).y) <= p->top_m)
        cast_trees(s, p, to_m);
    /* Only now, since something may have been in front. */
    if (s->hit->what == HIT_GROUND)
        s->hit->at.normal =
            ground_normal(p->ground.height_m, p->ground.context, s->hit->at.point_m.x, s->hit->at.point_m.z);
}

/* How far along a ray it leaves a row or a column of tiles. */
static float leaving_m(int32_t line, float origin_m, float toward)
{
    return toward == 0 ? INFINITY : (SCENE_TILE_M * (float)(line + (toward > 0)) - origin_m) / toward;
}

static void walk_tiles(shot *s)
{
    const vec3 o = s->left.origin_m, d = s->left.direction;
    query_progress *at = s->progress;
    while (at->from_m < s->left.reach_m && !s->must_stop) {
        const float x_m = leaving_m(at->tile.x, o.x, d.x), z_m = leaving_m(at->tile.z, o.z, d.z);
        const float to_m = clampf(minf(x_m, z_m), at->from_m, s->left.reach_m);
        cast_tile(s, tile_index_get(&s->query->map, s->view, at->tile.x, at->tile.z), at->from_m, to_m);
        at->is_among_trees = s->must_stop;
        if (s->must_stop)
            return;
        if (x_m < z_m)
            at->tile.x += d.x > 0 ? 1 : -1;
        else
            at->tile.z += d.z > 0 ? 1 : -1;
        at->from_m = to_m;
        check_work(s);
    }
}

static void begin_ray(shot *s)
{
    query_progress *p = s->progress;
    p->has_begun = true;
    p->tile = tile_at(s->left.origin_m);
    p->from_m = 0;
    p->bodies.count = 0;
    p->is_among_trees = false;
    surface_point at;
    uint64_t id;
    size_t triangles_left = QUERY_MAX_TRIANGLES;
    if (query_wants(s->view, HIT_MESH) &&
        static_meshes_cast(s->view->meshes, &s->left, &at, &id, &triangles_left))
        hit_surface(s, HIT_MESH, id, at);
    s->query->map.work += 0.5f * SHAPE_TEST_WORK * (float)(QUERY_MAX_TRIANGLES - triangles_left);
    p->met_too_many_triangles = triangles_left == 0;
}

/* Returns false if it has stopped. */
static bool cast_one(shot *s)
{
    forest_query *q = s->query;
    q->visit++;
    q->tried.count = 0;
    if (!s->progress->has_begun)
        begin_ray(s);
    else if (s->hit->what)
        s->left.reach_m = s->hit->at.distance_m;
    walk_tiles(s);
    q->map.work += 2 * BOUNDS_TEST_WORK * (float)s->view->bent_count;
    for (size_t i = 0; i < s->view->bent_count && (s->filter.wood || s->filter.leaves) && !s->must_stop; i++)
        if (reaches(&s->left, query_bent_bounds(q, &s->view->bent[i])) &&
            !was_tried_earlier(s, &s->view->bent[i]))
            cast_tree(s, &s->view->bent[i], &(pose_slot *){NULL});
    for (size_t i = 0; i < q->tried.count && s->must_stop; i++)
        id_map_set(&s->progress->tried_trees, q->tried.items[i], q);
    return !s->must_stop;
}

bool forest_query_cast(forest_query *q, const query_view *view, const ray *rays, size_t count,
                       query_hit *hits, query_progress *p)
{
    query_begin(q);
    for (; p->rays_done < count && !p->met_too_many_triangles; p->rays_done++) {
        const ray *r = &rays[p->rays_done];
        const float length = vec3_length(r->direction);
        if (!p->has_begun)
            hits[p->rays_done] = (query_hit){.leaf = -1, .light = 1};
        if (!query_is_in_world(r->origin_m) || !isnormal(length) || !(r->reach_m > 0))
            continue;
        const ray left = {r->origin_m, vec3_scale(r->direction, 1 / length),
                          minf(r->reach_m, QUERY_MAX_REACH_M)};
        if (!cast_one(&(shot){q, view, query_tree_filter(view), left, &hits[p->rays_done], .progress = p}))
            break;
        p->has_begun = false;
        id_map_clear(&p->tried_trees);
    }
    p->work = query_work(q);
    return p->rays_done == count || p->met_too_many_triangles;
}
