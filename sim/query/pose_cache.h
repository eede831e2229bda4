/* The trees that queries have posed, and the models at rest, which debris is made of. */
#pragma once

#include "proto/base/id_map.h"
#include "proto/base/memory.h"
#include "sim/query/outline.h"
#include "sim/query/query.h"

typedef struct pose_slot {
    posed_tree *posed;
    placement place;
    uint64_t key, batch;
    uint64_t visit; /* the last ray or sphere that was tried against it */
    size_t bytes;   /* as last counted */
    bool is_posed, is_outlined;
    drum drums[OUTLINE_DRUMS]; /* of this pose, once a ray has needed them */
} pose_slot;

typedef struct pose_cache {
    const scene *scene;
    uint64_t batch;
    size_t capacity, count, hand;
    size_t most_bytes, bytes;
    float work; /* adds up until it is cleared */
    pose_slot *slots;
    id_map by_tree;
    LIST(vec3) bends;
    id_map models, masks;
} pose_cache;

pose_cache pose_cache_open(const scene *s, size_t capacity, size_t most_bytes);
void pose_cache_close(pose_cache *cache);

void pose_cache_paint_masks(pose_cache *cache);

/* The tree as this batch sees it. The slot is the tree's until the next call. */
pose_slot *pose_cache_get(pose_cache *cache, const query_view *view, const placement *tree);

/* Counts the work and the memory that a slot's tree has taken since the last call. */
void pose_cache_count(pose_cache *cache, pose_slot *slot);

/* Whether a slot from an earlier call is still what that would return. */
static inline bool pose_slot_holds(const pose_slot *slot, const pose_cache *cache, uint64_t tree)
{
    return slot && slot->batch == cache->batch && slot->place.id == tree;
}

/* The model with no bend, at the origin. */
posed_tree *pose_cache_at_rest(pose_cache *cache, const tree_model *model);
