/* A skeleton for a mesh with no rig. Its wood may be one surface, or a tube for each branch. */
#include "sim/import/fit/fit.h"
#include "sim/import/fit/slices.h"
#include "sim/model/disjoint_sets.h"
#include "sim/model/nearest.h"

/* As shares of the tree's height. */
#define SLICE_SPACING 0.022f
#define FOOT_HEIGHT 0.01f
#define NEAR_GROUND 0.025f

#define MOST_HIDDEN_RADII 4.0f
#define CLEARLY_WIDER 1.15f /* a tube's base, than any other opening */

enum {
    START_SAMPLES = 64
};

typedef struct stem {
    const island *island;
    float thickness_m;
    uint32_t first_piece, ranked_piece; /* in this pass, and in the one that was indexed */
} stem;

typedef struct fitter {
    slicer slicer;
    LIST(stem) stems; /* the trunk, then the thickest first */
    uint32_t *rims, *uses;
    float *rim_lengths_m; /* of the opening whose root a point is */
    float height_m;
    nearest_index thicker; /* the wood of an earlier pass, if there was one */
} fitter;

/* An opening's rim is of edges with only one triangle. */
static void find_rims(fitter *f)
{
    const slicer *s = &f->slicer;
    const surface *skin = &s->set->surface;
    float *lengths_m = NEW(float, skin->point_count);
    for (uint32_t p = 0; p < skin->point_count; p++) {
        for (uint32_t k = s->first_neighbour[p]; k < s->first_neighbour[p + 1]; k++)
            f->uses[s->neighbours[k]]++;
        for (uint32_t k = s->first_neighbour[p]; k < s->first_neighbour[p + 1]; k++) {
            const uint32_t other = s->neighbours[k];
            if (f->uses[other] == 1) {
                set_join(f->rims, p, other);
                lengths_m[p] += vec3_distance(skin->points_m[p], skin->points_m[other]) / 2;
            }
            f->uses[other] = 0;
        }
    }
    for (uint32_t p = 0; p < skin->point_count; p++)
        f->rim_lengths_m[set_root(f->rims, p)] += lengths_m[p];
    free(lengths_m);
}

/* A point of the widest opening. If none is clearly so, the point that is deepest in thicker wood. */
static uint32_t choose_start(fitter *f, const stem *s)
{
    const vec3 *at_m = f->slicer.set->surface.points_m;
    const uint32_t *points = f->slicer.set->points + s->island->first_point, count = s->island->point_count;
    uint32_t widest = points[0], lowest = points[0];
    float next_m = 0;
    for (uint32_t i = 1; i < count; i++) {
        next_m = maxf(next_m, minf(f->rim_lengths_m[points[i]], f->rim_lengths_m[widest]));
        widest = f->rim_lengths_m[points[i]] > f->rim_lengths_m[widest] ? points[i] : widest;
        lowest = at_m[points[i]].y < at_m[lowest].y ? points[i] : lowest;
    }
    if (f->rim_lengths_m[widest] > CLEARLY_WIDER * next_m)
        return widest;
    float least_m = INFINITY;
    for (uint32_t i = 0; f->thicker.nodes && i < count; i += 1 + count / START_SAMPLES) {
        const float distance_m = nearest_find(&f->thicker, at_m[points[i]], s->ranked_piece).distance_m;
        if (distance_m < least_m) {
            least_m = distance_m;
            lowest = points[i];
        }
    }
    return lowest;
}

static slice_start start_branch(fitter *f, const stem *s)
{
    const vec3 *at_m = f->slicer.set->surface.points_m;
    const uint32_t *points = f->slicer.set->points + s->island->first_point;
    const uint32_t rim = set_root(f->rims, choose_start(f, s));
    slice_start start = {0};
    float seen = 0;
    for (const uint32_t *p = points; p < points + s->island->point_count; p++) {
        f->slicer.distances_m[*p] = set_root(f->rims, *p) == rim ? 0 : INFINITY;
        if (f->slicer.distances_m[*p] == 0)
            start.centre_m = vec3_mix(start.centre_m, at_m[*p], 1 / ++seen);
    }
    for (const uint32_t *p = points; p < points + s->island->point_count; p++)
        start.radius_m += f->slicer.distances_m[*p] == 0 ? vec3_distance(at_m[*p], start.centre_m) / seen : 0;
    return start;
}

