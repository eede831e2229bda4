/* All that a sphere touches. */
#include "sim/query/forest.h"

typedef struct touch {
    forest_query *query;
    const query_view *view;
    sphere ball;
    query_progress *progress;
    query_hit *nearest; /* a heap, with the furthest first */
    size_t capacity;
    const debris_body *piece;
    query_hit on_piece, on_mesh; /* the nearest of each so far */
} touch;

static bool aabb_touches_sphere(aabb box, sphere ball)
{
    return vec3_distance(aabb_nearest(box, ball.centre_m), ball.centre_m) <= ball.radius_m;
}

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
    t->progress->total++;
    if (t->progress->kept < t->capacity) {
        size_t at = t->progress->kept++;
        for (; at && t->nearest[(at - 1) / 2].at.distance_m < hit->at.distance_m; at = (at - 1) / 2)
            t->nearest[at] = t->nearest[(at - 1) / 2];
        t->nearest[at] = *hit;
    } else if (t->progress->kept && hit->at.distance_m < t->nearest[0].at.distance_m) {
        sink(t->nearest, t->progress->kept, *hit);
    }
}

static void touch_tree(touch *t, const placement *tree)
{
    const tree_filter filter = query_tree_filter(t->view);
    if (t->view->is_removed && t->view->is_removed(t->view->context, tree->id))
        return;
    pose_slot *slot = pose_cache_get(&t->query->poses, t->view, tree);
    slot->visit = t->query->visit;
    const float wanted_m =
        t->progress->kept == t->capacity && t->capacity ? t->nearest[0].at.distance_m : INFINITY;
    const size_t counted = posed_tree_overlap(slot->posed, t->ball, wanted_m, &filter, collect, t);
    t->progress->total += counted;
    pose_cache_count(&t->query->poses, slot);
}

static void list_tree(touch *t, const placement *tree)
{
    if (id_map_get(&t->progress->tried_trees, tree->id))
        return;
    id_map_set(&t->progress->tried_trees, tree->id, t->query);
    LIST_PUSH(t->progress->trees, (tree_to_try){*tree, vec3_distance(tree->position_m, t->ball.centre_m)});
}

static int compare_distances(const void *left, const void *right)
{
    const tree_to_try *a = left, *b = right;
    if (a->distance_m != b->distance_m)
        return a->distance_m < b->distance_m ? 1 : -1;
    return (a->place.id < b->place.id) - (a->place.id > b->place.id);
}

/* The nearest will go first, so that they get the best poses, and most of the rest need only be counted. */
static void list_trees(touch *t, aabb box)
{
    for (int32_t z = tile_coordinate(box.low_m.z); z <= tile_coordinate(box.high_m.z); z++)
        for (int32_t x = tile_coordinate(box.low_m.x); x <= tile_coordinate(box.high_m.x); x++) {
            const indexed_tile *p = tile_index_get(&t->query->map, t->view, x, z);
            t->query->map.work += 3 * BOUNDS_TEST_WORK * (float)p->drums.count;
            LIST_EACH(const indexed_drum, d, p->drums)
                if (aabb_touches_sphere(drum_bounds(&d->swaying), t->ball))
                    list_tree(t, &p->trees.items[d->tree].place);
        }
    for (size_t i = 0; i < t->view->bent_count; i++) {
        const sphere bounds = query_bent_bounds(t->query, &t->view->bent[i]);
        if (vec3_distance(bounds.centre_m, t->ball.centre_m) <= bounds.radius_m + t->ball.radius_m)
            list_tree(t, &t->view->bent[i]);
    }
    LIST_SORT(t->progress->trees, compare_distances);
}

static void list_body(void *context, const debris_body *found)
{
    const touch *t = context;
    LIST_PUSH(t->progress->bodies, found->id);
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

static void touch_body(touch *t, const debris_body *found)
{
    if (!found)
        return;
    const tree_filter filter = query_body_filter(found);
    const sphere local = {query_into_body(found, t->ball.centre_m), t->ball.radius_m / found->scale};
    t->piece = found;
    posed_tree *at_rest = pose_cache_at_rest(&t->query->poses, found->model);
    posed_tree_overlap(at_rest, local, INFINITY, &filter, touch_part, t);
    t->query->poses.work += posed_tree_take_work(at_rest);
    hand_in(t, &t->on_piece);
}

static void touch_triangle(void *context, uint64_t mesh_id, const triangle *corners, aabb *rest)
{
    touch *t = context;
    if (t->on_mesh.id != mesh_id)
        hand_in(t, &t->on_mesh);
    const surface_point at = triangle_nearest(corners, t->ball.centre_m);
    if (at.distance_m > t->ball.radius_m)
        return;
    keep_nearer(&t->on_mesh, (query_hit){.what = HIT_MESH, .leaf = -1, .id = mesh_id, .at = at});
    *rest = aabb_around(t->ball.centre_m, t->on_mesh.at.distance_m);
}

static void touch_meshes(touch *t, aabb box)
{
    size_t triangles_left = QUERY_MAX_TRIANGLES;
    static_meshes_visit(t->view->meshes, box, touch_triangle, t, &triangles_left);
    hand_in(t, &t->on_mesh);
    t->query->map.work += SHAPE_TEST_WORK * (float)(QUERY_MAX_TRIANGLES - triangles_left);
    t->progress->met_too_many_triangles = triangles_left == 0;
}

static void touch_ground(touch *t)
{
    const vec3 at_m = t->ball.centre_m;
    const ground_patch *patch =
        &tile_index_get(&t->query->map, t->view, tile_coordinate(at_m.x), tile_coordinate(at_m.z))->ground;
    const surface_point at = ground_nearest(patch->height_m, patch->context, at_m);
    if (at.distance_m <= t->ball.radius_m)
        collect(t, &(query_hit){.what = HIT_GROUND, .leaf = -1, .at = at});
}

static void begin(touch *t)
{
    const aabb box = aabb_around(t->ball.centre_m, t->ball.radius_m);
    t->progress->has_begun = true;
    if (query_wants(t->view, HIT_WOOD) || query_wants(t->view, HIT_LEAF))
        list_trees(t, box);
    if (t->view->debris && query_wants(t->view, HIT_DEBRIS))
        debris_visit(t->view->debris, box, list_body, t);
    if (query_wants(t->view, HIT_MESH))
        touch_meshes(t, box);
    if (query_wants(t->view, HIT_GROUND))
        touch_ground(t);
}

bool forest_query_overlap(forest_query *q, const query_view *view, sphere ball, query_hit *hits,
                          size_t capacity, query_progress *p)
{
    if (!query_is_in_world(ball.centre_m) || !(ball.radius_m >= 0))
        return true;
    ball.radius_m = minf(ball.radius_m, QUERY_MAX_RADIUS_M);
    query_begin(q);
    q->visit++;
    touch t = {q, view, ball, p, hits, .capacity = capacity};
    if (!p->has_begun)
        begin(&t);
    while (p->trees.count + p->bodies.count > 0 && !p->met_too_many_triangles && query_work(q) < p->most_work)
        if (p->trees.count)
            touch_tree(&t, &p->trees.items[--p->trees.count].place);
        else
            touch_body(&t, debris_find(view->debris, p->bodies.items[--p->bodies.count]));
    p->work = query_work(q);
    if (p->trees.count + p->bodies.count > 0)
        return p->met_too_many_triangles;
    for (size_t left = p->kept; left > 1;) {
        const query_hit last = hits[--left];
        hits[left] = hits[0];
        sink(hits, left, last);
    }
    return true;
}
