#include "sim/soft/locate.h"

#include "proto/base/memory.h"
#include "sim/soft/surface.h"

enum {
    MOST_TRIED = 96, /* for one point, so that a heap of overlapping elements cannot stall the search */
    WALK_STEPS = 4,
};

/* The box after a branch is its first child. */
struct locator_box {
    aabb bounds;
    uint32_t second, element; /* `second` is 0 in a leaf */
};

static aabb element_bounds(const cage_mesh *m, uint32_t element)
{
    aabb box = AABB_EMPTY;
    for (uint32_t i = 0; i < m->corners_each; i++)
        box = aabb_with(box, m->nodes_m[cage_corners(m, element)[i]]);
    return box;
}

static void build(locator *l, uint32_t at, keyed *elements, uint32_t count)
{
    aabb box = AABB_EMPTY;
    for (uint32_t i = 0; i < count; i++)
        box = aabb_join(box, element_bounds(l->mesh, elements[i].item));
    l->boxes[at] = (struct locator_box){box, count > 1 ? at + 2 * (count / 2) : 0, elements[0].item};
    if (count == 1)
        return;
    const int axis = longest_axis(box);
    for (uint32_t i = 0; i < count; i++) {
        const aabb own = element_bounds(l->mesh, elements[i].item);
        const float middle_m = vec3_axis(vec3_sub(vec3_mix(own.low_m, own.high_m, 0.5f), box.low_m), axis);
        elements[i].key = (uint64_t)(1e6f * maxf(middle_m, 0));
    }
    keyed_sort(elements, count);
    build(l, at + 1, elements, count / 2);
    build(l, l->boxes[at].second, elements + count / 2, count - count / 2);
}

locator locator_open(const cage_mesh *m)
{
    locator l = {m, NEW(struct locator_box, 2 * m->count), cage_fans(m)};
    keyed *elements = NEW(keyed, m->count);
    for (uint32_t i = 0; i < m->count; i++)
        elements[i].item = i;
    build(&l, 0, elements, m->count);
    memory_free(elements);
    return l;
}

void locator_close(locator *l)
{
    memory_free(l->boxes);
    node_fans_free(&l->fans);
}

static vec3 triangle_weights(vec3 a_m, vec3 b_m, vec3 c_m, vec3 point_m)
{
    const vec3 u = vec3_sub(b_m, a_m), v = vec3_sub(c_m, a_m), p = vec3_sub(point_m, a_m),
               n = vec3_cross(u, v);
    const float inverse = 1 / maxf(vec3_dot(n, n), 1e-36f);
    const float b = vec3_dot(vec3_cross(p, v), n) * inverse, c = vec3_dot(vec3_cross(u, p), n) * inverse;
    return (vec3){1 - b - c, b, c};
}

typedef struct search {
    const locator *l;
    vec3 point_m;
    cage_tie tie;
    float distance_m;
    int tried;
} search;

static void try_face(search *s, uint32_t a, uint32_t b, uint32_t c)
{
    const vec3 *nodes_m = s->l->mesh->nodes_m;
    const surface_point found =
        triangle_nearest(&(triangle){{nodes_m[a], nodes_m[b], nodes_m[c]}}, s->point_m);
    if (!(fabsf(found.distance_m) < s->distance_m))
        return;
    const vec3 w = triangle_weights(nodes_m[a], nodes_m[b], nodes_m[c], found.point_m);
    s->distance_m = fabsf(found.distance_m);
    s->tie = (cage_tie){{a, b, c, a}, {w.x, w.y, w.z, 0}};
}

static void try_element(search *s, uint32_t element)
{
    const cage_mesh *m = s->l->mesh;
    const uint32_t *c = cage_corners(m, element);
    s->tried++;
    if (m->corners_each == 3) {
        try_face(s, c[0], c[1], c[2]);
        return;
    }
    const vec3 first_m = m->nodes_m[c[0]], p = vec3_sub(s->point_m, first_m);
    const vec3 u = vec3_sub(m->nodes_m[c[1]], first_m), v = vec3_sub(m->nodes_m[c[2]], first_m);
    const vec3 w = vec3_sub(m->nodes_m[c[3]], first_m);
    const float inverse = 1 / vec3_dot(vec3_cross(u, v), w);
    cage_tie tie = {{c[0], c[1], c[2], c[3]},
                    {0, vec3_dot(vec3_cross(v, w), p) * inverse, vec3_dot(vec3_cross(w, u), p) * inverse,
                     vec3_dot(vec3_cross(u, v), p) * inverse}};
    tie.weights[0] = 1 - tie.weights[1] - tie.weights[2] - tie.weights[3];
    int lowest = 0;
    for (int i = 1; i < 4; i++)
        if (tie.weights[i] < tie.weights[lowest])
            lowest = i;
    if (tie.weights[lowest] > -1e-4f) {
        s->tie = tie;
        s->distance_m = 0;
    } else {
        try_face(s, c[(lowest + 1) % 4], c[(lowest + 2) % 4], c[(lowest + 3) % 4]);
    }
}

static float box_distance_m(const search *s, uint32_t at)
{
    return vec3_distance(s->point_m, aabb_nearest(s->l->boxes[at].bounds, s->point_m));
}

static void descend(search *s, uint32_t at)
{
    const struct locator_box *box = &s->l->boxes[at];
    if (!box->second) {
        try_element(s, box->element);
        return;
    }
    const uint32_t children[2] = {at + 1, box->second};
    const float distances_m[2] = {box_distance_m(s, children[0]), box_distance_m(s, children[1])};
    const int nearer = distances_m[1] < distances_m[0];
    for (int i = 0; i < 2; i++)
        if (distances_m[nearer ^ i] < s->distance_m && s->tried < MOST_TRIED)
            descend(s, children[nearer ^ i]);
}

static void try_fan(search *s, uint32_t node)
{
    const node_fans *fans = &s->l->fans;
    for (uint32_t at = fans->starts[node]; at < fans->starts[node + 1] && s->tried < MOST_TRIED; at++)
        try_element(s, fans->elements[at]);
}

static void walk(search *s, uint32_t home)
{
    try_fan(s, home);
    for (int step = 0; step < WALK_STEPS; step++) {
        const cage_tie from = s->tie;
        const float before_m = s->distance_m;
        if (minf(from.weights[0], minf(from.weights[1], from.weights[2])) > 1e-3f)
            return;
        for (int i = 0; i < 3; i++)
            if (from.weights[i] > 1e-3f && from.joints[i] != home)
                try_fan(s, from.joints[i]);
        if (s->distance_m == before_m)
            return;
    }
}

cage_tie locator_tie(const locator *l, vec3 point_m, uint32_t home)
{
    search s = {l, point_m, {.weights = {1}}, INFINITY, 0};
    if (home == NO_NODE)
        descend(&s, 0);
    else
        walk(&s, home);
    float total = 0;
    for (int i = 0; i < 4; i++) {
        s.tie.weights[i] = s.tie.weights[i] > 1e-4f ? minf(s.tie.weights[i], 1) : 0;
        total += s.tie.weights[i];
    }
    for (int i = 0; i < 4; i++)
        s.tie.weights[i] = total > 0 ? s.tie.weights[i] / total : (float)(i == 0);
    return s.tie;
}
