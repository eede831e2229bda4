/* Fewer segments for measured wood, with the same volume and as nearly as may be the same stiffness. */
#include <string.h>

#include "sim/model/nearest.h"

/* As shares of the tree's height. */
#define TRUNK_SPACING 0.075f
#define BRANCH_SPACING 0.11f
#define CURVE_TOLERANCE 0.004f

#define LEAST_STIFFNESS 0.01f

typedef struct bearing {
    int32_t heir;
    float carried_m3, reach_m;
    bool holds_top, ends_run;
} bearing;

/* A trunk or a branch: chain[first] and the count - 1 after it. */
typedef struct strand {
    uint32_t first, count;
    float rank;
} strand;

typedef struct reducer {
    const shape_segment *old;
    bearing *links;
    uint32_t *chain, top;
    LIST(strand) strands;
    float height_m, coarseness;
} reducer;

static void link_up(reducer *r, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        r->links[i].heir = -1;
        r->top = r->old[i].tip_m.y > r->old[r->top].tip_m.y ? i : r->top;
    }
    r->height_m = r->old[r->top].tip_m.y;
    r->links[r->top].holds_top = true;
    for (uint32_t i = count; i-- > 0;) {
        const shape_segment *s = &r->old[i];
        bearing *own = &r->links[i];
        own->carried_m3 += shape_volume_m3(s);
        own->reach_m += shape_length_m(s);
        if (s->parent < 0)
            continue;
        bearing *above = &r->links[s->parent];
        above->carried_m3 += own->carried_m3;
        above->reach_m = maxf(above->reach_m, own->reach_m);
        above->holds_top |= own->holds_top;
        if (shape_continues(&r->old[s->parent], s))
            above->heir = (int32_t)i;
    }
}

static int by_falling_rank(const void *left, const void *right)
{
    const strand *a = left, *b = right;
    return a->rank != b->rank ? (a->rank < b->rank) - (a->rank > b->rank)
                              : (a->first > b->first) - (a->first < b->first);
}

/* The strands that carry most come first, which puts each after its parent. */
static void find_strands(reducer *r, uint32_t count)
{
    uint32_t used = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (r->old[i].parent >= 0 && r->links[r->old[i].parent].heir == (int32_t)i)
            continue;
        strand s = {used, 0, r->links[i].holds_top ? INFINITY : r->links[i].carried_m3};
        for (int32_t at = (int32_t)i; at >= 0; at = r->links[at].heir, s.count++)
            r->chain[used++] = (uint32_t)at;
        LIST_PUSH(r->strands, s);
    }
    LIST_SORT(r->strands, by_falling_rank);
}

/* Marks where a run must be cut to follow its curve and to bend. Returns how many runs that makes. */
static uint32_t cut_run(reducer *r, const uint32_t *run, uint32_t count)
{
    const vec3 base_m = r->old[run[0]].base_m, tip_m = r->old[run[count - 1]].tip_m;
    float length_m = 0, along_m = 0, worst_m = 0;
    for (uint32_t i = 0; i < count; i++) {
        length_m += shape_length_m(&r->old[run[i]]);
        r->links[run[i]].ends_run = i + 1 == count;
    }
    uint32_t corner = count / 2, middle = 1, top = 0;
    for (uint32_t i = 1; i < count; i++) {
        const vec3 at_m = r->old[run[i - 1]].tip_m;
        const float off_m = vec3_distance(at_m, nearest_on_line(base_m, tip_m, at_m));
        along_m += shape_length_m(&r->old[run[i - 1]]);
        middle = along_m <= 0.55f * length_m ? i : middle;
        top = run[i - 1] == r->top ? i : top;
        /* A cut near an end would let the recursion go as deep as the run is long. */
        if (off_m > worst_m && 8 * i >= count && 8 * i <= 7 * count) {
            worst_m = off_m;
            corner = i;
        }
    }
    const bool bent = worst_m > CURVE_TOLERANCE * r->height_m * r->coarseness * r->coarseness;
    const bool long_run =
        length_m > (r->old[run[0]].level ? BRANCH_SPACING : TRUNK_SPACING) * r->height_m * r->coarseness;
    if (count == 1 || !(top || bent || long_run))
        return 1;
    const uint32_t cut = top ? top : bent ? corner : middle;
    return cut_run(r, run, cut) + cut_run(r, run + cut, count - cut);
}

/* Returns how many strands the budget allows. */
static size_t spend(reducer *r, uint32_t budget)
{
    uint32_t spent = 0;
    for (size_t i = 0; i < r->strands.count; i++) {
        const strand s = r->strands.items[i];
        spent += cut_run(r, r->chain + s.first, s.count);
        if (spent > budget && isfinite(s.rank))
            return i;
    }
    return r->strands.count;
}

