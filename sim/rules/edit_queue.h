/* Edits that the log has handed back, waiting for their ticks. They apply in order of tick, and then of the
 * log. A zeroed queue is empty. */
#pragma once

#include "proto/base/id_map.h"
#include "proto/base/memory.h"
#include "proto/wire/edit.h"

typedef struct waiting_edit {
    edit edit; /* owns its bulk */
    uint64_t due_tick, order;
    uint64_t sender; /* the connection that is told if it never applies, or 0 */
    bool ours;       /* the falls that it begins are reported here */
} waiting_edit;

/* What one waiting edit, or one record of a waiting report, will do to a tree or a mesh. */
typedef struct waiting_change {
    const waiting_edit *source;
    edit_kind kind; /* a reported break counts as a sever, and only a crush as a report */
    uint32_t joint;
} waiting_change;

typedef struct waiting_changes {
    const waiting_change *items;
    size_t count;
} waiting_changes;

typedef struct edit_queue {
    LIST(waiting_edit *) heap;
    uint64_t added;
    id_map by_subject;
} edit_queue;

static inline bool edit_is_field(edit_kind kind)
{
    return kind >= EDIT_GUST && kind <= EDIT_ATTRACTOR;
}

static inline bool edit_is_of_mesh(edit_kind kind)
{
    return kind == EDIT_ADD_MESH || kind == EDIT_REMOVE_MESH;
}

/* Whether it is of a tree that must be there already. */
static inline bool edit_names_tree(const edit *e)
{
    return e->tree != EDIT_NO_ID && e->kind != EDIT_PLANT;
}

static inline bool edit_is_of_area(const edit *e)
{
    return e->kind == EDIT_RESTORE && e->tree == EDIT_NO_ID;
}

/* An area is a disc on the map, and holds the trees whose foot is in it. */
static inline bool edit_area_holds(const edit *e, vec3 foot_m)
{
    return hypotf(foot_m.x - e->at_m.x, foot_m.z - e->at_m.z) <= e->radius_m;
}

/* All areas share this one. */
#define EDIT_AREA_SUBJECT UINT64_C(1)

/* A key for the tree, the mesh or the area that an edit is of, or 0 if it is of none. */
uint64_t edit_subject(const edit *e);

/* A copy owns its bulk. */
edit edit_copy(const edit *e);
void edit_free_copy(const edit *e);

/* Copies the edit. */
void edit_queue_add(edit_queue *q, waiting_edit added);

/* The next to apply, or NULL. */
static inline const waiting_edit *edit_queue_first(const edit_queue *q)
{
    return q->heap.count ? q->heap.items[0] : NULL;
}

/* Removes that one. The caller frees it. */
waiting_edit *edit_queue_pop(edit_queue *q);
void waiting_edit_free(waiting_edit *w);

/* Removes and frees each for which `is_dropped` returns true. */
void edit_queue_drop(edit_queue *q, bool (*is_dropped)(void *context, const waiting_edit *w), void *context);

/* In the order in which they will apply. Good until the queue changes. */
waiting_changes edit_queue_changes(const edit_queue *q, uint64_t subject);

/* Whether `a` applies first. */
bool waiting_edit_is_before(const waiting_edit *a, const waiting_edit *b);

/* The first tick after this one at which any is due, or UINT64_MAX. */
uint64_t edit_queue_next_tick(const edit_queue *q, uint64_t after_tick);

/* All of them in order, as a list that the caller frees. */
waiting_edit **edit_queue_list(const edit_queue *q);

void edit_queue_free(edit_queue *q);
