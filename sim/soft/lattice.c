/* Blocks of 2 by 2 by 2 cells are cut into six tetrahedra. Those at the outside are halved three times, which
 * brings them down to single cells, and their neighbours as often as it takes to leave no node on an edge. */
#include "proto/base/memory.h"
#include "sim/soft/volumes.h"

enum {
    MOST_CELLS = 300000,
    HALVINGS = 3,
    SIZE_TRIALS = 11,
};

typedef enum cell_kind {
    CELL_ENCLOSED,
    CELL_SURFACE,
    CELL_OPEN
} cell_kind;

typedef struct point {
    int at[3];
} point;

typedef struct tet {
    point corners[4];
    int halvings;
} tet;

typedef struct grid {
    int cells[3], points[3];
    float low_m[3], cell_m[3];
    uint8_t *kinds;
    bool *used; /* for each point */
} grid;

static bool holds(const grid *g, point p)
{
    return p.at[0] >= 0 && p.at[1] >= 0 && p.at[2] >= 0 && p.at[0] < g->cells[0] && p.at[1] < g->cells[1] &&
           p.at[2] < g->cells[2];
}

/* Of a point, or of the cell whose lowest corner it is. */
static uint32_t number_of(const grid *g, point p)
{
    return (uint32_t)((p.at[1] * g->points[0] + p.at[0]) * g->points[2] + p.at[2]);
}

static point point_of(const grid *g, int number)
{
    return (point){
        {number / g->points[2] % g->points[0], number / g->points[2] / g->points[0], number % g->points[2]}};
}

static int point_count(const grid *g)
{
    return g->points[0] * g->points[1] * g->points[2];
}

static bool is_solid(const grid *g, point cell)
{
    return holds(g, cell) && g->kinds[number_of(g, cell)] != CELL_OPEN;
}

/* Air gets in from the sides and from above, but not through the ground. Returns the cells left solid. */
static int let_air_in(grid *g)
{
    point *queue = NEW(point, point_count(g));
    int count = 0;
    for (int i = 0; i < point_count(g); i++) {
        const point p = point_of(g, i);
        if (holds(g, p) && g->kinds[i] == CELL_ENCLOSED &&
            (p.at[0] == 0 || p.at[2] == 0 || p.at[0] == g->cells[0] - 1 || p.at[1] == g->cells[1] - 1 ||
             p.at[2] == g->cells[2] - 1)) {
            g->kinds[i] = CELL_OPEN;
            queue[count++] = p;
        }
    }
    for (int i = 0; i < count; i++)
        for (int side = 0; side < 6; side++) {
            point p = queue[i];
            p.at[side / 2] += side % 2 ? 1 : -1;
            if (holds(g, p) && g->kinds[number_of(g, p)] == CELL_ENCLOSED) {
                g->kinds[number_of(g, p)] = CELL_OPEN;
                queue[count++] = p;
            }
        }
    memory_free(queue);
    return g->cells[0] * g->cells[1] * g->cells[2] - count;
}

/* The cells fit the surface's box exactly, so a bar's cage is the bar. */
static bool lay_out(grid *g, const soft_surface *s, float cell_m)
{
    double total = 1;
    for (int axis = 0; axis < 3; axis++) {
        const float low_m = vec3_axis(s->bounds.low_m, axis),
                    own_m = vec3_axis(s->bounds.high_m, axis) - low_m;
        /* A flat mesh gets a slab, of about the same thickness at every level. */
        const float span_m = maxf(own_m, own_m < 0.01f * s->size_m ? 0.08f * s->size_m : 0.15f * cell_m);
        g->cells[axis] = (int)maxf(roundf(span_m / cell_m), 1);
        g->points[axis] = (g->cells[axis] + 1) / 2 * 2 + 1;
        g->cell_m[axis] = span_m / (float)g->cells[axis];
        g->low_m[axis] = low_m - 0.5f * (span_m - own_m);
        total *= g->points[axis];
    }
    if (total > MOST_CELLS)
        return false;
    g->kinds = NEW(uint8_t, point_count(g));
    g->used = NEW(bool, point_count(g));
    for (uint32_t i = 0; i < s->site_count; i++) {
        point p;
        for (int axis = 0; axis < 3; axis++)
            p.at[axis] =
                (int)clampf((vec3_axis(s->sites[i].position_m, axis) - g->low_m[axis]) / g->cell_m[axis], 0,
                            (float)g->cells[axis] - 1);
        g->kinds[number_of(g, p)] = CELL_SURFACE;
    }
    return true;
}