static slice_start start_on_ground(fitter *f, const island *i)
{
    const float floor_m = maxf(i->low_m, 0) + FOOT_HEIGHT * f->height_m;
    const uint32_t *points = f->slicer.set->points + i->first_point;
    for (const uint32_t *p = points; p < points + i->point_count; p++) {
        const float y_m = f->slicer.set->surface.points_m[*p].y;
        f->slicer.distances_m[*p] = y_m <= floor_m ? y_m - floor_m : INFINITY;
    }
    return (slice_start){{i->centre_m.x, 0, i->centre_m.z}, 0, true};
}

static wood trace_all(fitter *f)
{
    wood w = {0};
    LIST_RESERVE(w, f->stems.count);
    LIST_EACH(stem, s, f->stems) {
        s->first_piece = (uint32_t)w.count;
        slicer_trace(&f->slicer, s->island,
                     s == f->stems.items ? start_on_ground(f, s->island) : start_branch(f, s), &w);
        s->thickness_m = 0;
        for (size_t i = s->first_piece; i < w.count; i++)
            s->thickness_m = maxf(s->thickness_m, w.items[i].base_radius_m);
    }
    return w;
}

static int by_falling_thickness(const void *left, const void *right)
{
    const stem *a = left, *b = right;
    /* Coarsely, so that a stack of like cylinders goes from the bottom up. */
    const float a_class = roundf(20 * logf(a->thickness_m)), b_class = roundf(20 * logf(b->thickness_m));
    if (a_class != b_class)
        return a_class > b_class ? -1 : 1;
    return a->island->low_m != b->island->low_m ? (a->island->low_m > b->island->low_m ? 1 : -1)
                                                : (a->island > b->island) - (a->island < b->island);
}

static void list_stems(fitter *f, const island_set *set)
{
    float low_m = INFINITY, best = -1;
    for (const island *i = set->islands; i < set->islands + set->count; i++)
        if (!i->is_foliage) {
            LIST_PUSH(f->stems, (stem){.island = i});
            low_m = minf(low_m, i->low_m);
            f->height_m = maxf(f->height_m, i->high_m);
        }
    LIST_EACH(stem, s, f->stems) {
        const stem candidate = *s;
        const float claim = s->island->area_m2 * (s->island->high_m - s->island->low_m);
        if (s->island->low_m <= maxf(low_m, 0) + NEAR_GROUND * f->height_m && claim > best) {
            best = claim;
            *s = f->stems.items[0];
            f->stems.items[0] = candidate;
        }
    }
}

/* The stem that each one's base is in: a thicker one if it touches any, or else whichever is nearest. */
static uint32_t *find_bearers(const fitter *f, const wood *w)
{
    const size_t count = f->stems.count;
    uint32_t *bearers = NEW(uint32_t, count), *stem_of_piece = NEW(uint32_t, w->count);
    for (uint32_t piece = 0, i = 0; piece < w->count; piece++)
        stem_of_piece[piece] = i += i + 1 < count && f->stems.items[i + 1].first_piece == piece;
    for (size_t i = 1; i < count; i++) {
        const uint32_t first = f->stems.items[i].first_piece;
        const vec3 base_m = w->items[first].base_m;
        nearest_wood best = nearest_find(&f->thicker, base_m, first);
        if (best.distance_m > w->items[first].base_radius_m && i + 1 < count) {
            const nearest_wood later =
                nearest_between(&f->thicker, base_m, f->stems.items[i + 1].first_piece, f->thicker.count);
            best = later.distance_m < best.distance_m ? later : best;
        }
        bearers[i] = stem_of_piece[best.piece];
    }
    free(stem_of_piece);
    return bearers;
}

static void put_bearers_first(fitter *f, const uint32_t *bearers)
{
    const size_t count = f->stems.count;
    stem *ranked = memory_copy(f->stems.items, count, sizeof *ranked);
    uint32_t *waiting = NEW(uint32_t, count);
    bool *seen = NEW(bool, count);
    for (size_t i = 0, placed = 0, depth = 0; i < count; i++) {
        for (uint32_t at = (uint32_t)i; !seen[at]; at = bearers[at]) {
            seen[at] = true;
            ranked[at].ranked_piece = ranked[at].first_piece;
            waiting[depth++] = at;
        }
        while (depth)
            f->stems.items[placed++] = ranked[waiting[--depth]];
    }
    FREE_ALL(seen, waiting, ranked);
}

/* A first pass ranks the stems by thickness. A second finds what each hangs on, which also shows which end of
 * a closed tube is its base. The third has each stem after its bearer. */
