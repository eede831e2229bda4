#include "sim/import/fit/slices.h"

#include "sim/model/disjoint_sets.h"

#define NO_SLICE UINT32_MAX
#define LEAST_REACH 0.4f   /* in spacings; what rises less above a slice is a bump */
#define MOST_SWELLING 1.1f /* a slice through a fork is wider than either of its stems */
#define TIP_TAPER 0.6f
#define THINNEST 2e-3f /* in spacings */

enum {
    MOST_SLICES = 400
};

typedef struct slice {
    vec3 centre_m, heading;
    float radius_m, crossings;
    uint32_t farthest, below, piece; /* a point of what is beyond it; a slice; the piece that ends at it */
    bool is_last;
} slice;

typedef LIST(slice) slice_list;

typedef struct visit {
    float distance_m;
    uint32_t point;
} visit;

typedef LIST(visit) visit_heap;

slicer slicer_open(const island_set *set, float spacing_m)
{
    const surface *f = &set->surface;
    const size_t corners = (size_t)3 * f->triangle_count, points = f->point_count;
    const slicer s = {set,
                      NEW(uint32_t, points + 1),
                      NEW(uint32_t, 2 * corners),
                      NEW(float, points),
                      NEW(uint32_t, points),
                      NEW(uint32_t, points),
                      NEW(uint32_t, points),
                      spacing_m};
    for (size_t i = 0; i < corners; i++)
        s.first_neighbour[f->corners[i]] += 2;
    for (size_t i = 1; i <= points; i++)
        s.first_neighbour[i] += s.first_neighbour[i - 1];
    for (size_t i = 0; i < corners; i++)
        for (size_t k = 1; k < 3; k++)
            s.neighbours[--s.first_neighbour[f->corners[i]]] = f->corners[i - i % 3 + (i + k) % 3];
    return s;
}

void slicer_close(slicer *s)
{
    FREE_ALL(s->first_neighbour, s->neighbours, s->distances_m, s->links, s->slice_of_root,
             s->piece_of_point);
}

