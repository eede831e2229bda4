#include "sim/world/changes.h"

#include "sim/model/strength.h"

static float reach_m_of(const scene *s, const placement *place)
{
    const sphere bounds = s->models[place->model].model->bounds;
    return (vec3_length(bounds.centre_m) + bounds.radius_m) * place->scale;
}

changes changes_open(const scene *s)
{
    changes c = {.scene = s};
    float scales[SCENE_MAX_MODELS] = {0};
    for (uint32_t i = 0; i < s->tree_count; i++)
        scales[s->trees[i].model] = maxf(scales[s->trees[i].model], s->trees[i].scale);
    for (uint32_t model = 0; model < s->model_count; model++)
        c.reach_m = maxf(c.reach_m, reach_m_of(s, &(placement){.model = model, .scale = scales[model]}));
    return c;
}

void changes_close(changes *c)
{
    size_t cursor = 0;
    for (tree_change *change; (change = id_map_next(&c->by_tree, &cursor));) {
        free(change->pieces.items);
        free(change->severed);
    }
    cursor = 0;
    for (tile_changes *held; (held = id_map_next(&c->by_tile, &cursor));) {
        free(held->trees.items);
        free(held->planted.items);
        free(held->planted_trees.items);
    }
    for (size_t i = 0; i < c->planted.count; i++)
        free(c->planted.items[i]);
    id_map_free_with_values(&c->by_tree);
    id_map_free_with_values(&c->by_tile);
    id_map_free(&c->planted_ids);
    free(c->planted.items);
    free(c->news.items);
}

int64_t changes_find_tree(const changes *c, uint64_t id)
{
    const tree_change *planted = id_map_get(&c->planted_ids, id);
    return planted ? planted->tree : scene_find_tree(c->scene, id);
}

bool change_has_joint(const tree_change *change, const skeleton *s, uint32_t joint)
{
    if (joint >= s->joint_count || change_has_felled(change))
        return false;
    for (int32_t at = (int32_t)joint; change && at >= 0; at = s->joints[at].parent)
        if (joint_set_has(change->severed, (uint32_t)at))
            return false;
    return true;
}

const tree_piece *change_piece(const tree_change *change, uint32_t joint)
{
    for (size_t i = change ? change->pieces.count : 0; i-- > 0;)
        if (change->pieces.items[i].joint == joint)
            return &change->pieces.items[i];
    return NULL;
}

typedef struct search {
    const changes *changes;
    sphere ball;
    float margin_share;
    tree_visit *visit;
    void *context;
} search;

static void visit_if_near(const search *s, uint32_t tree, const placement *place, bool may_have_changed)
{
    const float far_m = s->ball.radius_m + (1 + s->margin_share) * s->changes->reach_m;
    if (fabsf(place->position_m.x - s->ball.centre_m.x) > far_m ||
        fabsf(place->position_m.z - s->ball.centre_m.z) > far_m)
        return;
    const sphere bounds = sphere_placed(place, s->changes->scene->models[place->model].model->bounds);
    const float apart_m = s->ball.radius_m + bounds.radius_m * (1 + s->margin_share);
    const vec3 to_m = vec3_sub(bounds.centre_m, s->ball.centre_m);
    if (vec3_dot(to_m, to_m) <= apart_m * apart_m &&
        !(may_have_changed && change_has_felled(changes_of(s->changes, tree))))
        s->visit(s->context, tree, place);
}

