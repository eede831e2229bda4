#include "sim/geometry/bvh.h"

#include "proto/base/memory.h"

enum {
    BINS = 12,
    /* Deeper nodes are cut into equal parts, which bounds the depth for any input. */
    CAREFUL_DEPTH = BVH_MAX_DEPTH - 20,
};

typedef struct builder {
    const aabb *items;
    uint32_t *order;
    LIST(bvh_links) links;
} builder;

/* A run of `order`. */
typedef struct item_run {
    uint32_t first, count;
} item_run;

static float half_area_m2(aabb box)
{
    const vec3 size_m = vec3_sub(box.high_m, box.low_m);
    return size_m.x * size_m.y + size_m.y * size_m.z + size_m.z * size_m.x;
}

static float middle_m(const aabb *box, int axis)
{
    return vec3_axis(vec3_mix(box->low_m, box->high_m, 0.5f), axis);
}

/* Bins along one axis, and the first of them that goes to the second part. */
typedef struct cut {
    int axis, bin;
    float low_m, bins_per_m, cost;
} cut;

static int bin_of(const cut *c, const aabb *box)
{
    return (int)clampf((middle_m(box, c->axis) - c->low_m) * c->bins_per_m, 0, BINS - 1);
}

/* By the surface area heuristic. */
static cut best_cut_along(const builder *b, item_run run, int axis)
{
    const uint32_t *order = b->order + run.first;
    cut c = {.axis = axis, .low_m = INFINITY, .cost = INFINITY};
    float high_m = -INFINITY;
    for (uint32_t i = 0; i < run.count; i++) {
        c.low_m = minf(c.low_m, middle_m(&b->items[order[i]], axis));
        high_m = maxf(high_m, middle_m(&b->items[order[i]], axis));
    }
    if (!(high_m - c.low_m > 1e-6f))
        return c;
    c.bins_per_m = BINS / (high_m - c.low_m);

    aabb boxes[BINS], side = AABB_EMPTY;
    uint32_t counts[BINS] = {0}, count = 0;
    for (int bin = 0; bin < BINS; bin++)
        boxes[bin] = AABB_EMPTY;
    for (uint32_t i = 0; i < run.count; i++) {
        const int bin = bin_of(&c, &b->items[order[i]]);
        boxes[bin] = aabb_join(boxes[bin], b->items[order[i]]);
        counts[bin]++;
    }
    float cost_after[BINS];
    for (int bin = BINS - 1; bin > 0; bin--) {
        side = aabb_join(side, boxes[bin]);
        count += counts[bin];
        cost_after[bin] = count ? half_area_m2(side) * count : INFINITY;
    }
    side = AABB_EMPTY;
    count = 0;
    for (int bin = 1; bin < BINS; bin++) {
        side = aabb_join(side, boxes[bin - 1]);
        count += counts[bin - 1];
        const float cost = count ? half_area_m2(side) * count + cost_after[bin] : INFINITY;
        if (cost < c.cost) {
            c.cost = cost;
            c.bin = bin;
        }
    }
    return c;
}

/* Reorders a run into two parts, and returns the size of the first. */
static uint32_t split(builder *b, item_run run, int depth)
{
    cut best = {.cost = INFINITY};
    for (int axis = 0; axis < 3 && depth < CAREFUL_DEPTH && run.count > 2; axis++) {
        const cut c = best_cut_along(b, run, axis);
        if (c.cost < best.cost)
            best = c;
    }
    if (best.cost == INFINITY)
        return run.count / 2;
    uint32_t *order = b->order + run.first, kept = 0;
    for (uint32_t i = 0; i < run.count; i++) {
        const uint32_t item = order[i];
        if (bin_of(&best, &b->items[item]) < best.bin) {
            order[i] = order[kept];
            order[kept++] = item;
        }
    }
    return kept;
}

static int32_t build_node(builder *b, item_run all, int depth)
{
    const size_t node = b->links.count;
    LIST_PUSH(b->links, (bvh_links){0});
    item_run runs[4] = {all};
    int run_count = 1;
    for (; run_count < 4; run_count++) {
        item_run *largest = runs;
        for (int i = 1; i < run_count; i++)
            if (runs[i].count > largest->count)
                largest = &runs[i];
        if (largest->count == 1)
            break;
        const uint32_t kept = all.count <= 4 ? 1 : split(b, *largest, depth);
        runs[run_count] = (item_run){largest->first + kept, largest->count - kept};
        largest->count = kept;
    }
    for (int i = 0; i < run_count; i++) {
        const int32_t child =
            runs[i].count == 1 ? ~(int32_t)b->order[runs[i].first] : build_node(b, runs[i], depth + 1);
        b->links.items[node].children[i] = child;
    }
    return (int32_t)node;
}

