#include "sim/model/lane_plan.h"

#include <string.h>

#include "proto/base/memory.h"

enum {
    NEVER_ALIGNED = TREE_LANES + 1,
    /* A row costs a step about twice what it costs to reach parents, or children, through slots. */
    ROW_COST = 2,
    SLOTS_COST = 1,
    SHAPE_JOINTS = 8, /* at a byte each */
};

/* Joints that follow one another at one level, and so share a lane. */
typedef struct chain {
    uint32_t first_joint, length;
    uint32_t level;
    uint32_t generation; /* forks passed within the level; a bundle's chains must not hang from each other */
    uint64_t shape;      /* equal in chains whose children would fill the same rows */
    struct chain *next_sibling;
} chain;

typedef struct planner {
    const skeleton *skeleton;
    lane_plan *plan;
    chain *chains; /* by level, without the stem */
    uint32_t chain_end[SKELETON_MAX_LEVELS];
    chain **children; /* of each joint, those at the next level that are yet to be aligned with it */
    /* For each level, how many chains an aligned bundle must have to be worth its empty lanes. */
    uint32_t least_aligned[SKELETON_MAX_LEVELS];
    uint32_t bundle_count, cost;
} planner;

static int compare_chains(const void *left, const void *right)
{
    const chain *a = left, *b = right;
    if (a->level != b->level)
        return a->level < b->level ? -1 : 1;
    if (a->generation != b->generation)
        return a->generation < b->generation ? -1 : 1;
    if (a->length != b->length)
        return a->length > b->length ? -1 : 1;
    if (a->shape != b->shape)
        return a->shape > b->shape ? -1 : 1;
    return a->first_joint < b->first_joint ? -1 : 1;
}

static void find_chains(planner *p)
{
    const skeleton *s = p->skeleton;
    int32_t *next_joint = p->plan->next_joint;
    uint32_t *chain_of = NEW(uint32_t, s->joint_count);
    chain *chains = p->chains;
    uint32_t count = 0;
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const int32_t parent = s->joints[i].parent;
        const bool same_level = parent >= 0 && s->joints[parent].level == s->joints[i].level;
        next_joint[i] = -1;
        if (same_level && next_joint[parent] < 0) {
            next_joint[parent] = (int32_t)i;
            chain_of[i] = chain_of[parent];
        } else {
            chains[count] = (chain){i, 0, s->joints[i].level,
                                    .generation = same_level ? chains[chain_of[parent]].generation + 1 : 0};
            p->chain_end[s->joints[i].level] = count;
            chain_of[i] = count++;
        }
        chains[chain_of[i]].length++;
    }
    memory_free(chain_of);
    p->plan->stem_joints = chains[0].length;
    p->plan->stem_rows = (chains[0].length + TREE_LANES - 1) / TREE_LANES;
    memmove(chains, chains + 1, (count - 1) * sizeof *chains);
}

static chain *first_chain(const planner *p, uint32_t level)
{
    return p->chains + (level > 0 ? p->chain_end[level - 1] : 0);
}

/* For each of its first joints, how many children it has, and how many more joints those have. */
static uint64_t shape_of(const planner *p, const chain *c)
{
    uint64_t shape = 0;
    int32_t joint = (int32_t)c->first_joint;
    for (int i = 0; i < SHAPE_JOINTS && joint >= 0; i++, joint = p->plan->next_joint[joint]) {
        uint32_t count = 0, more = 0;
        for (const chain *child = p->children[joint]; child; child = child->next_sibling) {
            count++;
            more += child->length - 1;
        }
        shape = shape << 8 | (count < 15 ? count : 15) << 4 | (more < 15 ? more : 15);
    }
    return shape;
}

/* Puts alike chains together, and lists each joint's children from the longest. */
static void sort_chains(planner *p)
{
    memset(p->children, 0, p->skeleton->joint_count * sizeof(chain *));
    for (uint32_t level = p->skeleton->level_count; level-- > 0;) {
        chain *first = first_chain(p, level), *end = p->chains + p->chain_end[level];
        for (chain *c = first; c < end; c++)
            c->shape = shape_of(p, c);
        qsort(first, (size_t)(end - first), sizeof *first, compare_chains);
        for (chain *c = end; p->least_aligned[level] < NEVER_ALIGNED && c > first;)
            if ((--c)->generation == 0) {
                chain **siblings = &p->children[p->skeleton->joints[c->first_joint].parent];
                c->next_sibling = *siblings;
                *siblings = c;
            }
    }
}

static void add_rows(lane_plan *plan, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        row_roll *roll = &plan->rolls[plan->row_count++];
        *roll = (row_roll){.fork_cut = SKELETON_MAX_LEVELS};
        memset(roll->joint, -1, sizeof roll->joint);
    }
}

static void lay_chain(lane_plan *plan, uint32_t first_joint, uint32_t slot, uint32_t slots_apart)
{
    for (int32_t joint = (int32_t)first_joint; joint >= 0; joint = plan->next_joint[joint]) {
        plan->slots[joint] = (int32_t)slot;
        plan->rolls[slot / TREE_LANES].joint[slot % TREE_LANES] = joint;
        plan->rolls[slot / TREE_LANES].filled |= 1u << slot % TREE_LANES;
        slot += slots_apart;
    }
}

static void note_fork(planner *p, int32_t slot, uint32_t level)
{
    uint32_t *fork_cut = &p->plan->rolls[slot / TREE_LANES].fork_cut;
    p->cost += *fork_cut == SKELETON_MAX_LEVELS ? SLOTS_COST : 0;
    *fork_cut = level < *fork_cut ? level : *fork_cut;
}

