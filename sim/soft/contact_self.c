/* Keeps a cage's nodes from passing through the triangles of its own outside. */
#include <string.h>

#include "sim/soft/body.h"

/* Over the plant's size: how far any node must be from its rest before anything is looked for, and the most
 * that is kept between two layers. */
#define NEAR_REST_SHARE 0.1f
#define THICKNESS_SHARE 0.012f

/* A node this far outside a triangle, by its weights, still meets it. Otherwise it could slip between two. */
#define OVERHANG 0.12f

/* Under this share of the load at which it gives way, and with nothing touching it, a plant can only be held
 * far from its rest by a tangle. */
#define CALM_SHARE 0.3f

enum {
    MOST_CELLS_ACROSS = 6 /* for one triangle, which is torn out of shape if it needs more */
};

typedef int32_t four_flags __attribute__((vector_size(16)));

typedef struct sweep {
    workspace *w;
    four *starts_m, *ends_m, *lows_m, *highs_m;
    uint32_t *heads, *nexts; /* chains of the nodes in each cell's bucket */
    uint32_t *cells;
    float thickness_m, cell_inverse_m, farthest_m;
    bool calm;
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

static uint32_t name_of(cell c)
{
    return (uint32_t)c.at[0] * 0x9e3779b1u + (uint32_t)c.at[1] * 0x7feb352du +
           (uint32_t)c.at[2] * 0x3243f6a9u;
}

static uint32_t bucket_of(const sweep *s, cell c)
{
    return (uint32_t)((uint64_t)name_of(c) * s->w->level->mesh.node_count >> 32);
}

/* A triangle at one time. */
typedef struct plane {
    four corner_m, normal, slopes[2]; /* of the other two corners' weights */
} plane;

typedef struct swept_face {
    const uint32_t *corners;
    plane start, end;
} swept_face;

static plane plane_of(const four *places_m, const uint32_t *c)
{
    const vec3 u = four_xyz(places_m[c[1]] - places_m[c[0]]), v = four_xyz(places_m[c[2]] - places_m[c[0]]);
    const vec3 n = vec3_cross(u, v);
    const float inverse = 1 / maxf(vec3_dot(n, n), 1e-30f);
    return (plane){places_m[c[0]],
                   four_of(n) * sqrtf(inverse),
                   {four_of(vec3_cross(v, n)) * inverse, four_of(vec3_cross(n, u)) * inverse}};
}

typedef struct standing {
    vec3 weights, normal;
    float height_m;
} standing;

static inline standing stand_on(const plane *p, four node_m)
{
    const four arm_m = node_m - p->corner_m;
    const float b = four_dot(arm_m, p->slopes[0]), c = four_dot(arm_m, p->slopes[1]);
    return (standing){{1 - b - c, b, c}, four_xyz(p->normal), four_dot(arm_m, p->normal)};
}

static bool is_over(vec3 weights)
{
    return minf(weights.x, minf(weights.y, weights.z)) > -OVERHANG;
}

static void meet_pair(const sweep *s, const swept_face *face, uint32_t node)
{
    workspace *w = s->w;
    const uint32_t *c = face->corners;
    const standing now = stand_on(&face->start, s->starts_m[node]),
                   next = stand_on(&face->end, s->ends_m[node]);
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
    /* Those that were drawn touching are left so. */
    const vec3 *rest_m = w->level->mesh.nodes_m;
    const triangle drawn = {{rest_m[c[0]], rest_m[c[1]], rest_m[c[2]]}};
    if (fabsf(triangle_nearest(&drawn, rest_m[node]).distance_m) < 2 * s->thickness_m)
        return;
    contact found = {
        .tie = {{node, c[0], c[1], c[2]}, {1, -weights.x, -weights.y, -weights.z}},
        .normal = four_of(vec3_scale(vec3_unit(vec3_mix(now.normal, next.normal, when), now.normal), side))};
    found.start_m = tie_carry(&found.tie, w->body->shifts_m);
    found.gap_m = four_dot(found.normal, tie_carry(&found.tie, s->starts_m)) - s->thickness_m;
    /* A tangle is let go: it is what pushes away from the rest pose. */
    if (!s->calm || four_dot(found.normal, found.start_m) < 0)
        workspace_add(w, found);
}

static inline four least_of(four a, four b)
{
    const four_flags lower = a < b;
    return (four)((lower & (four_flags)a) | (~lower & (four_flags)b));
}

static inline four most_of(four a, four b)
{
    return -least_of(-a, -b);
}

static inline bool is_outside(const sweep *s, uint32_t node, four low_m, four high_m)
{
    const four_flags out = (s->highs_m[node] < low_m) | (s->lows_m[node] > high_m);
    return out[0] | out[1] | out[2];
}

static void meet_triangle(const sweep *s, const uint32_t *c)
{
    const four low_m =
        least_of(least_of(s->lows_m[c[0]], s->lows_m[c[1]]), s->lows_m[c[2]]) - 2 * s->thickness_m;
    const four high_m =
        most_of(most_of(s->highs_m[c[0]], s->highs_m[c[1]]), s->highs_m[c[2]]) + 2 * s->thickness_m;
    const cell low = cell_of(s, low_m - s->farthest_m), high = cell_of(s, high_m + s->farthest_m);
    for (int axis = 0; axis < 3; axis++)
        if (high.at[axis] - low.at[axis] > MOST_CELLS_ACROSS)
            return;
    /* Separate fronds pass through each other, as branches do. Hooked together, they would keep a pose that
     * depends on their past, which no coarser level and no other daemon could agree on. */
    const soft_level *level = s->w->level;
    const uint32_t part = level->parts[!level->held[c[0]] ? c[0] : !level->held[c[1]] ? c[1] : c[2]];
    const swept_face face = {c, plane_of(s->starts_m, c), plane_of(s->ends_m, c)};
    for (int x = low.at[0]; x <= high.at[0]; x++)
        for (int y = low.at[1]; y <= high.at[1]; y++)
            for (int z = low.at[2]; z <= high.at[2]; z++) {
                const cell at = {{x, y, z}};
                for (uint32_t node = s->heads[bucket_of(s, at)]; node != NO_NODE; node = s->nexts[node])
                    if (!is_outside(s, node, low_m, high_m) && node != c[0] && node != c[1] && node != c[2] &&
                        s->cells[node] == name_of(at) && level->parts[node] == part)
                        meet_pair(s, &face, node);
            }
}

void soft_contacts_find_self(workspace *w)
{
    const soft_body *body = w->body;
    const soft_level *level = w->level;
    const uint32_t count = level->mesh.node_count;
    const float size_m = body->model->soft->size_m;
    sweep s = {.w = w,
               .starts_m = w->base_m,
               .ends_m = w->base_m_s,
               .lows_m = w->search_m,
               .highs_m = w->guess_m,
               .heads = w->chains,
               .nexts = w->chains + count,
               .cells = w->chains + 2 * count,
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
    s.calm =
        vec3_length(body->load) < CALM_SHARE * body->model->skeleton.cage->yield_load && !w->contact_count;
    s.farthest_m = sqrtf(swept);
    s.cell_inverse_m = 0.5f / (level->mean_edge_m + s.farthest_m);
    memset(w->chains, 0xff, 2 * count * sizeof *w->chains);
    memset(w->crowding, 0, count * sizeof *w->crowding);
    for (uint32_t i = 0; i < 3 * level->skin_count; i++) {
        const uint32_t node = level->skin[i];
        if (w->crowding[node]++ > 0)
            continue;
        s.lows_m[node] = least_of(s.starts_m[node], s.ends_m[node]);
        s.highs_m[node] = most_of(s.starts_m[node], s.ends_m[node]);
        if (level->held[node])
            continue;
        const cell own = cell_of(&s, s.starts_m[node]);
        s.cells[node] = name_of(own);
        uint32_t *head = &s.heads[bucket_of(&s, own)];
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
