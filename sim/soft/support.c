/* Leaves no part of a cage free to fall or to swing without strain. A part is elements joined side to side.
 */
#include "proto/base/memory.h"
#include "sim/model/disjoint_sets.h"
#include "sim/soft/dynamics.h"

enum {
    MOST_LOOSE_PARTS = 2000
};

/* A part would rather hang from a pinned one than from another loose one that is this much of the plant's
 * size nearer. */
#define DETOUR_SHARE 0.04f

typedef struct part {
    uint32_t support_count; /* up to three that are not in line */
    vec3 supports_m[2];
    bool attached;
} part;

/* The cheapest way yet found from a node to what is attached. */
typedef struct route {
    float cost_m;
    uint32_t to, hops;
    bool attached;
} route;

static uint32_t *find_parts(const cage_mesh *m)
{
    uint32_t *parts = sets_new(m->count);
    keyed *sides = cage_sides(m);
    for (uint32_t i = 1; i < m->count * m->corners_each; i++)
        if (sides[i].key == sides[i - 1].key)
            set_join(parts, sides[i].item / m->corners_each, sides[i - 1].item / m->corners_each);
    for (uint32_t e = 0; e < m->count; e++)
        parts[e] = set_root(parts, e);
    memory_free(sides);
    return parts;
}

static void add_support(part *p, vec3 point_m)
{
    const vec3 arm_m = vec3_sub(point_m, p->supports_m[0]),
               line_m = vec3_sub(p->supports_m[1], p->supports_m[0]);
    if (p->support_count == 0 || (p->support_count == 1 && vec3_length(arm_m) > 0))
        p->supports_m[p->support_count++] = point_m;
    else if (p->support_count == 2 &&
             vec3_length(vec3_cross(arm_m, line_m)) > 0.05f * vec3_length(arm_m) * vec3_length(line_m))
        p->support_count++;
    p->attached = true;
}

static void attach_node(const cage_mesh *m, route *routes, uint32_t node, uint32_t hops, float size_m)
{
    if (routes[node].attached)
        return;
    routes[node] = (route){0, node, hops, true};
    for (uint32_t i = 0; i < m->node_count; i++) {
        if (routes[i].attached)
            continue;
        const float cost_m =
            vec3_distance(m->nodes_m[i], m->nodes_m[node]) + DETOUR_SHARE * size_m * (float)hops;
        if (cost_m < routes[i].cost_m)
            routes[i] = (route){cost_m, node, hops, false};
    }
}

static void link_loose(soft_level *level, level_draft *own, const uint32_t *owners, part *parts,
                       uint32_t loose, float size_m)
{
    const cage_mesh *m = &level->mesh;
    const uint32_t each = m->corners_each, total = m->count * each;
    route *routes = NEW(route, m->node_count);
    for (uint32_t i = 0; i < m->node_count; i++)
        routes[i].cost_m = INFINITY;
    for (uint32_t i = 0; i < total; i++)
        if (parts[owners[i / each]].attached)
            attach_node(m, routes, m->corners[i], 0, size_m);
    for (; loose > 0; loose--) {
        uint32_t best = NO_NODE, owner = 0;
        for (uint32_t e = 0; e < m->count; e++)
            for (uint32_t i = e * each; !parts[owners[e]].attached && i < (e + 1) * each; i++)
                if (best == NO_NODE || routes[m->corners[i]].cost_m < routes[m->corners[best]].cost_m) {
                    best = i;
                    owner = owners[e];
                }
        const uint32_t root = m->corners[best];
        const route way = routes[root];
        level->links[level->link_count++].tie = (cage_tie){{root, way.to, root, root}, {1, -1, 0, 0}};
        own->clamped[root] = parts[owner].attached = true;
        for (uint32_t e = 0; e < m->count; e++)
            for (uint32_t i = 0; owners[e] == owner && i < each; i++)
                attach_node(m, routes, cage_corners(m, e)[i], way.hops + 1, size_m);
    }
    memory_free(routes);
}

bool level_support(soft_level *level, level_draft *own, float size_m)
{
    const cage_mesh *m = &level->mesh;
    const uint32_t each = m->corners_each;
    uint32_t *owners = find_parts(m), loose = 0;
    part *parts = NEW(part, m->count);
    for (uint32_t i = 0; i < m->count * each; i++)
        if (level->held[m->corners[i]] || level->points[m->corners[i]].anchor_n_m > 0)
            add_support(&parts[owners[i / each]], m->nodes_m[m->corners[i]]);
    /* A leaf leaves its pins at the angle that it was drawn at. */
    for (uint32_t i = 0; i < m->count * each; i++) {
        const uint32_t node = m->corners[i];
        if (parts[owners[i / each]].support_count < 3)
            own->clamped[node] |= level->held[node] || level->points[node].anchor_n_m > 0;
        own->clamped[node] |= each == 3 && level->held[node];
    }
    for (uint32_t e = 0; e < m->count; e++)
        loose += owners[e] == e && !parts[e].attached;
    level->links = NEW(cage_link, loose);
    if (loose > 0 && loose <= MOST_LOOSE_PARTS)
        link_loose(level, own, owners, parts, loose, size_m);
    FREE_ALL(owners, parts);
    return loose <= MOST_LOOSE_PARTS;
}