/* An empty lane's chain is NULL. */
static void add_bundle(planner *p, const chain *const chains[TREE_LANES], int32_t parent_row)
{
    lane_plan *plan = p->plan;
    bundle *b = &plan->bundles[p->bundle_count++];
    *b = (bundle){plan->row_count, .parent_row = parent_row};
    for (uint32_t lane = 0; lane < TREE_LANES; lane++)
        if (chains[lane] && chains[lane]->length > b->row_count)
            b->row_count = chains[lane]->length;
    add_rows(plan, b->row_count);
    p->cost += ROW_COST * b->row_count + (parent_row < 0 ? SLOTS_COST : 0);
    for (uint32_t lane = 0; lane < TREE_LANES; lane++) {
        const chain *c = chains[lane];
        const int32_t parent = c ? p->skeleton->joints[c->first_joint].parent : -1;
        b->parent_slot[lane] = parent < 0 ? GROUND_SLOT : plan->slots[parent];
        if (c)
            lay_chain(plan, c->first_joint, b->first_row * TREE_LANES + lane, TREE_LANES);
        if (parent >= 0 && parent_row < 0)
            note_fork(p, plan->slots[parent], c->level);
    }
}

/* Bundles the next child of each joint of a row, if there are enough. */
static bool align_children(planner *p, uint32_t row, uint32_t level)
{
    const chain *chains[TREE_LANES];
    uint32_t count = 0;
    for (uint32_t lane = 0; lane < TREE_LANES; lane++) {
        const int32_t joint = p->plan->rolls[row].joint[lane];
        chains[lane] = joint >= 0 ? p->children[joint] : NULL;
        if (chains[lane]) {
            p->children[joint] = chains[lane]->next_sibling;
            count++;
        }
    }
    if (count >= p->least_aligned[level])
        add_bundle(p, chains, (int32_t)row);
    return count >= p->least_aligned[level];
}

static void bundle_the_rest(planner *p, uint32_t level)
{
    const chain *c = first_chain(p, level), *end = p->chains + p->chain_end[level];
    while (c < end) {
        const chain *chains[TREE_LANES] = {0};
        uint32_t count = 0;
        for (const uint32_t generation = c->generation;
             c < end && c->generation == generation && count < TREE_LANES; c++)
            if (p->plan->slots[c->first_joint] < 0)
                chains[count++] = c;
        if (count)
            add_bundle(p, chains, -1);
    }
}

/* Returns what a step of the whole tree would cost. */
static uint32_t lay_out(planner *p)
{
    lane_plan *plan = p->plan;
    sort_chains(p);
    memset(plan->slots, -1, p->skeleton->joint_count * sizeof *plan->slots);
    plan->row_count = p->bundle_count = p->cost = 0;
    add_rows(plan, plan->stem_rows);
    lay_chain(plan, 0, 0, 1);
    for (uint32_t level = 0, row = plan->stem_rows; level < p->skeleton->level_count; level++) {
        for (const uint32_t parents_end = plan->row_count; row < parents_end;)
            row += !align_children(p, row, level);
        bundle_the_rest(p, level);
        plan->bundle_end[level] = p->bundle_count;
        plan->row_end[level] = plan->row_count;
    }
    return p->cost;
}

/* From the twigs in, keeps each choice that makes a step cheaper. */
static void choose_alignments(planner *p)
{
    static const uint32_t choices[] = {TREE_LANES / 4, TREE_LANES * 5 / 8};
    for (uint32_t level = 0; level < SKELETON_MAX_LEVELS; level++)
        p->least_aligned[level] = NEVER_ALIGNED;
    uint32_t least_cost = UINT32_MAX;
    for (uint32_t level = p->skeleton->level_count; level-- > 2;) {
        uint32_t best = NEVER_ALIGNED;
        least_cost = least_cost < UINT32_MAX ? least_cost : lay_out(p);
        for (size_t i = 0; i < COUNT_OF(choices); i++) {
            p->least_aligned[level] = choices[i];
            if (lay_out(p) < least_cost) {
                least_cost = p->cost;
                best = choices[i];
            }
        }
        p->least_aligned[level] = best;
    }
}

lane_plan *lane_plan_new(const skeleton *s)
{
    lane_plan *plan = NEW(lane_plan, 1);
    plan->slots = NEW(int32_t, s->joint_count);
    plan->next_joint = NEW(int32_t, s->joint_count);
    bundle *bundles = plan->bundles = NEW(bundle, s->joint_count);
    row_roll *rolls = plan->rolls = NEW(row_roll, s->joint_count);
    planner p = {s, plan, NEW(chain, s->joint_count), .children = NEW(chain *, s->joint_count)};
    find_chains(&p);
    choose_alignments(&p);
    lay_out(&p);
    plan->bundles = memory_copy(bundles, p.bundle_count, sizeof *bundles);
    plan->rolls = memory_copy(rolls, plan->row_count, sizeof *rolls);
    FREE_ALL(bundles, rolls, p.chains, p.children);
    for (uint32_t cut = 0; cut < s->level_count; cut++)
        for (int loaded = 0; loaded < 2; loaded++)
            plan->schedules[loaded][cut] = schedule_new(plan, cut, loaded);
    return plan;
}

void lane_plan_free(lane_plan *plan)
{
    if (!plan)
        return;
    for (uint32_t cut = 0; cut < SKELETON_MAX_LEVELS; cut++)
        FREE_ALL(plan->schedules[0][cut].tasks, plan->schedules[1][cut].tasks);
    FREE_ALL(plan->slots, plan->next_joint, plan->bundles, plan->rolls, plan);
}
