#include "sim/model/nearest.h"

/* A balanced tree in an array: the node of a range is its middle, and bounds all of it. */
typedef struct nearest_node {
    vec3 low_m, high_m;
    float key_m, widest_m;
    uint32_t piece, earliest;
} nearest_node;

static int by_key(const void *left, const void *right)
{
    const nearest_node *a = left, *b = right;
    return a->key_m != b->key_m ? (a->key_m > b->key_m) - (a->key_m < b->key_m)
                                : (a->piece > b->piece) - (a->piece < b->piece);
}

static void build(const wood_piece *pieces, nearest_node *nodes, uint32_t count)
{
    if (!count)
        return;
    nearest_node all = {pieces[nodes->piece].base_m, pieces[nodes->piece].base_m, .earliest = UINT32_MAX};
    for (uint32_t i = 0; i < count; i++) {
        const wood_piece *p = &pieces[nodes[i].piece];
        all.low_m = vec3_min(all.low_m, vec3_min(p->base_m, p->tip_m));
        all.high_m = vec3_max(all.high_m, vec3_max(p->base_m, p->tip_m));
        all.widest_m = maxf(all.widest_m, p->base_radius_m);
        all.earliest = nodes[i].piece < all.earliest ? nodes[i].piece : all.earliest;
    }
    const vec3 size_m = vec3_sub(all.high_m, all.low_m);
    const vec3 longest = size_m.y > maxf(size_m.x, size_m.z) ? VEC3_UP
                         : size_m.x > size_m.z               ? (vec3){1, 0, 0}
                                                             : (vec3){0, 0, 1};
    for (uint32_t i = 0; i < count; i++)
        nodes[i].key_m = vec3_dot(pieces[nodes[i].piece].tip_m, longest);
    qsort(nodes, count, sizeof *nodes, by_key);
    all.piece = nodes[count / 2].piece;
    nodes[count / 2] = all;
    build(pieces, nodes, count / 2);
    build(pieces, nodes + count / 2 + 1, count - count / 2 - 1);
}

nearest_index nearest_open(const wood *w)
{
    const nearest_index index = {w->items, (uint32_t)w->count, NEW(nearest_node, w->count)};
    for (uint32_t i = 0; i < index.count; i++)
        index.nodes[i].piece = i;
    build(index.pieces, index.nodes, index.count);
    return index;
}

void nearest_close(nearest_index *index)
{
    memory_free(index->nodes);
    *index = (nearest_index){0};
}

typedef struct search {
    const wood_piece *pieces;
    vec3 point_m;
    uint32_t first, end;
    nearest_wood best;
} search;

static float least_distance_m(const search *s, const nearest_node *nodes, uint32_t count)
{
    const nearest_node *n = nodes + count / 2;
    if (!count || n->earliest >= s->end)
        return INFINITY;
    return vec3_distance(s->point_m, vec3_min(vec3_max(s->point_m, n->low_m), n->high_m)) - n->widest_m;
}

static void descend(search *s, const nearest_node *nodes, uint32_t count)
{
    const uint32_t piece = nodes[count / 2].piece;
    const wood_piece *p = &s->pieces[piece];
    const float distance_m =
        vec3_distance(s->point_m, nearest_on_line(p->base_m, p->tip_m, s->point_m)) - p->base_radius_m;
    if (piece >= s->first && piece < s->end && distance_m < s->best.distance_m)
        s->best = (nearest_wood){(int32_t)piece, distance_m};
    const nearest_node *halves[] = {nodes, nodes + count / 2 + 1};
    const uint32_t sizes[] = {count / 2, count - count / 2 - 1};
    const float bounds_m[] = {least_distance_m(s, halves[0], sizes[0]),
                              least_distance_m(s, halves[1], sizes[1])};
    for (int i = 0, half = bounds_m[1] < bounds_m[0]; i < 2; i++, half = !half)
        if (bounds_m[half] < s->best.distance_m)
            descend(s, halves[half], sizes[half]);
}

nearest_wood nearest_between(const nearest_index *index, vec3 point_m, uint32_t first, uint32_t end)
{
    search s = {index->pieces, point_m, first, end, {-1, INFINITY}};
    if (first < end)
        descend(&s, index->nodes, index->count);
    return s.best;
}
