#include "sim/model/measured_wood.h"

#include "sim/model/nearest.h"

/* As shares of the tree's height. The second is some tens of a float's steps. */
#define LONGEST_SEGMENT 0.06f
#define SHORTEST_PIECE 4e-6f

#define BRIDGE_SOLIDITY 1e-4f

enum {
    MOST_CUTS = 32
};

typedef struct piece_plan {
    float carried_m3, heir_claim;
    int32_t heir;
    uint32_t first_segment, last_segment;
} piece_plan;

typedef struct builder {
    const wood_piece *pieces;
    piece_plan *plans;
    float height_m;
    LIST(shape_segment) segments;
} builder;

void wood_join(wood *w)
{
    nearest_index index = {0};
    for (uint32_t i = 1; i < w->count; i++) {
        if (w->items[i].parent >= 0)
            continue;
        if (!index.nodes)
            index = nearest_open(w);
        w->items[i].parent = nearest_find(&index, w->items[i].base_m, i).piece;
    }
    nearest_close(&index);
}

static vec3 heading_of(const wood_piece *p)
{
    return vec3_unit(vec3_sub(p->tip_m, p->base_m), VEC3_ZERO);
}

/* An axis goes on through the heaviest and straightest child that begins near its end. */
static void find_heirs(builder *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        b->plans[i].heir = -1;
    for (size_t i = count; i-- > 1;) {
        const wood_piece *p = &b->pieces[i], *parent = &b->pieces[p->parent];
        piece_plan *above = &b->plans[p->parent];
        above->carried_m3 += b->plans[i].carried_m3 += p->volume_m3;
        const float claim = b->plans[i].carried_m3 * (2 + vec3_dot(heading_of(p), heading_of(parent)));
        const bool at_end = vec3_distance(p->base_m, parent->tip_m) <=
                            vec3_distance(p->base_m, parent->base_m) + parent->base_radius_m;
        if (!p->is_side && at_end && claim >= above->heir_claim) {
            above->heir_claim = claim;
            above->heir = (int32_t)i;
        }
    }
}

/* Adds `whole`, cut so that it can bend. Returns its last segment. */
static int32_t add_run(builder *b, shape_segment whole)
{
    const float length_m = vec3_distance(whole.base_m, whole.tip_m);
    const int cuts = (int)clampf(ceilf(length_m / (LONGEST_SEGMENT * b->height_m)), 1, MOST_CUTS);
    shape_segment s = whole;
    for (int i = 1; i <= cuts; i++) {
        s.tip_m = i == cuts ? whole.tip_m : vec3_mix(whole.base_m, whole.tip_m, (float)i / (float)cuts);
        s.tip_radius_m = mixf(whole.base_radius_m, whole.tip_radius_m, (float)i / (float)cuts);
        LIST_PUSH(b->segments, s);
        s.parent = (int32_t)b->segments.count - 1;
        s.base_m = s.tip_m;
        s.base_radius_m = s.tip_radius_m;
    }
    return s.parent;
}

/* Sets where `s` leaves its piece's parent. */
static void attach(const builder *b, uint32_t index, shape_segment *s)
{
    const wood_piece *p = &b->pieces[index];
    const piece_plan *above = &b->plans[p->parent];
    const shape_segment *last = &b->segments.items[above->last_segment];
    const bool is_heir = above->heir == (int32_t)index;
    s->level = last->level + (!is_heir && last->level + 1 < SKELETON_MAX_LEVELS);
    s->parent = (int32_t)above->last_segment;
    s->base_m = last->tip_m;
    for (uint32_t i = above->first_segment; !is_heir && i <= above->last_segment; i++) {
        const vec3 at_m = nearest_on_line(b->segments.items[i].base_m, b->segments.items[i].tip_m, p->base_m);
        if (vec3_distance(at_m, p->base_m) < vec3_distance(s->base_m, p->base_m)) {
            s->parent = (int32_t)i;
            s->base_m = at_m;
        }
    }
}

static void add_piece(builder *b, uint32_t index)
{
    const wood_piece *p = &b->pieces[index];
    shape_segment s = {-1, 0, p->base_m, p->tip_m, p->base_radius_m, p->tip_radius_m, .solidity = 1};
    if (p->parent >= 0)
        attach(b, index, &s);
    /* A short gap is closed by stretching the piece, unless that would lower the tree's top. */
    const float gap_m = vec3_distance(s.base_m, p->base_m), shortest_m = SHORTEST_PIECE * b->height_m;
    if (gap_m > shortest_m && (gap_m > vec3_distance(p->base_m, p->tip_m) || p->base_m.y >= b->height_m)) {
        s.parent = add_run(b, (shape_segment){s.parent, s.level, s.base_m, p->base_m, s.base_radius_m,
                                              s.base_radius_m, .solidity = BRIDGE_SOLIDITY});
        s.base_m = p->base_m;
    }
    shape_lengthen(&s, shortest_m);
    s.solidity = maxf(p->volume_m3 / shape_volume_m3(&s), BRIDGE_SOLIDITY);
    b->plans[index].first_segment = (uint32_t)b->segments.count;
    b->plans[index].last_segment = (uint32_t)add_run(b, s);
}

tree_shape wood_to_shape(const wood *w, uint32_t *segment_of_piece)
{
    builder b = {.pieces = w->items, .plans = NEW(piece_plan, w->count)};
    for (size_t i = 0; i < w->count; i++)
        b.height_m = maxf(b.height_m, maxf(w->items[i].base_m.y, w->items[i].tip_m.y));
    LIST_RESERVE(b.segments, w->count);
    find_heirs(&b, w->count);
    for (uint32_t i = 0; i < w->count; i++) {
        add_piece(&b, i);
        if (segment_of_piece)
            segment_of_piece[i] = b.plans[i].last_segment;
    }
    memory_free(b.plans);
    return (tree_shape){.segment_count = (uint32_t)b.segments.count, .segments = b.segments.items};
}
