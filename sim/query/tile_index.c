#include "sim/query/tile_index.h"

#include "sim/cost/work.h"

enum {
    MOST_TILES = 256 /* then all are forgotten */
};

/* Trees are listed for this much more sway than was asked for, so that a rising wind does not list them anew
 * at every tick. */
#define SWAY_SPARE 1.2f
#define MOST_SWAY_SHARE 2.0f

tile_index tile_index_open(const scene *s)
{
    tile_index map = {.scene = s, .outlines = NEW(outline *, s->model_count)};
    for (const placement *tree = s->trees; tree < s->trees + s->tree_count; tree++) {
        const tree_model *model = s->models[tree->model].model;
        const float reach_m = vec3_length(model->bounds.centre_m) + model->bounds.radius_m;
        map.reach_m = maxf(map.reach_m, tree->scale * reach_m);
    }
    return map;
}

static void forget_tiles(tile_index *map)
{
    size_t cursor = 0;
    for (indexed_tile *p; (p = id_map_next(&map->tiles, &cursor));) {
        FREE_ALL(p->trees.items, p->drums.items, p->bodies.items);
        bvh_free(&p->drum_index);
        bvh_free(&p->body_index);
    }
    id_map_free_with_values(&map->tiles);
}

void tile_index_close(tile_index *map)
{
    forget_tiles(map);
    for (uint32_t i = 0; i < map->scene->model_count; i++)
        memory_free(map->outlines[i]);
    memory_free(map->outlines);
}

const outline *tile_index_outline(tile_index *map, uint32_t model)
{
    if (!map->outlines[model])
        map->outlines[model] = outline_new(&map->scene->models[model].model->skeleton);
    return map->outlines[model];
}

static void list_trees(tile_index *map, indexed_tile *p, const query_view *view, const placement *trees,
                       size_t count)
{
    map->work += 2 * BOUNDS_TEST_WORK * (float)count;
    for (size_t at = 0; at < count; at++) {
        const placement *tree = &trees[at];
        const outline *o = tile_index_outline(map, tree->model);
        if (!aabb_overlaps(p->square,
                           aabb_around(tree->position_m, tree->scale * o->reach_m * (1 + p->sway_share))))
            continue;
        const uint32_t first = (uint32_t)p->drums.count;
        map->work += SHAPE_TEST_WORK * OUTLINE_DRUMS;
        drum drums[OUTLINE_DRUMS];
        outline_swaying(o, tree, p->sway_share, drums);
        for (uint32_t i = 0; i < OUTLINE_DRUMS; i++)
            if (o->drums[i].high_m > o->drums[i].low_m && aabb_overlaps(p->square, drum_bounds(&drums[i]))) {
                LIST_PUSH(p->drums, (indexed_drum){drums[i], (uint32_t)p->trees.count, i, drums[i]});
                p->top_m = maxf(p->top_m, drums[i].high_m);
            }
        if (p->drums.count > first && !(view->is_removed && view->is_removed(view->context, tree->id)))
            LIST_PUSH(p->trees, (indexed_tree){NULL, 0, first, (uint32_t)p->drums.count - first, *tree});
        else
            p->drums.count = first;
    }
}

static void list_all_trees(tile_index *map, indexed_tile *p, const query_view *view, int32_t tile_x,
                           int32_t tile_z)
{
    p->trees.count = p->drums.count = 0;
    p->top_m = -INFINITY;
    bvh_free(&p->drum_index);
    const int32_t rings = 1 + (int32_t)(map->reach_m / SCENE_TILE_M);
    for (int32_t z = tile_z - rings; z <= tile_z + rings; z++)
        for (int32_t x = tile_x - rings; x <= tile_x + rings; x++) {
            const tree_span span = scene_tile(map->scene, x, z);
            if (span.count)
                list_trees(map, p, view, map->scene->trees + span.first, span.count);
            const placement *planted = NULL;
            const size_t count = view->planted ? view->planted(view->context, x, z, &planted) : 0;
            list_trees(map, p, view, planted, count);
        }
}

static float scene_height_m(void *context, float x_m, float z_m)
{
    return scene_ground_m(context, x_m, z_m);
}