void changes_visit(const changes *c, sphere ball, float margin_share, tree_visit *visit, void *context)
{
    const search s = {c, ball, margin_share, visit, context};
    const float far_m = ball.radius_m + (1 + margin_share) * c->reach_m;
    const tile_key low = tile_at(vec3_sub(ball.centre_m, (vec3){far_m, 0, far_m}));
    const tile_key high = tile_at(vec3_add(ball.centre_m, (vec3){far_m, 0, far_m}));
    for (tile_key key = low; key.z <= high.z; key.z++)
        for (key.x = low.x; key.x <= high.x; key.x++) {
            const tree_span span = scene_tile(c->scene, key.x, key.z);
            const tile_changes *changed = changes_in(c, key);
            for (uint32_t tree = span.first; tree < span.first + span.count; tree++)
                visit_if_near(&s, tree, &c->scene->trees[tree], changed);
            for (size_t i = 0; changed && i < changed->planted_trees.count; i++)
                visit_if_near(&s, changed->planted_trees.items[i],
                              changes_placement(c, changed->planted_trees.items[i]), true);
        }
}

static void *find_or_add(id_map *map, uint64_t id, size_t size)
{
    void *found = id_map_get(map, id);
    if (!found && !id_map_put(map, id, found = memory_new(1, size)))
        abort();
    return found;
}

static tile_changes *tile_of(changes *c, uint32_t tree)
{
    return find_or_add(&c->by_tile, tile_id(tile_at(changes_placement(c, tree)->position_m)),
                       sizeof(tile_changes));
}

static tree_change *change(changes *c, uint32_t tree)
{
    tree_change *found = find_or_add(&c->by_tree, tree, sizeof(tree_change));
    if (found->revision++ == 0) {
        tile_changes *home = tile_of(c, tree);
        LIST_PUSH(home->trees, found);
    }
    if (!found->is_news)
        LIST_PUSH(c->news, found);
    found->tree = tree;
    found->is_news = true;
    return found;
}

uint32_t changes_plant(changes *c, const placement *place)
{
    const uint32_t tree = c->scene->tree_count + (uint32_t)c->planted.count;
    LIST_PUSH(c->planted, (placement *)memory_copy(place, 1, sizeof *place));
    if (!id_map_put(&c->planted_ids, place->id, change(c, tree)))
        abort();
    tile_changes *home = tile_of(c, tree);
    LIST_PUSH(home->planted, *place);
    LIST_PUSH(home->planted_trees, tree);
    c->reach_m = maxf(c->reach_m, reach_m_of(c->scene, place));
    return tree;
}

void changes_remove(changes *c, uint32_t tree)
{
    tree_change *changed = change(c, tree);
    changed->removed = true;
    for (size_t i = 0; i < changed->pieces.count; i++)
        changed->pieces.items[i].state = PIECE_GONE;
    c->removals++;
}

void changes_shed(changes *c, uint32_t tree, float share)
{
    change(c, tree)->shed_share = share;
}

void changes_sever(changes *c, uint32_t tree, tree_piece piece)
{
    const placement *place = changes_placement(c, tree);
    const tree_model *model = c->scene->models[place->model].model;
    const skeleton *s = &model->skeleton;
    tree_change *changed = change(c, tree);
    changed->severed = changed->severed ? changed->severed : NEW(uint64_t, joint_set_words(s->joint_count));
    joint_set_add(changed->severed, piece.joint);
    LIST_PUSH(changed->pieces, piece);
    c->piece_count++;
    strength_add_relief_m(model, piece.joint, place->scale, changed->relief_m);
    tile_changes *home = tile_of(c, tree);
    home->most_relief_m = maxf(home->most_relief_m, change_relief_m(changed));
    changed->bare = true;
    for (uint32_t i = 0; i < s->level_end[0]; i++)
        changed->bare &= s->joints[i].parent >= 0 || joint_set_has(changed->severed, i);
}

void changes_settle(changes *c, uint32_t tree, uint32_t joint, piece_state state, const transform *pose)
{
    tree_piece *piece = (tree_piece *)change_piece(change(c, tree), joint);
    piece->state = state;
    piece->pose = pose ? *pose : piece->pose;
}

void changes_clear_news(changes *c)
{
    for (size_t i = 0; i < c->news.count; i++)
        c->news.items[i]->is_news = false;
    c->news.count = 0;
}
