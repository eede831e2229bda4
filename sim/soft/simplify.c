#include "sim/soft/simplify.h"

#include <string.h>

#include "proto/base/memory.h"
#include "sim/model/disjoint_sets.h"

enum {
    MOST_PASSES = 150,
    MOST_FAN = 24, /* triangles round a node that merges */
    MOST_ISLANDS = 256,
    FEWEST_IN_ISLAND = 3,
};

/* The cost of an edge's length beside that of leaving the surface. Even triangles bend best. */
#define EVENNESS 0.03

/* The squared distance from the planes that a node stands for, as a quadratic form. */
struct misfit {
    double terms[10], area_m2;
};

static void add_plane(struct misfit *m, vec3 normal, vec3 point_m, double weight_m2)
{
    const double plane[4] = {normal.x, normal.y, normal.z, -vec3_dot(normal, point_m)};
    for (int i = 0, at = 0; i < 4; i++)
        for (int j = 0; j <= i; j++)
            m->terms[at++] += (i == j ? 1 : 2) * weight_m2 * plane[i] * plane[j];
}

static double misfit_at(const struct misfit *m, vec3 point_m)
{
    const double p[4] = {point_m.x, point_m.y, point_m.z, 1};
    double sum = 0;
    for (int i = 0, at = 0; i < 4; i++)
        for (int j = 0; j <= i; j++)
            sum += m->terms[at++] * p[i] * p[j];
    return fmax(sum, 0);
}

static void add_rims(simplifier *s)
{
    const cage_mesh *m = &s->mesh;
    keyed *sides = cage_sides(m);
    for (uint32_t i = 0; i < 3 * m->count; i++) {
        if ((i > 0 && sides[i - 1].key == sides[i].key) ||
            (i + 1 < 3 * m->count && sides[i + 1].key == sides[i].key))
            continue;
        const uint32_t e = sides[i].item / 3, facing = sides[i].item % 3, *c = cage_corners(m, e);
        const uint32_t ends[2] = {c[(facing + 1) % 3], c[(facing + 2) % 3]};
        const vec3 inward = vec3_unit(cage_element_shape(m, e).gradients[facing], VEC3_ZERO);
        const float weight_m2 =
            vec3_distance(m->nodes_m[ends[0]], m->nodes_m[ends[1]]) * s->surface->size_m / 30;
        for (int k = 0; k < 2; k++)
            add_plane(&s->misfits[ends[k]], inward, m->nodes_m[ends[0]], weight_m2);
    }
    memory_free(sides);
}

simplifier simplifier_open(const soft_surface *surface)
{
    const uint32_t count = surface->mesh.node_count;
    simplifier s = {surface,
                    surface->mesh,
                    sets_new(count),
                    cage_islands(&surface->mesh),
                    NEW(uint32_t, count),
                    NEW(bool, count),
                    NEW(struct misfit, count)};
    s.mesh.corners = memory_copy(s.mesh.corners, 3 * s.mesh.count, sizeof *s.mesh.corners);
    for (uint32_t i = 0; i < count; i++)
        s.rooted[i] = surface->pins[i] >= PIN_HELD;
    for (uint32_t e = 0; e < s.mesh.count; e++) {
        const element_shape shape = cage_element_shape(&s.mesh, e);
        const uint32_t *c = cage_corners(&s.mesh, e);
        s.island_sizes[s.islands[c[0]]]++;
        for (int k = 0; k < 3; k++) {
            add_plane(&s.misfits[c[k]], shape.axes[2], s.mesh.nodes_m[c[0]], shape.size / 3);
            s.misfits[c[k]].area_m2 += shape.size / 3;
        }
    }
    add_rims(&s);
    return s;
}

void simplifier_close(simplifier *s)
{
    FREE_ALL(s->mesh.corners, s->merged_into, s->islands, s->island_sizes, s->rooted, s->misfits);
}

/* Removes the triangles that have closed up, and those of dropped islands. */
static void sweep(simplifier *s)
{
    uint32_t count = 0;
    for (uint32_t e = 0; e < s->mesh.count; e++) {
        const uint32_t *c = cage_corners(&s->mesh, e);
        if (c[0] != c[1] && c[1] != c[2] && c[0] != c[2] && s->island_sizes[s->islands[c[0]]])
            memmove(s->mesh.corners + 3 * count++, c, 3 * sizeof *c);
    }
    s->mesh.count = count;
}