static point middle_of(point a, point b)
{
    return (point){{(a.at[0] + b.at[0]) / 2, (a.at[1] + b.at[1]) / 2, (a.at[2] + b.at[2]) / 2}};
}

/* Across its longest edge, whose middle it returns. */
static point halve(const tet *t, tet halves[2])
{
    int from = 0, to = 1, longest = 0;
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < i; j++) {
            int square = 0;
            for (int axis = 0; axis < 3; axis++) {
                const int apart = t->corners[i].at[axis] - t->corners[j].at[axis];
                square += apart * apart;
            }
            if (square > longest) {
                longest = square;
                from = i;
                to = j;
            }
        }
    const point middle = middle_of(t->corners[from], t->corners[to]);
    halves[0] = halves[1] = *t;
    halves[0].corners[from] = halves[1].corners[to] = middle;
    halves[0].halvings = halves[1].halvings = t->halvings + 1;
    return middle;
}

static bool touches_air(const grid *g, point p)
{
    for (int i = 0; i < 8; i++)
        if (!is_solid(g, (point){{p.at[0] - (i & 1), p.at[1] - (i >> 1 & 1), p.at[2] - (i >> 2)}}))
            return true;
    return false;
}

enum {
    HAS_AIR = 1,
    HAS_SOLID = 2,
    HAS_OUTSIDE = 4
};

static int contents(const grid *g, const tet *t)
{
    if (t->halvings < HALVINGS) {
        tet halves[2];
        halve(t, halves);
        return contents(g, &halves[0]) | contents(g, &halves[1]);
    }
    point cell;
    for (int axis = 0; axis < 3; axis++)
        cell.at[axis] = (t->corners[0].at[axis] + t->corners[1].at[axis] + t->corners[2].at[axis] +
                         t->corners[3].at[axis]) /
                        4;
    if (!is_solid(g, cell))
        return HAS_AIR;
    int outer = 0;
    for (int i = 0; i < 4; i++)
        outer += touches_air(g, t->corners[i]);
    return HAS_SOLID | (outer >= 3 ? HAS_OUTSIDE : 0);
}

typedef LIST(tet) tet_list;

static void keep(grid *g, tet_list *tets, const tet *t)
{
    const int has = contents(g, t);
    if (!(has & HAS_SOLID))
        return;
    if (has != HAS_SOLID && t->halvings < HALVINGS) {
        tet halves[2];
        halve(t, halves);
        keep(g, tets, &halves[0]);
        keep(g, tets, &halves[1]);
        return;
    }
    for (int i = 0; i < 4; i++)
        g->used[number_of(g, t->corners[i])] = true;
    LIST_PUSH(*tets, *t);
}

/* Each block is its neighbour's mirror image, so that the cage favours no diagonal. */
static void fill_block(grid *g, tet_list *tets, point low)
{
    bool any = false;
    for (int i = 0; i < 8; i++)
        any |= is_solid(g, (point){{low.at[0] + (i & 1), low.at[1] + (i >> 1 & 1), low.at[2] + (i >> 2)}});
    for (int order = 0; any && order < 6; order++) {
        tet t = {0};
        for (int axis = 0; axis < 3; axis++)
            t.corners[0].at[axis] = low.at[axis] + low.at[axis] % 4;
        for (int i = 0; i < 3; i++) {
            const int axis = (order + (order < 3 ? i : 3 - i)) % 3;
            t.corners[i + 1] = t.corners[i];
            t.corners[i + 1].at[axis] += low.at[axis] % 4 ? -2 : 2;
        }
        keep(g, tets, &t);
    }
}

/* A cage that is one cell across has no inside, and no neighbours to mirror. Five tetrahedra to a cell then
 * favour no diagonal, where six would. */
