/* All that a sphere touches. */
#include "sim/query/forest.h"

typedef struct touch {
    forest_query *query;
    const query_view *view;
    sphere ball;
    id_map tried_trees;
    query_hit *nearest; /* a heap, with the furthest first */
    size_t capacity, kept, total;
    const debris_body *piece;
    query_hit on_piece, on_mesh; /* the nearest of each so far */
} touch;

static void sink(query_hit *heap, size_t count, query_hit hit)
{
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].at.distance_m > heap[child].at.distance_m;
        if (heap[child].at.distance_m <= hit.at.distance_m)
            break;
        heap[at] = heap[child];
    }
    heap[at] = hit;
}

static void collect(void *context, const query_hit *hit)
{
    touch *t = context;
    t->total++;
    if (t->kept < t->capacity) {
        size_t at = t->kept++;
        for (; at && t->nearest[(at - 1) / 2].at.distance_m < hit->at.distance_m; at = (at - 1) / 2)
            t->nearest[at] = t->nearest[(at - 1) / 2];
        t->nearest[at] = *hit;
    } else if (t->kept && hit->at.distance_m < t->nearest[0].at.distance_m) {
        sink(t->nearest, t->kept, *hit);
    }
}

static void touch_tree(touch *t, const placement *tree)
{
    /* A slot's mark would be lost if the sphere reached more trees than are kept. */
    if (id_map_get(&t->tried_trees, tree->id))
        return;
    if (!id_map_put(&t->tried_trees, tree->id, t))
        abort();
    const tree_filter filter = query_tree_filter(t->view);
    posed_tree *posed = query_first_visit(t->query, t->view, tree, &(pose_slot *){NULL});
    if (posed)
        posed_tree_overlap(posed, t->ball, &filter, collect, t);
}

static void touch_trees(touch *t, aabb box)
{
    for (int32_t z = query_tile_of(box.low_m.z); z <= query_tile_of(box.high_m.z); z++)
        for (int32_t x = query_tile_of(box.low_m.x); x <= query_tile_of(box.high_m.x); x++) {
            const plot *p = plot_map_get(&t->query->map, t->view, x, z);
            for (size_t i = 0; i < p->drums.count; i++)
                if (aabb_overlaps(box, drum_bounds(&p->drums.items[i].swaying)))
                    touch_tree(t, &p->trees.items[p->drums.items[i].tree].place);
        }
    for (size_t i = 0; i < t->view->bent_count; i++) {
        const sphere bounds = query_bent_bounds(t->query, &t->view->bent[i]);
        if (vec3_distance(bounds.centre_m, t->ball.centre_m) <= bounds.radius_m + t->ball.radius_m)
            touch_tree(t, &t->view->bent[i]);
    }
}

static void keep_nearer(query_hit *best, query_hit hit)
{
    if (!best->what || hit.at.distance_m < best->at.distance_m)
        *best = hit;
}

static void hand_in(touch *t, query_hit *best)
{
    if (best->what)
        collect(t, best);
    best->what = HIT_NOTHING;
}

static void touch_part(void *context, const query_hit *hit)
{
    touch *t = context;
    keep_nearer(&t->on_piece, query_hit_on_body(t->piece, *hit));
}

static void touch_body(void *context, const debris_body *found)
{
    touch *t = context;
    const tree_filter filter = query_body_filter(found);
    const sphere local = {query_into_body(found, t->ball.centre_m), t->ball.radius_m / found->scale};
    t->piece = found;
    posed_tree_overlap(pose_cache_at_rest(&t->query->poses, found->model), local, &filter, touch_part, t);
    hand_in(t, &t->on_piece);
}

static void touch_triangle(void *context, uint64_t mesh_id, const triangle *corners)
{
    touch *t = context;
    if (t->on_mesh.id != mesh_id)
        hand_in(t, &t->on_mesh);
    const surface_point at = triangle_nearest(corners, t->ball.centre_m);
    if (at.distance_m <= t->ball.radius_m)
        keep_nearer(&t->on_mesh, (query_hit){.what = HIT_MESH, .leaf = -1, .id = mesh_id, .at = at});
}

static void touch_ground(touch *t)
{
    const vec3 at_m = t->ball.centre_m;
    const ground_patch *patch =
        &plot_map_get(&t->query->map, t->view, query_tile_of(at_m.x), query_tile_of(at_m.z))->ground;
    const surface_point at = ground_nearest(patch->height_m, patch->context, at_m);
    if (at.distance_m <= t->ball.radius_m)
        collect(t, &(query_hit){.what = HIT_GROUND, .leaf = -1, .at = at});
}

size_t forest_query_overlap(forest_query *q, const query_view *view, sphere ball, query_hit *hits,
                            size_t capacity)
{
    if (!query_is_in_world(ball.centre_m) || !(ball.radius_m >= 0))
        return 0;
    ball.radius_m = minf(ball.radius_m, QUERY_MAX_RADIUS_M);
    q->poses.batch++;
    q->visit++;
    touch t = {q, view, ball, .nearest = hits, .capacity = capacity};
    const aabb box = aabb_around(ball.centre_m, ball.radius_m);
    if (query_wants(view, HIT_WOOD) || query_wants(view, HIT_LEAF))
        touch_trees(&t, box);
    if (view->debris && query_wants(view, HIT_DEBRIS))
        debris_visit(view->debris, box, touch_body, &t);
    if (query_wants(view, HIT_MESH))
        static_meshes_visit(view->meshes, box, touch_triangle, &t);
    hand_in(&t, &t.on_mesh);
    if (query_wants(view, HIT_GROUND))
        touch_ground(&t);
    id_map_free(&t.tried_trees);

    while (t.kept > 1) {
        const query_hit last = hits[--t.kept];
        hits[t.kept] = hits[0];
        sink(hits, t.kept, last);
    }
    return t.total;
}
