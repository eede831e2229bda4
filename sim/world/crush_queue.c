#include "sim/world/crush_queue.h"

#include "sim/cost/work.h"

void crush_queue_free(crush_queue *q)
{
    FREE_ALL(q->landings.items, q->crushes.items);
}

void crush_queue_forget(crush_queue *q, uint64_t tick)
{
    size_t kept = 0;
    LIST_EACH(const landing, l, q->landings)
        if (l->tick >= tick)
            q->landings.items[kept++] = *l;
    q->landings.count = kept;
}

float crush_queue_step(crush_queue *q, debris_field *debris, const id_map *unsettled, float most_work)
{
    float work = 0;
    q->crushes.count = 0;
    while (q->landings.count && work < most_work) {
        const uint64_t id = q->landings.items[--q->landings.count].body_id;
        work += SHAPE_TEST_WORK;
        /* One that has woken since is tried when it next rests. */
        if (debris_find(debris, id) && !id_map_get(unsettled, id))
            work += debris_find_crushes(debris, id, unsettled, &q->crushes);
    }
    return work;
}
