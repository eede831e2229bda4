#include "sim/rules/edit_queue.h"

#include <string.h>

#include "proto/base/random.h"

/* Those before `first` have applied. */
typedef struct subject_changes {
    LIST(waiting_change) all;
    size_t first;
} subject_changes;

static uint64_t tree_subject(uint64_t tree_id)
{
    return random_seeded(1, tree_id).state;
}

uint64_t edit_subject(const edit *e)
{
    if (edit_is_of_mesh(e->kind))
        return random_seeded(2, e->mesh).state;
    if (edit_is_of_area(e))
        return EDIT_AREA_SUBJECT;
    if (e->kind == EDIT_PLANT)
        return tree_subject(edit_planted_id(e));
    return edit_names_tree(e) ? tree_subject(e->tree) : 0;
}

static bytes copy_of(bytes bulk)
{
    return bulk.size ? (bytes){memory_copy(bulk.data, bulk.size, 1), bulk.size} : (bytes){0};
}

edit edit_copy(const edit *e)
{
    edit copy = *e;
    copy.positions_m = copy_of(e->positions_m);
    copy.indices = copy_of(e->indices);
    copy.records = copy_of(e->records);
    return copy;
}

void edit_free_copy(const edit *e)
{
    FREE_ALL((void *)e->positions_m.data, (void *)e->indices.data, (void *)e->records.data);
}

void waiting_edit_free(waiting_edit *w)
{
    edit_free_copy(&w->edit);
    memory_free(w);
}

bool waiting_edit_is_before(const waiting_edit *a, const waiting_edit *b)
{
    return a->due_tick != b->due_tick ? a->due_tick < b->due_tick : a->order < b->order;
}

static void list_change(edit_queue *q, uint64_t subject, waiting_change change)
{
    subject_changes *list = id_map_get_or_new(&q->by_subject, subject, sizeof *list);
    waiting_change *all = LIST_RESERVE(list->all, list->all.count + 1);
    size_t place = list->all.count++;
    for (; place > list->first && waiting_edit_is_before(change.source, all[place - 1].source); place--)
        all[place] = all[place - 1];
    all[place] = change;
}

static void unlist_change(edit_queue *q, uint64_t subject, waiting_change change)
{
    subject_changes *list = id_map_get(&q->by_subject, subject);
    waiting_change *left = list->all.items + list->first;
    size_t place = 0;
    while (left[place].source != change.source)
        place++;
    memmove(left + 1, left, place * sizeof *left);
    if (++list->first == list->all.count) {
        FREE_ALL(list->all.items, id_map_remove(&q->by_subject, subject));
    } else if (list->first > list->all.count / 2) {
        list->all.count -= list->first;
        memmove(list->all.items, left + 1, list->all.count * sizeof *left);
        list->first = 0;
    }
}

static void visit_changes(edit_queue *q, const waiting_edit *w,
                          void (*visit)(edit_queue *q, uint64_t subject, waiting_change change))
{
    const edit *e = &w->edit;
    if (edit_subject(e))
        visit(q, edit_subject(e), (waiting_change){w, e->kind, e->joint});
    for (size_t at = 0; at < e->records.size; at += sizeof(report_record)) {
        forest_event event;
        memcpy(&event, e->records.data + at, sizeof event);
        if (event.kind == EVENT_BREAK || event.kind == EVENT_CLEAR)
            visit(q, tree_subject(event.tree),
                  (waiting_change){w, event.kind == EVENT_BREAK ? EDIT_SEVER : EDIT_CLEAR, event.joint});
        else if (event.kind == EVENT_CRUSH)
            visit(q, tree_subject(event.tree), (waiting_change){w, EDIT_REPORT, event.detail});
    }
}

void edit_queue_add(edit_queue *q, waiting_edit added)
{
    added.edit = edit_copy(&added.edit);
    added.order = q->added++;
    waiting_edit *w = memory_copy(&added, 1, sizeof added), **heap = LIST_RESERVE(q->heap, q->heap.count + 1);
    size_t at = q->heap.count++;
    for (; at && waiting_edit_is_before(w, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = w;
    visit_changes(q, w, list_change);
}

static void sift_down(edit_queue *q, size_t at, waiting_edit *w)
{
    waiting_edit **heap = q->heap.items;
    for (size_t child; (child = 2 * at + 1) < q->heap.count; at = child) {
        child += child + 1 < q->heap.count && waiting_edit_is_before(heap[child + 1], heap[child]);
        if (!waiting_edit_is_before(heap[child], w))
            break;
        heap[at] = heap[child];
    }
    heap[at] = w;
}

waiting_edit *edit_queue_pop(edit_queue *q)
{
    waiting_edit *first = q->heap.items[0], *last = q->heap.items[--q->heap.count];
    sift_down(q, 0, last);
    visit_changes(q, first, unlist_change);
    return first;
}

void edit_queue_drop(edit_queue *q, bool (*is_dropped)(void *context, const waiting_edit *w), void *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < q->heap.count; i++) {
        waiting_edit *w = q->heap.items[i];
        if (is_dropped(context, w)) {
            visit_changes(q, w, unlist_change);
            waiting_edit_free(w);
        } else {
            q->heap.items[kept++] = w;
        }
    }
    q->heap.count = kept;
    for (size_t at = kept / 2; at-- > 0;)
        sift_down(q, at, q->heap.items[at]);
}

waiting_changes edit_queue_changes(const edit_queue *q, uint64_t subject)
{
    const subject_changes *list = id_map_get(&q->by_subject, subject);
    return list ? (waiting_changes){list->all.items + list->first, list->all.count - list->first}
                : (waiting_changes){0};
}

static uint64_t next_tick_under(const edit_queue *q, size_t at, uint64_t after_tick)
{
    if (at >= q->heap.count)
        return UINT64_MAX;
    if (q->heap.items[at]->due_tick > after_tick)
        return q->heap.items[at]->due_tick;
    const uint64_t left = next_tick_under(q, 2 * at + 1, after_tick),
                   right = next_tick_under(q, 2 * at + 2, after_tick);
    return left < right ? left : right;
}

uint64_t edit_queue_next_tick(const edit_queue *q, uint64_t after_tick)
{
    return next_tick_under(q, 0, after_tick);
}

static int compare_order(const void *left, const void *right)
{
    const waiting_edit *a = *(waiting_edit *const *)left, *b = *(waiting_edit *const *)right;
    return waiting_edit_is_before(b, a) - waiting_edit_is_before(a, b);
}

waiting_edit **edit_queue_list(const edit_queue *q)
{
    waiting_edit **all = memory_copy(q->heap.items, q->heap.count, sizeof(waiting_edit *));
    qsort(all, q->heap.count, sizeof(waiting_edit *), compare_order);
    return all;
}

void edit_queue_free(edit_queue *q)
{
    size_t cursor = 0;
    for (subject_changes *list; (list = id_map_next(&q->by_subject, &cursor));)
        memory_free(list->all.items);
    id_map_free_with_values(&q->by_subject);
    for (size_t i = 0; i < q->heap.count; i++)
        waiting_edit_free(q->heap.items[i]);
    memory_free(q->heap.items);
}
