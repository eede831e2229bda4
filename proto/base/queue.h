/* A queue of structs that hold their own links, so that any can leave it at once. Windows has no sys/queue.h.
 * A zeroed one is empty. */
#pragma once

#include <stddef.h>

typedef struct queue_link {
    struct queue_link *earlier, *later;
} queue_link;

typedef struct linked_queue {
    queue_link *first, *last;
} linked_queue;

/* The first struct, whose link is `member`, or NULL. */
#define QUEUE_FIRST(q, type, member) ((q).first ? (type *)((char *)(q).first - offsetof(type, member)) : NULL)

/* Moves all of `from` to the end of `q`. */
static inline void queue_join(linked_queue *q, linked_queue *from)
{
    if (!from->first)
        return;
    from->first->earlier = q->last;
    *(q->last ? &q->last->later : &q->first) = from->first;
    q->last = from->last;
    *from = (linked_queue){0};
}

static inline void queue_add(linked_queue *q, queue_link *link)
{
    link->later = NULL;
    queue_join(q, &(linked_queue){link, link});
}

static inline void queue_remove(linked_queue *q, const queue_link *link)
{
    *(link == q->first ? &q->first : &link->earlier->later) = link->later;
    *(link->later ? &link->later->earlier : &q->last) = link->earlier;
}
