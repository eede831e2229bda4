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

static void cast_tree(shot *s, const placement *tree, pose_slot **slot)
{
    posed_tree *posed = query_first_visit(s->query, s->view, tree, slot);
    if (posed && posed_tree_cast(posed, &s->left, &s->filter, s->hit))
        s->left.reach_m = s->hit->at.distance_m;
}

static void cast_trees(shot *s, plot *p, float to_m)
{
    forest_query *q = s->query;
    if (p->drum_batch != q->poses.batch) {
        p->drum_batch = q->poses.batch;
        plot_index_drums(p, &q->map);
    }
    bvh_walk walk;
    bvh_walk_start(&walk, &p->drum_index, s->left.origin_m, s->left.direction);
    for (int32_t i; (i = bvh_walk_next(&walk, minf(s->left.reach_m, to_m))) >= 0;) {
        const plot_drum *d = &p->drums.items[i];
        if (!drum_is_in_line(&d->shape, &s->left))
            continue;
        plot_tree *tree = &p->trees.items[d->tree];
        if (tree->narrow_batch != q->poses.batch) {
            tree->narrow_batch = q->poses.batch;
            tree->slot = pose_cache_get(&q->poses, s->view, &tree->place);
            plot_narrow_drums(p, &q->map, tree);
            if (!drum_is_in_line(&d->shape, &s->left))
                continue;
        }
        cast_tree(s, &tree->place, &tree->slot);
    }
}

static void cast_debris(shot *s, plot *p, float to_m)
{
    if (p->debris_batch != s->query->poses.batch) {
        p->debris_batch = s->query->poses.batch;
        plot_index_debris(p, s->view->debris);
    }
    if (!p->bodies.count)
        return;
    bvh_walk walk;
    bvh_walk_start(&walk, &p->body_index, s->left.origin_m, s->left.direction);
    for (int32_t i; (i = bvh_walk_next(&walk, minf(s->left.reach_m, to_m))) >= 0;) {
        const debris_body *b = p->bodies.items[i];
        if (!reaches(&s->left, b->bounds))
            continue;
        const ray local = {query_into_body(b, s->left.origin_m),
                           quat_rotate(quat_inverse(b->pose.rotation), s->left.direction),
                           s->left.reach_m / b->scale};
        const tree_filter filter = query_body_filter(b);
        if (posed_tree_cast(pose_cache_at_rest(&s->query->poses, b->model), &local, &filter, s->hit)) {
            *s->hit = query_hit_on_body(b, *s->hit);
            s->left.reach_m = s->hit->at.distance_m;
        }
    }
}

/* The ground goes first, so that no tree behind a hill is posed. */
static void cast_plot(shot *s, plot *p, float from_m, float to_m)
{
    float ground_m;
    if (query_wants(s->view, HIT_GROUND) && ground_cast(&p->ground, &s->left, from_m, to_m, &ground_m))
        hit_surface(s, HIT_GROUND, 0, (surface_point){ray_point(&s->left, ground_m), .distance_m = ground_m});
    if (s->view->debris && query_wants(s->view, HIT_DEBRIS))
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
    int32_t x = query_tile_of(o.x), z = query_tile_of(o.z);
    for (float from_m = 0; from_m < s->left.reach_m;) {
        const float x_m = leaving_m(x, o.x, d.x), z_m = leaving_m(z, o.z, d.z);
        const float to_m = clampf(minf(x_m, z_m), from_m, s->left.reach_m);
        cast_plot(s, plot_map_get(&s->query->map, s->view, x, z), from_m, to_m);
        if (x_m < z_m)
            x += d.x > 0 ? 1 : -1;
        else
            z += d.z > 0 ? 1 : -1;
        from_m = to_m;
    }
}

static void cast_one(shot *s)
{
    surface_point at;
    uint64_t id;
    if (query_wants(s->view, HIT_MESH) && static_meshes_cast(s->view->meshes, &s->left, &at, &id))
        hit_surface(s, HIT_MESH, id, at);
    walk_tiles(s);
    for (size_t i = 0; i < s->view->bent_count && (s->filter.wood || s->filter.leaves); i++)
        if (reaches(&s->left, query_bent_bounds(s->query, &s->view->bent[i])))
            cast_tree(s, &s->view->bent[i], &(pose_slot *){NULL});
}

void forest_query_cast(forest_query *q, const query_view *view, const ray *rays, size_t count,
                       query_hit *hits)
{
    q->poses.batch++;
    for (size_t i = 0; i < count; i++) {
        const ray *r = &rays[i];
        const float length = vec3_length(r->direction);
        hits[i] = (query_hit){.leaf = -1};
        if (!query_is_in_world(r->origin_m) || !isnormal(length) || !(r->reach_m > 0))
            continue;
        q->visit++;
        const ray left = {r->origin_m, vec3_scale(r->direction, 1 / length),
                          minf(r->reach_m, QUERY_MAX_REACH_M)};
        cast_one(&(shot){q, view, query_tree_filter(view), left, &hits[i]});
    }
}
