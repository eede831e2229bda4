#include "sim/soft/mesh.h"

#include <string.h>

#include "proto/base/memory.h"
#include "sim/model/disjoint_sets.h"

void cage_mesh_free(cage_mesh *m)
{
    FREE_ALL(m->nodes_m, m->corners);
    *m = (cage_mesh){0};
}

cage_mesh cage_mesh_of(const vec3 *points_m, uint32_t point_count, uint32_t *corners, uint32_t count,
                       uint32_t corners_each, uint32_t *numbers)
{
    uint32_t *nodes = NEW(uint32_t, point_count);
    cage_mesh m = {.count = count, .corners_each = corners_each, .corners = corners};
    for (uint32_t i = 0; i < count * corners_each; i++)
        nodes[corners[i]] = 1;
    for (uint32_t i = 0; i < point_count; i++)
        nodes[i] = nodes[i] ? m.node_count++ : NO_NODE;
    m.nodes_m = NEW(vec3, m.node_count);
    for (uint32_t i = 0; i < count * corners_each; i++) {
        m.nodes_m[nodes[corners[i]]] = points_m[corners[i]];
        corners[i] = nodes[corners[i]];
    }
    if (numbers)
        memcpy(numbers, nodes, point_count * sizeof *nodes);
    memory_free(nodes);
    return m;
}

element_shape cage_element_shape(const cage_mesh *m, uint32_t element)
{
    const uint32_t *corners = cage_corners(m, element);
    const bool flat = m->corners_each == 3;
    const vec3 first_m = m->nodes_m[corners[0]];
    const vec3 a = vec3_sub(m->nodes_m[corners[1]], first_m), b = vec3_sub(m->nodes_m[corners[2]], first_m);
    const vec3 c = flat ? vec3_unit(vec3_cross(a, b), VEC3_ZERO) : vec3_sub(m->nodes_m[corners[3]], first_m);
    const float determinant = vec3_dot(vec3_cross(a, b), c);
    element_shape s = {.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    if (!(fabsf(determinant) > 1e-24f))
        return s;
    s.size = fabsf(determinant) / (flat ? 2.0f : 6.0f);
    s.gradients[1] = vec3_scale(vec3_cross(b, c), 1 / determinant);
    s.gradients[2] = vec3_scale(vec3_cross(c, a), 1 / determinant);
    if (flat) {
        s.axes[0] = vec3_unit(a, s.axes[0]);
        s.axes[1] = vec3_cross(c, s.axes[0]);
        s.axes[2] = c;
    } else {
        s.gradients[3] = vec3_scale(vec3_cross(a, b), 1 / determinant);
    }
    s.gradients[0] = vec3_scale(vec3_add(vec3_add(s.gradients[1], s.gradients[2]), s.gradients[3]), -1);
    float steepest = 0, longest_m = 0;
    for (uint32_t i = 0; i < m->corners_each; i++) {
        steepest = maxf(steepest, vec3_length(s.gradients[i]));
        for (uint32_t j = 0; j < i; j++)
            longest_m = maxf(longest_m, vec3_distance(m->nodes_m[corners[i]], m->nodes_m[corners[j]]));
    }
    s.plumpness = 1 / (steepest * longest_m);
    return s;
}

static int compare_keyed(const void *first, const void *second)
{
    const keyed *a = first, *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->item > b->item) - (a->item < b->item);
}

void keyed_sort(keyed *items, size_t count)
{
    if (count > 1)
        qsort(items, count, sizeof *items, compare_keyed);
}

uint64_t key_of_three(uint32_t a, uint32_t b, uint32_t c)
{
    const uint64_t low = a < b ? (a < c ? a : c) : (b < c ? b : c);
    const uint64_t high = a > b ? (a > c ? a : c) : (b > c ? b : c);
    return low << 42 | ((uint64_t)a + b + c - low - high) << 21 | high;
}

keyed *cage_sides(const cage_mesh *m)
{
    const uint32_t each = m->corners_each;
    keyed *sides = NEW(keyed, m->count * each);
    for (uint32_t e = 0; e < m->count; e++) {
        const uint32_t *c = cage_corners(m, e);
        for (uint32_t i = 0; i < each; i++)
            sides[e * each + i] =
                (keyed){key_of_three(c[(i + 1) % each], c[(i + 2) % each], each == 4 ? c[(i + 3) % 4] : 0),
                        e * each + i};
    }
    keyed_sort(sides, m->count * each);
    return sides;
}

uint32_t *cage_edges(const cage_mesh *m, uint32_t *count)
{
    node_fans fans = cage_fans(m);
    uint32_t *edges = NEW(uint32_t, 12 * m->count), *seen_from = NEW(uint32_t, m->node_count);
    *count = 0;
    for (uint32_t node = 0; node < m->node_count; node++)
        for (uint32_t at = fans.starts[node]; at < fans.starts[node + 1]; at++)
            for (uint32_t i = 0; i < m->corners_each; i++) {
                const uint32_t other = cage_corners(m, fans.elements[at])[i];
                if (other <= node || seen_from[other] == node + 1)
                    continue;
                seen_from[other] = node + 1;
                edges[2 * *count] = node;
                edges[2 * (*count)++ + 1] = other;
            }
    memory_free(seen_from);
    node_fans_free(&fans);
    return edges;
}

uint32_t *cage_skin(const cage_mesh *m, uint32_t *count)
{
    *count = m->count;
    if (m->corners_each == 3)
        return memory_copy(m->corners, 3 * m->count, sizeof *m->corners);
    keyed *sides = cage_sides(m);
    uint32_t *skin = NEW(uint32_t, 12 * m->count);
    *count = 0;
    for (uint32_t i = 0; i < 4 * m->count; i++) {
        if ((i > 0 && sides[i - 1].key == sides[i].key) ||
            (i + 1 < 4 * m->count && sides[i + 1].key == sides[i].key))
            continue;
        for (uint32_t k = 0; k < 3; k++)
            skin[3 * *count + k] = cage_corners(m, sides[i].item / 4)[(sides[i].item + 1 + k) % 4];
        ++*count;
    }
    memory_free(sides);
    return skin;
}

node_fans cage_fans(const cage_mesh *m)
{
    const uint32_t total = m->count * m->corners_each;
    node_fans fans = {NEW(uint32_t, m->node_count + 2), NEW(uint32_t, total)};
    for (uint32_t i = 0; i < total; i++)
        fans.starts[m->corners[i] + 2]++;
    for (uint32_t i = 0; i < m->node_count; i++)
        fans.starts[i + 2] += fans.starts[i + 1];
    for (uint32_t i = 0; i < total; i++)
        fans.elements[fans.starts[m->corners[i] + 1]++] = i / m->corners_each;
    return fans;
}

void node_fans_free(node_fans *fans)
{
    FREE_ALL(fans->starts, fans->elements);
}

uint32_t *cage_islands(const cage_mesh *m)
{
    uint32_t *islands = sets_new(m->node_count);
    for (uint32_t e = 0; e < m->count; e++)
        for (uint32_t i = 1; i < m->corners_each; i++)
            set_join(islands, cage_corners(m, e)[0], cage_corners(m, e)[i]);
    for (uint32_t i = 0; i < m->node_count; i++)
        islands[i] = set_root(islands, i);
    return islands;
}
