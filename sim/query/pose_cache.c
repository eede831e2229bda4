#include "sim/query/pose_cache.h"

#include <string.h>

#include "sim/cost/work.h"

enum {
    EVICTION_TRIES = 16
};

/* About 6 ms, once for each kind of foliage. */
#define LEAF_MASK_WORK (0.006f * WORK_A_THREAD_SECOND)

typedef struct known_model {
    tree_index *index;
    posed_tree *at_rest;
} known_model;

pose_cache pose_cache_open(const scene *s, size_t capacity, size_t most_bytes)
{
    capacity = capacity ? capacity : 1;
    return (pose_cache){
        .scene = s, .capacity = capacity, .most_bytes = most_bytes, .slots = NEW(pose_slot, capacity)};
}

void pose_cache_close(pose_cache *cache)
{
    for (size_t i = 0; i < cache->count; i++)
        posed_tree_free(cache->slots[i].posed);
    size_t cursor = 0;
    for (known_model *known; (known = id_map_next(&cache->models, &cursor));) {
        posed_tree_free(known->at_rest);
        tree_index_free(known->index);
    }
    id_map_free_with_values(&cache->models);
    id_map_free_with_values(&cache->masks);
    id_map_free(&cache->by_tree);
    FREE_ALL(cache->slots, cache->bends.items);
}

/* Painting one is slow, so the models that look alike share it. */
static const leaf_mask *mask_of(pose_cache *cache, const tree_model *model)
{
    if (model->skeleton.leaf_count == 0)
        return NULL;
    const scene_model *m = cache->scene->models;
    while (m->model != model)
        m++;
    const float aspect = foliage_aspect(&model->skeleton);
    const uint64_t key = (uint64_t)m->look.foliage << 32 | (uint32_t)(1000 * aspect);
    leaf_mask *mask = id_map_get(&cache->masks, key);
    if (mask)
        return mask;
    mask = id_map_get_or_new(&cache->masks, key, sizeof *mask);
    leaf_mask_paint(mask, &m->look, aspect);
    cache->work += LEAF_MASK_WORK;
    return mask;
}

void pose_cache_paint_masks(pose_cache *cache)
{
    for (uint32_t i = 0; i < cache->scene->model_count; i++)
        mask_of(cache, cache->scene->models[i].model);
}

static known_model *know(pose_cache *cache, const tree_model *model)
{
    known_model *known = id_map_get_or_new(&cache->models, (uintptr_t)model, sizeof *known);
    if (known->index)
        return known;
    known->index = tree_index_new(model, mask_of(cache, model));
    cache->work += INDEX_WORK_A_BOX * (float)model->skeleton.joint_count;
    return known;
}

/* The longest unused of the next few, which no longer holds its tree. */
static pose_slot *vacate(pose_cache *cache)
{
    pose_slot *slot = &cache->slots[cache->hand];
    for (int i = 0; i < EVICTION_TRIES; i++, cache->hand = (cache->hand + 1) % cache->count) {
        pose_slot *other = &cache->slots[cache->hand];
        if (other->is_posed && (!slot->is_posed || other->visit < slot->visit))
            slot = other;
    }
    if (slot->is_posed)
        id_map_remove(&cache->by_tree, slot->place.id);
    *slot = (pose_slot){.posed = slot->posed, .bytes = slot->bytes};
    return slot;
}

static pose_slot *claim(pose_cache *cache, uint64_t tree)
{
    pose_slot *slot = NULL;
    while (cache->bytes > cache->most_bytes) {
        slot = vacate(cache);
        posed_tree_free(slot->posed);
        slot->posed = posed_tree_new();
        pose_cache_count(cache, slot);
    }
    if (!slot && cache->count < cache->capacity) {
        slot = &cache->slots[cache->count++];
        slot->posed = posed_tree_new();
    }
    slot = slot ? slot : vacate(cache);
    id_map_set(&cache->by_tree, tree, slot);
    return slot;
}

void pose_cache_count(pose_cache *cache, pose_slot *slot)
{
    cache->work += posed_tree_take_work(slot->posed);
    cache->bytes -= slot->bytes;
    cache->bytes += slot->bytes = posed_tree_bytes(slot->posed);
}

pose_slot *pose_cache_get(pose_cache *cache, const query_view *view, const placement *tree)
{
    pose_slot *slot = id_map_get(&cache->by_tree, tree->id);
    if (pose_slot_holds(slot, cache, tree->id))
        return slot;
    if (!slot)
        slot = claim(cache, tree->id);
    const uint64_t key = view->pose_key(view->context, tree);
    slot->batch = cache->batch;
    if (slot->is_posed && slot->key == key)
        return slot;

    const tree_model *model = cache->scene->models[tree->model].model;
    tree_pose pose = {.bends = LIST_RESERVE(cache->bends, model->skeleton.joint_count)};
    view->pose(view->context, tree, &pose);
    posed_tree_set(slot->posed, know(cache, model)->index, tree, &pose);
    slot->place = *tree;
    slot->key = key;
    slot->is_posed = true;
    slot->is_outlined = false;
    pose_cache_count(cache, slot);
    return slot;
}

posed_tree *pose_cache_at_rest(pose_cache *cache, const tree_model *model)
{
    known_model *known = know(cache, model);
    if (!known->at_rest) {
        const tree_pose pose = {.bends = LIST_RESERVE(cache->bends, model->skeleton.joint_count)};
        memset(pose.bends, 0, model->skeleton.joint_count * sizeof(vec3));
        known->at_rest = posed_tree_new();
        posed_tree_set(known->at_rest, known->index, &(placement){.rotation = QUAT_IDENTITY, .scale = 1},
                       &pose);
    }
    return known->at_rest;
}