indexed_tile *tile_index_get(tile_index *map, const query_view *view, int32_t tile_x, int32_t tile_z)
{
    const uint64_t key = tile_id((tile_key){tile_x, tile_z});
    indexed_tile *p = id_map_get(&map->tiles, key);
    if (!p) {
        if (map->tiles.count >= MOST_TILES)
            forget_tiles(map);
        const float west_m = SCENE_TILE_M * (float)tile_x, north_m = SCENE_TILE_M * (float)tile_z;
        p = NEW(indexed_tile, 1);
        p->square = (aabb){{west_m, -1e9f, north_m}, {west_m + SCENE_TILE_M, 1e9f, north_m + SCENE_TILE_M}};
        p->ground = ground_survey(scene_height_m, (void *)map->scene, west_m, north_m, SCENE_TILE_M);
        p->sway_share = -1;
        map->work += FRESH_TILE_WORK;
        id_map_set(&map->tiles, key, p);
    }
    const bool is_blown = view->is_blown && view->is_blown(view->context, tile_x, tile_z);
    const float share = clampf(view->sway_share, is_blown ? 1.0f : 0.0f, MOST_SWAY_SHARE);
    if (p->planting_key != view->planting_key || p->sway_share < share || p->sway_share > 2 * share + 0.02f) {
        p->planting_key = view->planting_key;
        p->sway_share = SWAY_SPARE * share;
        list_all_trees(map, p, view, tile_x, tile_z);
    }
    return p;
}

void tile_index_drums(indexed_tile *p, tile_index *map)
{
    aabb *boxes = NEW(aabb, p->drums.count);
    if (!p->drum_index.node_count) {
        /* Grouped as they are at rest, which is nearer to how most rays find them. */
        LIST_EACH(const indexed_tree, tree, p->trees) {
            drum still[OUTLINE_DRUMS];
            outline_swaying(tile_index_outline(map, tree->place.model), &tree->place, 0, still);
            for (uint32_t at = tree->first_drum; at < tree->first_drum + tree->drum_count; at++)
                boxes[at] = drum_bounds(&still[p->drums.items[at].index]);
        }
        p->drum_index = bvh_build(boxes, (uint32_t)p->drums.count);
        map->work += INDEX_WORK_A_BOX * (float)p->drums.count;
    }
    map->work += 3 * BOUNDS_TEST_WORK * (float)p->drums.count;
    for (size_t i = 0; i < p->drums.count; i++) {
        p->drums.items[i].shape = p->drums.items[i].swaying;
        boxes[i] = drum_bounds(&p->drums.items[i].shape);
    }
    bvh_refit(&p->drum_index, boxes);
    memory_free(boxes);
}

void tile_narrow_drums(indexed_tile *p, tile_index *map, const indexed_tree *tree)
{
    pose_slot *slot = tree->slot;
    if (!slot->is_outlined) {
        outline_posed(tile_index_outline(map, tree->place.model), &tree->place,
                      posed_tree_joints(slot->posed), slot->drums);
        map->work +=
            BOUNDS_TEST_WORK * (float)map->scene->models[tree->place.model].model->skeleton.joint_count;
    }
    slot->is_outlined = true;
    for (uint32_t at = tree->first_drum; at < tree->first_drum + tree->drum_count; at++) {
        indexed_drum *d = &p->drums.items[at];
        d->shape = slot->drums[d->index];
        const aabb box = drum_bounds(&d->shape);
        bvh_shrink(&p->drum_index, at, aabb_overlaps(p->square, box) ? box : AABB_EMPTY);
    }
}

static void list_body(void *context, const debris_body *found)
{
    indexed_tile *p = context;
    LIST_PUSH(p->bodies, found);
}

void tile_index_debris(indexed_tile *p, tile_index *map, const debris_field *field)
{
    p->bodies.count = 0;
    debris_visit(field, p->square, list_body, p);
    aabb *boxes = NEW(aabb, p->bodies.count);
    for (size_t i = 0; i < p->bodies.count; i++)
        boxes[i] = aabb_around(p->bodies.items[i]->bounds.centre_m, p->bodies.items[i]->bounds.radius_m);
    map->work += INDEX_WORK_A_BOX * (float)p->bodies.count;
    bvh_free(&p->body_index);
    p->body_index = bvh_build(boxes, (uint32_t)p->bodies.count);
    memory_free(boxes);
}
