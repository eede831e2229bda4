/* Keeps a cage's nodes from passing through the triangles of its own outside. */
#include <string.h>

#include "sim/soft/body.h"
#include "sim/soft/locate.h"

/* Over the plant's size: how far any node must be from its rest before anything is looked for, and the most
 * that is kept between two layers. */
#define NEAR_REST_SHARE 0.06f
#define THICKNESS_SHARE 0.012f

/* A node this far outside a triangle, by its weights, still meets it. Otherwise it could slip between two. */
#define OVERHANG 0.12f

enum {
    MOST_CELLS_ACROSS = 6 /* for one triangle, which is torn out of shape if it needs more */
};

typedef struct sweep {
    workspace *w;
    four *starts_m, *ends_m;
    uint32_t *heads, *nexts; /* chains of the nodes in each cell's bucket */
    float thickness_m, cell_inverse_m, farthest_m;
} sweep;

typedef struct cell {
    int at[3];
} cell;

static cell cell_of(const sweep *s, four point_m)
{
    cell c;
    for (int axis = 0; axis < 3; axis++)
        c.at[axis] = (int)clampf(point_m[axis] * s->cell_inverse_m + 4096, 0, 8192);
    return c;
}

static uint32_t bucket_of(const sweep *s, cell c)
{
    const uint32_t mixed =
        (uint32_t)c.at[0] * 0x9e3779b1u + (uint32_t)c.at[1] * 0x7feb352du + (uint32_t)c.at[2] * 0x3243f6a9u;
    return (uint32_t)((uint64_t)mixed * s->w->level->mesh.node_count >> 32);
}

/* A node against a triangle, at one time. */
typedef struct standing {
    vec3 weights, normal;
    float height_m;
} standing;

static standing stand(vec3 a_m, vec3 b_m, vec3 c_m, vec3 node_m)
{
    const vec3 normal = vec3_unit(vec3_cross(vec3_sub(b_m, a_m), vec3_sub(c_m, a_m)), VEC3_ZERO);
    return (standing){triangle_weights(a_m, b_m, c_m, node_m), normal,
                      vec3_dot(normal, vec3_sub(node_m, a_m))};
}

static standing stand_in(const four *places_m, const uint32_t *c, uint32_t node)
{
    return stand(four_xyz(places_m[c[0]]), four_xyz(places_m[c[1]]), four_xyz(places_m[c[2]]),
                 four_xyz(places_m[node]));
}

static bool is_over(vec3 weights)
{
    return minf(weights.x, minf(weights.y, weights.z)) > -OVERHANG;
}

static void meet_pair(const sweep *s, const uint32_t *c, uint32_t node)
{
    workspace *w = s->w;
    const standing now = stand_in(s->starts_m, c, node);
    if (fabsf(now.height_m) > 2 * (s->thickness_m + s->farthest_m))
        return;
    const standing next = stand_in(s->ends_m, c, node);
    /* One that has been pressed a little way through is still on the side that it came from. */
    const float pushed = vec3_dot(now.normal, four_xyz(w->body->self_normals[node]));
    const float side =
        copysignf(1, fabsf(now.height_m) < s->thickness_m && fabsf(pushed) > 0.5f ? pushed : now.height_m);
    const float from_m = side * now.height_m, to_m = side * next.height_m;
    if (minf(from_m, to_m) > 2 * s->thickness_m)
        return;
    const float when = from_m > to_m ? clampf((from_m - s->thickness_m) / (from_m - to_m), 0, 1) : 0;
    const vec3 weights = vec3_mix(now.weights, next.weights, when);
    if (!is_over(weights))
        return;
    /* Those that were drawn touching are left so, and one that has got round the edge may come back. */
    const vec3 *rest_m = w->level->mesh.nodes_m;
    const triangle drawn = {{rest_m[c[0]], rest_m[c[1]], rest_m[c[2]]}};
    const standing rest = stand(rest_m[c[0]], rest_m[c[1]], rest_m[c[2]], rest_m[node]);
    if (fabsf(triangle_nearest(&drawn, rest_m[node]).distance_m) < 2 * s->thickness_m ||
        (is_over(rest.weights) && side * rest.height_m < 0))
        return;
    contact found = {
        .tie = {{node, c[0], c[1], c[2]}, {1, -weights.x, -weights.y, -weights.z}},
        .normal = four_of(vec3_scale(vec3_unit(vec3_mix(now.normal, next.normal, when), now.normal), side))};
    found.start_m = tie_carry(&found.tie, w->body->shifts_m);
    found.gap_m = four_dot(found.normal, tie_carry(&found.tie, s->starts_m)) - s->thickness_m;
    workspace_add(w, found);
}