bvh bvh_build(const aabb *items, uint32_t count)
{
    if (!count)
        return (bvh){0};
    builder b = {.items = items, .order = NEW(uint32_t, count)};
    for (uint32_t i = 0; i < count; i++)
        b.order[i] = i;
    build_node(&b, (item_run){0, count}, 0);
    memory_free(b.order);
    bvh tree = {(uint32_t)b.links.count, b.links.items, memory_new_aligned(b.links.count, sizeof(bvh_boxes)),
                NEW(uint32_t, b.links.count + count)};
    for (uint32_t home = 0; home < 4 * tree.node_count; home++) {
        const int32_t child = tree.links[home / 4].children[home % 4];
        if (child)
            tree.homes[child > 0 ? (uint32_t)child : tree.node_count + (uint32_t)~child] = home;
    }
    bvh_refit(&tree, items);
    return tree;
}

void bvh_free(bvh *tree)
{
    FREE_ALL(tree->links, tree->boxes, tree->homes);
    *tree = (bvh){0};
}

static inline float least(four f)
{
    return minf(minf(f[0], f[1]), minf(f[2], f[3]));
}

static inline float most(four f)
{
    return maxf(maxf(f[0], f[1]), maxf(f[2], f[3]));
}

static inline aabb node_box(const bvh *tree, uint32_t node)
{
    const four *s = tree->boxes[node].sides_m;
    return (aabb){{least(s[0]), least(s[1]), least(s[2])}, {most(s[3]), most(s[4]), most(s[5])}};
}

static inline aabb child_box(const bvh *tree, int32_t child, const aabb *items)
{
    return child > 0 ? node_box(tree, (uint32_t)child) : child ? items[~child] : AABB_EMPTY;
}

void bvh_refit(bvh *tree, const aabb *items)
{
    for (uint32_t node = tree->node_count; node-- > 0;) {
        const int32_t *children = tree->links[node].children;
        const aabb a = child_box(tree, children[0], items), b = child_box(tree, children[1], items);
        const aabb c = child_box(tree, children[2], items), d = child_box(tree, children[3], items);
        tree->boxes[node] = (bvh_boxes){{{a.low_m.x, b.low_m.x, c.low_m.x, d.low_m.x},
                                         {a.low_m.y, b.low_m.y, c.low_m.y, d.low_m.y},
                                         {a.low_m.z, b.low_m.z, c.low_m.z, d.low_m.z},
                                         {a.high_m.x, b.high_m.x, c.high_m.x, d.high_m.x},
                                         {a.high_m.y, b.high_m.y, c.high_m.y, d.high_m.y},
                                         {a.high_m.z, b.high_m.z, c.high_m.z, d.high_m.z}}};
    }
}

void bvh_shrink(bvh *tree, uint32_t item, aabb box)
{
    for (uint32_t home = tree->homes[tree->node_count + item];; home = tree->homes[home / 4]) {
        const float sides_m[6] = {box.low_m.x,  box.low_m.y,  box.low_m.z,
                                  box.high_m.x, box.high_m.y, box.high_m.z};
        bool changed = false;
        for (int side = 0; side < 6; side++) {
            changed |= tree->boxes[home / 4].sides_m[side][home % 4] != sides_m[side];
            tree->boxes[home / 4].sides_m[side][home % 4] = sides_m[side];
        }
        if (!changed || home < 4)
            return;
        box = node_box(tree, home / 4);
    }
}

void bvh_search_start(bvh_search *search, const bvh *tree, aabb within)
{
    search->tree = tree;
    search->within = within;
    search->depth = tree->node_count > 0;
    search->waiting[0] = 0;
}

int32_t bvh_search_next(bvh_search *search)
{
    const vec3 low_m = search->within.low_m, high_m = search->within.high_m;
    while (search->depth > 0) {
        const int32_t at = search->waiting[--search->depth];
        if (at < 0)
            return ~at;
        const four *s = search->tree->boxes[at].sides_m;
        const int32_t *children = search->tree->links[at].children;
        const unsigned met = four_bits((s[0] <= high_m.x) & (s[1] <= high_m.y) & (s[2] <= high_m.z) &
                                       (s[3] >= low_m.x) & (s[4] >= low_m.y) & (s[5] >= low_m.z));
        for (int i = 0; i < 4; i++)
            if ((met >> i & 1) && children[i])
                search->waiting[search->depth++] = children[i];
    }
    return -1;
}
