/* How the forest differs from its scene: trees planted, removed, broken and stripped. A tree is named by its
 * place in the scene, and planted ones count on from there. */
#pragma once

#include "proto/base/id_map.h"
#include "proto/base/memory.h"
#include "proto/pose/piece.h"
#include "sim/world/scene.h"

enum {
    CHANGES_MAX_PLANTED = 1000000,
    CHANGES_MAX_PIECES = 2000000,
};

typedef struct tree_change {
    uint32_t tree;
    uint32_t revision; /* rises with every change */
    bool removed;
    bool bare; /* no joint is left standing */
    bool is_news;
    float shed_share;
    float
        relief_m[SKELETON_MAX_LEVELS]; /* about how far each level has sprung back, relieved of its pieces */
    LIST(tree_piece) pieces;
    uint64_t *severed; /* the set of the pieces' joints, or NULL */
} tree_change;

typedef struct tile_changes {
    LIST(tree_change *) trees;
    float most_relief_m;
    LIST(placement) planted;
    LIST(uint32_t) planted_trees; /* in the same order */
} tile_changes;

/* Zero it and set `scene`. */
typedef struct changes {
    const scene *scene;
    id_map by_tree, by_tile;
    id_map planted_ids;        /* to their tree_change */
    LIST(placement *) planted; /* each stays where it is */
    LIST(tree_change *) news;  /* since changes_clear_news() */
    size_t piece_count;
    size_t removals;
    float reach_m; /* from any tree's foot to its furthest leaf */
} changes;

changes changes_open(const scene *s);
void changes_close(changes *c);

static inline const placement *changes_placement(const changes *c, uint32_t tree)
{
    return tree < c->scene->tree_count ? &c->scene->trees[tree]
                                       : c->planted.items[tree - c->scene->tree_count];
}

/* The tree with this id, even if it has been removed, or -1. */
int64_t changes_find_tree(const changes *c, uint64_t id);

/* Each is NULL where nothing has changed. */
static inline const tree_change *changes_of(const changes *c, uint32_t tree)
{
    return c->by_tree.count ? id_map_get(&c->by_tree, tree) : NULL;
}

static inline const tile_changes *changes_in(const changes *c, tile_key key)
{
    return c->by_tile.count ? id_map_get(&c->by_tile, tile_id(key)) : NULL;
}

static inline bool change_has_felled(const tree_change *change)
{
    return change && (change->removed || change->bare);
}

static inline float change_relief_m(const tree_change *change)
{
    float sum_m = 0;
    for (int level = 0; level < SKELETON_MAX_LEVELS; level++)
        sum_m += change->relief_m[level];
    return sum_m;
}

/* Whether a joint is part of the standing tree. `change` may be NULL. */
bool change_has_joint(const tree_change *change, const skeleton *s, uint32_t joint);

/* NULL if that joint was never severed. */
const tree_piece *change_piece(const tree_change *change, uint32_t joint);

/* Visits each standing tree whose bounds, widened by `margin_share` of themselves, touch a sphere. */
typedef void tree_visit(void *context, uint32_t tree, const placement *place);
void changes_visit(const changes *c, sphere ball, float margin_share, tree_visit *visit, void *context);

/* The id is not in use. Returns the tree. */
uint32_t changes_plant(changes *c, const placement *place);
void changes_remove(changes *c, uint32_t tree);
void changes_shed(changes *c, uint32_t tree, float share);

/* Adds a piece that is part of the standing tree. */
void changes_sever(changes *c, uint32_t tree, tree_piece piece);

/* Moves a piece on to a later state. `pose` may be NULL. */
void changes_settle(changes *c, uint32_t tree, uint32_t joint, piece_state state, const transform *pose);

void changes_clear_news(changes *c);