/* Pinned islands go last. */
static void drop_islands(simplifier *s, uint32_t most)
{
    const uint32_t nodes = s->mesh.node_count;
    double *worth = NEW(double, nodes);
    bool *pinned = NEW(bool, nodes);
    for (uint32_t i = 0; i < nodes; i++) {
        worth[s->islands[i]] += s->merged_into[i] == i ? s->misfits[i].area_m2 / s->surface->area_m2 : 0;
        pinned[s->islands[i]] |= s->surface->pins[i] > 0;
    }
    keyed *ranks = NEW(keyed, nodes);
    uint32_t count = 0;
    for (uint32_t i = 0; i < nodes; i++)
        if (s->island_sizes[i])
            ranks[count++] = (keyed){(uint64_t)(1e12 * (worth[i] + pinned[i])), i};
    keyed_sort(ranks, count);
    for (uint32_t i = 0; i + most < count; i++)
        s->island_sizes[ranks[i].item] = 0;
    FREE_ALL(worth, pinned, ranks);
    sweep(s);
}

/* A node's neighbours, and how many triangles it shares with each. */
typedef struct ring {
    uint32_t count, rim_edges, nodes[2 * MOST_FAN], shared[2 * MOST_FAN];
} ring;

static uint32_t place_in(const ring *r, uint32_t node)
{
    uint32_t at = 0;
    while (at < r->count && r->nodes[at] != node)
        at++;
    return at;
}

static bool ring_of(const simplifier *s, const node_fans *fans, uint32_t node, ring *r)
{
    r->count = r->rim_edges = 0;
    if (fans->starts[node + 1] - fans->starts[node] > MOST_FAN)
        return false;
    for (uint32_t at = fans->starts[node]; at < fans->starts[node + 1]; at++)
        for (int k = 0; k < 3; k++) {
            const uint32_t other = cage_corners(&s->mesh, fans->elements[at])[k], place = place_in(r, other);
            if (other == node)
                continue;
            if (place == r->count) {
                r->nodes[r->count] = other;
                r->shared[r->count++] = 0;
            }
            r->shared[place]++;
        }
    for (uint32_t i = 0; i < r->count; i++)
        r->rim_edges += r->shared[i] != 2;
    return true;
}

static float plumpness_of(const vec3 p[3], vec3 *normal)
{
    const vec3 a = vec3_sub(p[1], p[0]), b = vec3_sub(p[2], p[0]), c = vec3_sub(b, a), n = vec3_cross(a, b);
    *normal = vec3_unit(n, VEC3_ZERO);
    return vec3_length(n) / maxf(vec3_dot(a, a), maxf(vec3_dot(b, b), vec3_dot(c, c)));
}

/* The least plumpness that the merge leaves, or 0 if it would fold a triangle over or pinch the surface. */
static float merged_plumpness(const simplifier *s, const node_fans *fans, uint32_t from, const ring *r,
                              uint32_t place)
{
    const uint32_t to = r->nodes[place];
    ring other;
    if (!ring_of(s, fans, to, &other))
        return 0;
    uint32_t common = 0;
    for (uint32_t i = 0; i < r->count; i++)
        common += place_in(&other, r->nodes[i]) < other.count;
    if (common != r->shared[place])
        return 0;
    float least = 1;
    for (uint32_t at = fans->starts[from]; at < fans->starts[from + 1]; at++) {
        const uint32_t *c = cage_corners(&s->mesh, fans->elements[at]);
        if (c[0] == to || c[1] == to || c[2] == to)
            continue;
        vec3 before_m[3], after_m[3], was, now;
        for (int k = 0; k < 3; k++) {
            before_m[k] = s->mesh.nodes_m[c[k]];
            after_m[k] = s->mesh.nodes_m[c[k] == from ? to : c[k]];
        }
        const float before = plumpness_of(before_m, &was);
        least = minf(least, plumpness_of(after_m, &now));
        if (before > SLIVER_PLUMPNESS && vec3_dot(was, now) < 0.3f)
            return 0;
    }
    return least > 1e-4f ? least : 0;
}

