/* Orders a step's work on a tree's rows. Rows that meet through slots are placed first. The rest are taken
 * depth first, so that each is folded soon after it is placed, while its frame is in the nearest cache. */
#include "proto/base/memory.h"
#include "sim/model/lane_plan.h"

/* Of the trees that rows form, each row hanging from the one that holds all its parents. */
typedef struct row_node {
    row_task task;
    int32_t parent, next_child, next_sibling; /* or -1 */
    bool opens;                               /* it or a descendant has slots */
} row_node;

typedef struct scheduler {
    row_node *nodes;
    schedule made;
    uint32_t free_frame;
    bool has_twigs;
} scheduler;

static row_node *link_rows(const lane_plan *plan, uint32_t cut, bool loaded)
{
    row_node *nodes = NEW(row_node, plan->row_end[cut]);
    for (uint32_t i = 0; i < plan->bundle_end[cut]; i++) {
        const bundle *b = &plan->bundles[i];
        for (uint32_t row = b->first_row; row < b->first_row + b->row_count; row++) {
            const row_roll *roll = &plan->rolls[row];
            const bool has_slots = loaded || roll->fork_cut <= cut;
            const row_task task = {.has_slots = has_slots,
                                   .filled = (uint16_t)roll->filled,
                                   .row = row,
                                   .parent_frame = -1 - (int32_t)i};
            nodes[row] =
                (row_node){task, row > b->first_row ? (int32_t)row - 1 : b->parent_row, -1, -1, has_slots};
        }
    }
    for (uint32_t row = plan->row_end[cut]; row-- > plan->stem_rows;)
        if (nodes[row].parent >= 0) {
            row_node *parent = &nodes[nodes[row].parent];
            nodes[row].next_sibling = parent->next_child;
            parent->next_child = (int32_t)row;
            parent->opens |= nodes[row].opens;
        }
    return nodes;
}

static void add_task(scheduler *s, row_node *node, task_kind kind)
{
    if (kind == TASK_PLACE)
        node->task.frame = s->free_frame++;
    if (node->parent >= 0) {
        row_task *parent = &s->nodes[node->parent].task;
        node->task.parent_frame = (int32_t)parent->frame;
        node->task.elders = parent->children;
        parent->children |= kind == TASK_PLACE ? 0 : node->task.filled;
    }
    node->task.kind = (uint8_t)kind;
    s->made.tasks[s->made.task_count++] = node->task;
}

/* Returns whether the row is yet to be folded. */
static bool enter(scheduler *s, row_node *node)
{
    const bool twigs = s->has_twigs && !node->opens && node->next_child < 0;
    if (!node->opens)
        add_task(s, node, twigs ? TASK_TWIGS : TASK_PLACE);
    return !twigs;
}

/* With no recursion, since a scanned branch may have thousands of joints in a chain. */
static void add_tree(scheduler *s, int32_t root)
{
    for (int32_t at = enter(s, &s->nodes[root]) ? root : -1; at >= 0;) {
        row_node *node = &s->nodes[at];
        const int32_t child = node->next_child;
        if (child >= 0) {
            node->next_child = s->nodes[child].next_sibling;
            at = enter(s, &s->nodes[child]) ? child : at;
        } else {
            add_task(s, node, TASK_FOLD);
            s->free_frame -= !node->opens;
            at = node->parent;
        }
    }
}

schedule schedule_new(const lane_plan *plan, uint32_t cut, bool loaded)
{
    const uint32_t end = plan->row_end[cut];
    /* At cut 0 a row may carry limbs' drag, which TASK_TWIGS leaves out. */
    scheduler s = {link_rows(plan, cut, loaded),
                   {NEW(row_task, 2 * (size_t)end), .stem_has_slots = loaded || end > plan->stem_rows},
                   plan->stem_rows,
                   cut > 0};
    for (uint32_t row = plan->stem_rows; row < end; row++)
        if (s.nodes[row].opens)
            add_task(&s, &s.nodes[row], TASK_PLACE);
    s.made.opening_count = s.made.task_count;
    for (uint32_t i = plan->bundle_end[cut]; i-- > 0;)
        if (plan->bundles[i].parent_row < 0)
            add_tree(&s, (int32_t)plan->bundles[i].first_row);
    memory_free(s.nodes);
    return s.made;
}