static void heap_push(visit_heap *heap, visit v)
{
    LIST_PUSH(*heap, v);
    size_t at = heap->count - 1;
    for (; at && heap->items[(at - 1) / 2].distance_m > v.distance_m; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = v;
}

static visit heap_pop(visit_heap *heap)
{
    const visit nearest = heap->items[0], last = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && heap->items[child + 1].distance_m < heap->items[child].distance_m;
        if (heap->items[child].distance_m >= last.distance_m)
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
    return nearest;
}

/* Dijkstra's search, along the edges. Returns the greatest distance. */
static float spread_distances(slicer *s, const uint32_t *points, uint32_t count)
{
    const vec3 *at_m = s->set->surface.points_m;
    visit_heap heap = {0};
    float farthest_m = 0;
    for (uint32_t i = 0; i < count; i++)
        if (isfinite(s->distances_m[points[i]]))
            heap_push(&heap, (visit){s->distances_m[points[i]], points[i]});
    while (heap.count) {
        const visit v = heap_pop(&heap);
        if (v.distance_m > s->distances_m[v.point])
            continue;
        farthest_m = v.distance_m;
        for (uint32_t k = s->first_neighbour[v.point]; k < s->first_neighbour[v.point + 1]; k++) {
            const uint32_t next = s->neighbours[k];
            const float distance_m = v.distance_m + vec3_distance(at_m[v.point], at_m[next]);
            if (distance_m < s->distances_m[next])
                heap_push(&heap, (visit){s->distances_m[next] = distance_m, next});
        }
    }
    free(heap.items);
    return farthest_m;
}

/* Joins all that is beyond `level_m`. Each set's root is its farthest point. */
static void join_beyond(slicer *s, const uint32_t *points, uint32_t count, float level_m)
{
    for (const uint32_t *p = points; p < points + count; p++)
        for (uint32_t k = s->first_neighbour[*p];
             s->distances_m[*p] > level_m && k < s->first_neighbour[*p + 1]; k++) {
            if (s->distances_m[s->neighbours[k]] <= level_m)
                continue;
            const uint32_t a = set_root(s->links, *p), b = set_root(s->links, s->neighbours[k]);
            if (s->distances_m[a] > s->distances_m[b])
                s->links[b] = a;
            else
                s->links[a] = b;
        }
}

/* Goes over the edges that cross `level_m`: first for each slice's centre and heading, then for its radius.
 */
static void measure(slicer *s, const uint32_t *points, uint32_t count, float level_m, slice *slices,
                    bool radii)
{
    const vec3 *at_m = s->set->surface.points_m;
    for (const uint32_t *p = points; p < points + count; p++)
        for (uint32_t k = s->first_neighbour[*p];
             s->distances_m[*p] > level_m && k < s->first_neighbour[*p + 1]; k++) {
            const uint32_t below = s->neighbours[k];
            if (s->distances_m[below] > level_m || s->slice_of_root[set_root(s->links, *p)] == NO_SLICE)
                continue;
            slice *own = &slices[s->slice_of_root[set_root(s->links, *p)]];
            const float rise_m = s->distances_m[*p] - s->distances_m[below];
            const vec3 off_m = vec3_sub(
                vec3_mix(at_m[below], at_m[*p], (level_m - s->distances_m[below]) / rise_m), own->centre_m);
            if (radii) {
                own->radius_m +=
                    vec3_length(vec3_cross(off_m, vec3_unit(own->heading, VEC3_UP))) / own->crossings;
            } else {
                own->centre_m = vec3_add_scaled(own->centre_m, off_m, 1 / ++own->crossings);
                own->heading = vec3_add(own->heading, vec3_sub(at_m[*p], at_m[below]));
            }
        }
}

/* `first_above` is the first of the slices of the level before, which is farther out. */
static void slice_level(slicer *s, const uint32_t *points, uint32_t count, float level_m, float spacing_m,
                        size_t first_above, slice_list *slices)
{
    join_beyond(s, points, count, level_m);
    const size_t first = slices->count;
    for (const uint32_t *p = points; p < points + count; p++) {
        s->slice_of_root[*p] = NO_SLICE;
        if (s->links[*p] == *p && s->distances_m[*p] > level_m + LEAST_REACH * spacing_m) {
            s->slice_of_root[*p] = (uint32_t)slices->count;
            LIST_PUSH(*slices, (slice){.farthest = *p, .below = NO_SLICE, .is_last = true});
        }
    }
    if (slices->count == first)
        return;
    measure(s, points, count, level_m, slices->items, false);
    measure(s, points, count, level_m, slices->items, true);
    for (slice *above = slices->items + first_above; above < slices->items + first; above++) {
        above->below = s->slice_of_root[set_root(s->links, above->farthest)];
        slices->items[above->below].is_last = false;
    }
    for (const uint32_t *p = points; p < points + count; p++)
        if (s->piece_of_point[*p] == NO_SLICE)
            s->piece_of_point[*p] = s->slice_of_root[set_root(s->links, *p)];
}

static uint32_t add_piece(wood *out, int32_t parent, vec3 base_m, vec3 tip_m, float base_radius_m,
                          float tip_radius_m)
{
    const shape_segment s = {
        .base_m = base_m, .tip_m = tip_m, .base_radius_m = base_radius_m, .tip_radius_m = tip_radius_m};
    LIST_PUSH(*out,
              (wood_piece){parent, false, base_m, tip_m, base_radius_m, tip_radius_m, shape_volume_m3(&s)});
    return (uint32_t)out->count - 1;
}

static void add_pieces(const slicer *s, slice_list *slices, slice_start start, wood *out)
{
    for (size_t i = slices->count; i-- > 0;) {
        slice *own = &slices->items[i];
        own->radius_m = maxf(own->radius_m, THINNEST * s->spacing_m);
        if (own->below == NO_SLICE) {
            const vec3 base_m =
                start.on_ground ? (vec3){own->centre_m.x, 0, own->centre_m.z} : start.centre_m;
            own->piece = add_piece(out, -1, base_m, own->centre_m,
                                   clampf(start.radius_m, own->radius_m, 2 * own->radius_m), own->radius_m);
        } else {
            const slice *below = &slices->items[own->below];
            own->radius_m = minf(own->radius_m, MOST_SWELLING * below->radius_m);
            own->piece = add_piece(out, (int32_t)below->piece, below->centre_m, own->centre_m,
                                   minf(below->radius_m, 1.5f * own->radius_m), own->radius_m);
        }
        if (!own->is_last)
            continue;
        /* The farthest point of a blunt end is on its rim. */
        const vec3 heading = vec3_unit(own->heading, VEC3_UP);
        const vec3 reach_m = vec3_sub(s->set->surface.points_m[own->farthest], own->centre_m);
        const vec3 aside_m = vec3_add_scaled(reach_m, heading, -vec3_dot(reach_m, heading));
        const vec3 tip_m = vec3_add_scaled(vec3_add(own->centre_m, reach_m), aside_m,
                                           -minf(1, own->radius_m / maxf(vec3_length(aside_m), 1e-9f)));
        add_piece(out, (int32_t)own->piece, own->centre_m, tip_m, own->radius_m, TIP_TAPER * own->radius_m);
    }
}

void slicer_trace(slicer *s, const island *i, slice_start start, wood *out)
{
    const uint32_t *points = s->set->points + i->first_point;
    const float farthest_m = spread_distances(s, points, i->point_count);
    const int levels = (int)clampf(ceilf(farthest_m / s->spacing_m), 1, MOST_SLICES);
    const float spacing_m = farthest_m / (float)levels;
    for (const uint32_t *p = points; p < points + i->point_count; p++) {
        s->links[*p] = *p;
        s->piece_of_point[*p] = NO_SLICE;
    }
    slice_list slices = {0};
    size_t first_above = 0;
    for (int level = levels - 1; level >= 0 && spacing_m > 0; level--) {
        const size_t first = slices.count;
        slice_level(s, points, i->point_count, ((float)level + 0.5f) * spacing_m, spacing_m, first_above,
                    &slices);
        first_above = first;
    }
    const uint32_t first_piece = (uint32_t)out->count;
    add_pieces(s, &slices, start, out);
    if (!slices.count)
        add_piece(out, -1, start.centre_m, i->centre_m, THINNEST * s->spacing_m, THINNEST * s->spacing_m);
    for (const uint32_t *p = points; p < points + i->point_count; p++)
        s->piece_of_point[*p] = s->piece_of_point[*p] == NO_SLICE || !slices.items
                                    ? first_piece
                                    : slices.items[s->piece_of_point[*p]].piece;
    free(slices.items);
}