static wood trace_in_order(fitter *f)
{
    wood w = trace_all(f);
    if (f->stems.count == 1)
        return w;
    qsort(f->stems.items + 1, f->stems.count - 1, sizeof(stem), by_falling_thickness);
    free(w.items);
    w = trace_all(f);
    f->thicker = nearest_open(&w);
    uint32_t *bearers = find_bearers(f, &w);
    put_bearers_first(f, bearers);
    free(bearers);
    const wood settled = trace_all(f);
    nearest_close(&f->thicker);
    free(w.items);
    return settled;
}

static void reach_top(wood *w, const island_set *set, float height_m)
{
    wood_piece *top = w->items;
    LIST_EACH(wood_piece, p, *w) {
        p->base_m.y = minf(p->base_m.y, height_m);
        p->tip_m.y = minf(p->tip_m.y, height_m);
        top = p->tip_m.y > top->tip_m.y ? p : top;
    }
    top->tip_m.y = height_m;
    if (!set->has_hidden_wood)
        return;
    const float radius_m = top->base_radius_m;
    wood_piece leader = {(int32_t)(top - w->items),
                         false,
                         top->tip_m,
                         set->surface.points_m[set->top_point],
                         radius_m,
                         radius_m / 3,
                         0};
    leader.volume_m3 = 1.5f * radius_m * radius_m * vec3_distance(leader.base_m, leader.tip_m);
    LIST_PUSH(*w, leader);
}

/* Joins the stems. A tube is drawn to a point, but its wood is as thick as the branches that it bears there.
 */
static void join_stems(const fitter *f, wood *w)
{
    wood_join(w);
    float *borne_m = NEW(float, w->count);
    for (size_t i = 1; i < f->stems.count; i++) {
        const wood_piece *first = &w->items[f->stems.items[i].first_piece];
        borne_m[first->parent] = maxf(borne_m[first->parent], first->base_radius_m);
    }
    for (size_t i = w->count; i-- > 1;) {
        wood_piece *p = &w->items[i];
        const float least_m = minf(borne_m[i], MOST_HIDDEN_RADII * p->base_radius_m);
        p->base_radius_m = maxf(p->base_radius_m, least_m);
        p->tip_radius_m = maxf(p->tip_radius_m, least_m);
        borne_m[p->parent] = maxf(borne_m[p->parent], least_m);
    }
    free(borne_m);
}

/* A card moves as one; a large mass of foliage bends with the wood inside it. */
static void hang_foliage(fitter *f, const island_set *set, const wood *w)
{
    nearest_index index = nearest_open(w);
    for (const island *i = set->islands; i < set->islands + set->count; i++) {
        const uint32_t *points = set->points + i->first_point;
        if (!i->is_foliage)
            continue;
        const uint32_t piece = (uint32_t)nearest_find(&index, i->centre_m, index.count).piece;
        for (const uint32_t *p = points; p < points + i->point_count; p++)
            f->slicer.piece_of_point[*p] =
                islands_is_card(i, f->height_m)
                    ? piece
                    : (uint32_t)nearest_find(&index, set->surface.points_m[*p], index.count).piece;
    }
    nearest_close(&index);
}

tree_shape fit_to_surface(const island_set *set, uint32_t *segment_of_point)
{
    fitter f = {0};
    list_stems(&f, set);
    if (!f.stems.count || f.height_m <= 0) {
        free(f.stems.items);
        return (tree_shape){0};
    }
    const uint32_t points = set->surface.point_count;
    f.slicer = slicer_open(set, SLICE_SPACING * f.height_m);
    f.rims = sets_new(points);
    f.uses = NEW(uint32_t, points);
    f.rim_lengths_m = NEW(float, points);
    find_rims(&f);
    wood w = trace_in_order(&f);
    reach_top(&w, set, f.height_m);
    join_stems(&f, &w);
    hang_foliage(&f, set, &w);

    uint32_t *segment_of_piece = NEW(uint32_t, w.count);
    tree_shape shape = wood_to_shape(&w, segment_of_piece);
    for (uint32_t i = 0; i < points; i++)
        segment_of_point[i] = segment_of_piece[f.slicer.piece_of_point[i]];
    islands_add_leaves(set, segment_of_point, &shape);
    FREE_ALL(segment_of_piece, w.items, f.rims, f.uses, f.rim_lengths_m, f.stems.items);
    slicer_close(&f.slicer);
    return shape;
}