/* Returns the cost, which is infinite if the node must stay. */
static float best_merge(const simplifier *s, const node_fans *fans, uint32_t from, uint32_t *to)
{
    ring r;
    double best = INFINITY;
    if (!ring_of(s, fans, from, &r))
        return INFINITY;
    for (uint32_t i = 0; i < r.count; i++) {
        const uint32_t other = r.nodes[i];
        if ((s->rooted[from] && !s->rooted[other]) || (r.rim_edges && r.shared[i] == 2))
            continue;
        const vec3 other_m = s->mesh.nodes_m[other], edge_m = vec3_sub(other_m, s->mesh.nodes_m[from]);
        const double plain = (misfit_at(&s->misfits[from], other_m) +
                              EVENNESS * s->misfits[from].area_m2 * vec3_dot(edge_m, edge_m)) *
                             (r.rim_edges > 2 ? 10 : 1);
        const float plumpness = plain < best ? merged_plumpness(s, fans, from, &r, i) : 0;
        const double cost = plumpness > 0 ? plain * (1 + 0.05 / (plumpness * plumpness)) : INFINITY;
        if (cost < best) {
            best = cost;
            *to = other;
        }
    }
    return (float)best;
}

/* Returns how many triangles went. */
static uint32_t merge(simplifier *s, const node_fans *fans, uint32_t from, uint32_t to, bool *disturbed)
{
    uint32_t gone = 0;
    for (uint32_t at = fans->starts[from]; at < fans->starts[from + 1]; at++) {
        uint32_t *c = s->mesh.corners + 3 * fans->elements[at];
        gone += c[0] == to || c[1] == to || c[2] == to;
        for (int k = 0; k < 3; k++) {
            disturbed[c[k]] = true;
            c[k] = c[k] == from ? to : c[k];
        }
    }
    for (int i = 0; i < 10; i++)
        s->misfits[to].terms[i] += s->misfits[from].terms[i];
    s->misfits[to].area_m2 += s->misfits[from].area_m2;
    s->merged_into[from] = to;
    s->island_sizes[s->islands[to]] -= gone;
    return gone;
}

/* Makes the cheaper of the merges that do not touch each other. */
static void merge_some(simplifier *s, uint32_t elements)
{
    node_fans fans = cage_fans(&s->mesh);
    keyed *costs = NEW(keyed, s->mesh.node_count);
    uint32_t *targets = NEW(uint32_t, s->mesh.node_count), count = 0, left = s->mesh.count;
    bool *disturbed = NEW(bool, s->mesh.node_count);
    for (uint32_t i = 0; i < s->mesh.node_count; i++) {
        if (fans.starts[i] == fans.starts[i + 1] || s->island_sizes[s->islands[i]] <= FEWEST_IN_ISLAND)
            continue;
        const float cost = best_merge(s, &fans, i, &targets[i]);
        uint32_t bits; /* which sort as positive floats do */
        memcpy(&bits, &cost, sizeof bits);
        if (isfinite(cost))
            costs[count++] = (keyed){bits, i};
    }
    keyed_sort(costs, count);
    const uint32_t tried = left > 8 * elements ? count / 2 : count / 5;
    for (uint32_t i = 0; i < count && i <= tried && left > elements; i++) {
        const uint32_t from = costs[i].item, to = targets[from];
        if (!disturbed[from] && !disturbed[to] && s->island_sizes[s->islands[from]] > FEWEST_IN_ISLAND)
            left -= merge(s, &fans, from, to, disturbed);
    }
    sweep(s);
    node_fans_free(&fans);
    FREE_ALL(costs, targets, disturbed);
}

cage_mesh simplifier_reduce(simplifier *s, uint32_t elements, uint32_t *homes, uint32_t **origins)
{
    drop_islands(s, (uint32_t)clampf((float)elements / 3, 1, MOST_ISLANDS));
    for (uint32_t pass = 0, before = 0; pass < MOST_PASSES && s->mesh.count > elements; pass++) {
        /* A large mesh that hardly gives way is not worth more passes. */
        if (pass > 0 && before - s->mesh.count <= s->mesh.count / 2000)
            break;
        before = s->mesh.count;
        merge_some(s, elements);
    }
    const cage_mesh *m = &s->mesh;
    const cage_mesh result =
        cage_mesh_of(m->nodes_m, m->node_count, memory_copy(m->corners, 3 * m->count, sizeof *m->corners),
                     m->count, 3, homes);
    *origins = NEW(uint32_t, result.node_count);
    for (uint32_t i = 0; i < m->node_count; i++)
        if (homes[i] != NO_NODE)
            (*origins)[homes[i]] = i;
    for (uint32_t i = 0; i < m->node_count; i++)
        homes[i] = homes[set_root(s->merged_into, i)];
    return result;
}