static void fill_cell(tet_list *tets, point low)
{
    tet core = {0};
    for (int i = 0, cores = 0; i < 8; i++) {
        const point p = {{low.at[0] + (i & 1), low.at[1] + (i >> 1 & 1), low.at[2] + (i >> 2)}};
        if ((p.at[0] + p.at[1] + p.at[2]) % 2) {
            core.corners[cores++] = p;
            continue;
        }
        tet corner = {.corners = {p, p, p, p}};
        for (int axis = 0; axis < 3; axis++)
            corner.corners[axis].at[axis] = 2 * low.at[axis] + 1 - p.at[axis];
        LIST_PUSH(*tets, corner);
    }
    LIST_PUSH(*tets, core);
}

static bool has_node_on_edge(const grid *g, const tet *t)
{
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < i; j++) {
            const int *a = t->corners[i].at, *b = t->corners[j].at;
            if ((a[0] + b[0]) % 2 + (a[1] + b[1]) % 2 + (a[2] + b[2]) % 2 == 0 &&
                g->used[number_of(g, middle_of(t->corners[i], t->corners[j]))])
                return true;
        }
    return false;
}

static void conform(grid *g, tet_list *tets)
{
    for (size_t before = 0; before != tets->count;) {
        before = tets->count;
        for (size_t i = 0; i < tets->count; i++)
            if (has_node_on_edge(g, &tets->items[i])) {
                tet halves[2];
                g->used[number_of(g, halve(&tets->items[i], halves))] = true;
                tets->items[i] = halves[0];
                LIST_PUSH(*tets, halves[1]);
            }
    }
}

static cage_mesh mesh_of(const grid *g, const tet_list *tets)
{
    vec3 *points_m = NEW(vec3, point_count(g));
    uint32_t *corners = NEW(uint32_t, 4 * tets->count);
    for (size_t i = 0; i < 4 * tets->count; i++) {
        const point p = tets->items[i / 4].corners[i % 4];
        corners[i] = number_of(g, p);
        points_m[corners[i]] =
            (vec3){g->low_m[0] + g->cell_m[0] * (float)p.at[0], g->low_m[1] + g->cell_m[1] * (float)p.at[1],
                   g->low_m[2] + g->cell_m[2] * (float)p.at[2]};
    }
    const cage_mesh m =
        cage_mesh_of(points_m, (uint32_t)point_count(g), corners, (uint32_t)tets->count, 4, NULL);
    memory_free(points_m);
    return m;
}

/* Empty if it would have more than `most`. */
static cage_mesh try_cells(const soft_surface *s, float cell_m, uint32_t most)
{
    grid g = {0};
    tet_list tets = {0};
    if (lay_out(&g, s, cell_m) && let_air_in(&g) <= (int)most) {
        const bool slender = g.cells[0] == 1 || g.cells[1] == 1 || g.cells[2] == 1;
        for (int i = 0; i < point_count(&g) && tets.count <= most; i++) {
            const point p = point_of(&g, i);
            if (slender && is_solid(&g, p))
                fill_cell(&tets, p);
            else if (!slender && p.at[0] % 2 + p.at[1] % 2 + p.at[2] % 2 == 0)
                fill_block(&g, &tets, p);
        }
        conform(&g, &tets);
    }
    const cage_mesh m = tets.count && tets.count <= most ? mesh_of(&g, &tets) : (cage_mesh){0};
    FREE_ALL(tets.items, g.kinds, g.used);
    return m;
}

cage_mesh lattice_around(const soft_surface *s, uint32_t elements)
{
    const uint32_t most = (uint32_t)minf(1.2f * (float)elements, SOFT_MOST_ELEMENTS);
    float fits_m = s->size_m, too_small_m = 3 * s->size_m / (float)elements;
    cage_mesh best = try_cells(s, fits_m, most);
    for (int trial = 0; trial < SIZE_TRIALS && (float)best.count < 0.95f * (float)elements; trial++) {
        const float cell_m = sqrtf(fits_m * too_small_m);
        cage_mesh m = try_cells(s, cell_m, most);
        *(m.count ? &fits_m : &too_small_m) = cell_m;
        if (m.count > best.count) {
            cage_mesh_free(&best);
            best = m;
        } else {
            cage_mesh_free(&m);
        }
    }
    return best;
}