static four least_of(four a, four b)
{
    return (four){minf(a[0], b[0]), minf(a[1], b[1]), minf(a[2], b[2]), 0};
}

static four most_of(four a, four b)
{
    return -least_of(-a, -b);
}

static bool is_before(four a, four b)
{
    return (a[0] <= b[0]) & (a[1] <= b[1]) & (a[2] <= b[2]);
}

static void meet_triangle(const sweep *s, const uint32_t *c)
{
    four low_m = s->starts_m[c[0]], high_m = low_m;
    for (int k = 0; k < 3; k++) {
        low_m = least_of(low_m, least_of(s->starts_m[c[k]], s->ends_m[c[k]]));
        high_m = most_of(high_m, most_of(s->starts_m[c[k]], s->ends_m[c[k]]));
    }
    low_m -= 2 * s->thickness_m;
    high_m += 2 * s->thickness_m;
    const cell low = cell_of(s, low_m - s->farthest_m), high = cell_of(s, high_m + s->farthest_m);
    for (int axis = 0; axis < 3; axis++)
        if (high.at[axis] - low.at[axis] > MOST_CELLS_ACROSS)
            return;
    for (cell at = low; at.at[0] <= high.at[0]; at.at[0]++)
        for (at.at[1] = low.at[1]; at.at[1] <= high.at[1]; at.at[1]++)
            for (at.at[2] = low.at[2]; at.at[2] <= high.at[2]; at.at[2]++)
                for (uint32_t node = s->heads[bucket_of(s, at)]; node != NO_NODE; node = s->nexts[node]) {
                    if (node == c[0] || node == c[1] || node == c[2] ||
                        !is_before(low_m, most_of(s->starts_m[node], s->ends_m[node])) ||
                        !is_before(least_of(s->starts_m[node], s->ends_m[node]), high_m))
                        continue;
                    const cell own = cell_of(s, s->starts_m[node]);
                    if (memcmp(&own, &at, sizeof at) == 0)
                        meet_pair(s, c, node);
                }
}

void soft_contacts_find_self(workspace *w)
{
    const soft_body *body = w->body;
    const soft_level *level = w->level;
    const uint32_t count = level->mesh.node_count;
    const float size_m = body->model->soft->size_m;
    sweep s = {w,
               w->base_m,
               w->base_m_s,
               w->chains,
               w->chains + count,
               .thickness_m = minf(THICKNESS_SHARE * size_m, 0.2f * level->mean_edge_m)};
    float shifted = 0, swept = 0;
    for (uint32_t i = 0; i < count; i++) {
        const four move_m = body->velocities_m_s[i] * w->move->dt_s, end_m = body->shifts_m[i] + move_m;
        s.starts_m[i] = four_of(level->mesh.nodes_m[i]) + body->shifts_m[i];
        s.ends_m[i] = s.starts_m[i] + move_m;
        shifted = maxf(shifted, four_dot(end_m, end_m));
        swept = maxf(swept, four_dot(move_m, move_m));
    }
    if (sqrtf(shifted) < NEAR_REST_SHARE * size_m)
        return;
    s.farthest_m = sqrtf(swept);
    s.cell_inverse_m = 0.5f / (level->mean_edge_m + s.farthest_m);
    memset(w->chains, 0xff, 2 * count * sizeof *w->chains);
    memset(w->crowding, 0, count * sizeof *w->crowding);
    for (uint32_t i = 0; i < 3 * level->skin_count; i++) {
        const uint32_t node = level->skin[i];
        if (w->crowding[node]++ > 0 || level->held[node])
            continue;
        uint32_t *head = &s.heads[bucket_of(&s, cell_of(&s, s.starts_m[node]))];
        s.nexts[node] = *head;
        *head = node;
    }
    for (uint32_t i = 0; i < level->skin_count; i++)
        meet_triangle(&s, level->skin + 3 * i);
}

void soft_contacts_remember_self(workspace *w)
{
    memset(w->body->self_normals, 0, w->level->mesh.node_count * sizeof(four));
    for (const contact *c = w->contacts; c < w->contacts + w->contact_count; c++)
        if (c->along_n_m > 0 && c->tie.weights[1] + c->tie.weights[2] + c->tie.weights[3] < 0)
            w->body->self_normals[c->tie.joints[0]] = c->normal;
}