/* The straight taper that is nearest to the run's radii. */
static void fit_taper(const reducer *r, const uint32_t *run, uint32_t count, float length_m,
                      shape_segment *out)
{
    float mean_m = 0, slope_m = 0, least_m = INFINITY, most_m = 0, from = -0.5f;
    for (uint32_t i = 0; i < count; i++) {
        const shape_segment *s = &r->old[run[i]];
        const float share = shape_length_m(s) / length_m,
                    radius_m = 0.5f * (s->base_radius_m + s->tip_radius_m);
        mean_m += share * radius_m;
        slope_m +=
            12 * share * radius_m * (from + share / 2) + share * share * (s->tip_radius_m - s->base_radius_m);
        least_m = minf(least_m, minf(s->base_radius_m, s->tip_radius_m));
        most_m = maxf(most_m, maxf(s->base_radius_m, s->tip_radius_m));
        from += share;
    }
    out->base_radius_m = clampf(mean_m - slope_m / 2, least_m, most_m);
    out->tip_radius_m = clampf(mean_m + slope_m / 2, least_m, most_m);
}

/* A neck or a burl changes the run's stiffness more than its taper. Each counts by the moment upon it. */
static float stiffness_of_run(const reducer *r, const uint32_t *run, uint32_t count, float length_m,
                              const shape_segment *merged)
{
    double fitted = 0, measured = 0, along_m = 0;
    for (uint32_t i = 0; i < count; i++) {
        const shape_segment *s = &r->old[run[i]];
        const double weight =
            (double)shape_length_m(s) * r->links[run[i]].carried_m3 * r->links[run[i]].reach_m;
        const float share = (float)(along_m + shape_length_m(s) / 2) / length_m;
        fitted += weight / pow(mixf(merged->base_radius_m, merged->tip_radius_m, share), 4);
        measured += weight / pow((s->base_radius_m + s->tip_radius_m) / 2, 4) / shape_factor(s->stiffness);
        along_m += shape_length_m(s);
    }
    return maxf((float)(fitted / measured) * shape_length_m(merged) / length_m, LEAST_STIFFNESS);
}

static shape_segment merge(const reducer *r, const uint32_t *run, uint32_t count, const shape_segment *made,
                           const uint32_t *moved_to)
{
    const shape_segment *first = &r->old[run[0]];
    shape_segment s = {
        .parent = -1, .level = first->level, .base_m = first->base_m, .tip_m = r->old[run[count - 1]].tip_m};
    if (first->parent >= 0) {
        s.parent = (int32_t)moved_to[first->parent];
        const shape_segment *parent = &made[s.parent];
        s.base_m = r->links[first->parent].heir == (int32_t)run[0]
                       ? parent->tip_m
                       : nearest_on_line(parent->base_m, parent->tip_m, s.base_m);
    }
    shape_lengthen(&s, SHAPE_SHORTEST_SHARE * r->height_m);
    float length_m = 0;
    for (uint32_t i = 0; i < count; i++)
        length_m += shape_length_m(&r->old[run[i]]);
    fit_taper(r, run, count, length_m, &s);
    s.stiffness = stiffness_of_run(r, run, count, length_m, &s);
    return s;
}

static uint32_t merge_strands(const reducer *r, size_t kept, shape_segment *made, uint32_t *moved_to)
{
    uint32_t count = 0;
    for (size_t i = 0; i < kept; i++) {
        const uint32_t *run = r->chain + r->strands.items[i].first, *end = run + r->strands.items[i].count;
        for (const uint32_t *at = run; at < end; at++) {
            moved_to[*at] = count;
            if (r->links[*at].ends_run) {
                made[count] = merge(r, run, (uint32_t)(at + 1 - run), made, moved_to);
                count++;
                run = at + 1;
            }
        }
    }
    return count;
}

void shape_reduce(tree_shape *shape, uint32_t budget, float fineness, uint32_t *moved_to)
{
    static const float coarsenesses[] = {1, 1.3f, 1.6f, 2};
    const uint32_t old_count = shape->segment_count;
    reducer r = {.old = shape->segments, .links = NEW(bearing, old_count), .chain = NEW(uint32_t, old_count)};
    link_up(&r, old_count);
    find_strands(&r, old_count);
    size_t kept = 0;
    for (size_t i = 0; i < COUNT_OF(coarsenesses) && kept < r.strands.count; i++) {
        r.coarseness = coarsenesses[i] / fineness;
        kept = spend(&r, budget);
    }
    uint32_t *places = memset(NEW(uint32_t, old_count), 0xff, old_count * sizeof(uint32_t));
    shape_segment *made = NEW(shape_segment, old_count);
    shape->segment_count = merge_strands(&r, kept, made, places);

    float *volumes_m3 = NEW(float, shape->segment_count);
    for (uint32_t i = 0; i < old_count; i++) {
        places[i] = places[i] == UINT32_MAX ? places[r.old[i].parent] : places[i];
        volumes_m3[places[i]] += shape_volume_m3(&r.old[i]);
    }
    for (uint32_t i = 0; i < shape->segment_count; i++)
        made[i].solidity = volumes_m3[i] / shape_volume_m3(&made[i]);
    for (uint32_t i = 0; i < shape->leaf_count; i++)
        shape->leaves[i].segment = places[shape->leaves[i].segment];
    if (moved_to)
        memcpy(moved_to, places, old_count * sizeof *places);
    memory_free(shape->segments);
    shape->segments = made;
    FREE_ALL(volumes_m3, places, r.strands.items, r.chain, r.links);
}
