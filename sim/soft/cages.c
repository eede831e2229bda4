/* Makes the cages, the finest first, and ties everything to them. */
#include "proto/base/memory.h"
#include "sim/model/dynamics.h"
#include "sim/soft/dynamics.h"
#include "sim/soft/locate.h"
#include "sim/soft/simplify.h"
#include "sim/soft/volumes.h"

enum {
    COARSEST_ELEMENTS = 40,
    COARSEST_FOR_ISLAND = 6,
    COARSEST_MOST = 90,
    TOUCH_SITES = 1200,
    MOST_PINS_TRIED = 3000,
    MOST_NODES = 24000, /* in one cage */
};

#define LEVEL_RATIO 4.3f

/* A weak pin of one half would make its share of the plant ring at this. */
#define HALF_PIN_RAD_S 12.0f

/* One cage, while things are tied to it. */
typedef struct finder {
    locator locator;
    uint32_t *homes, *origins; /* only of cloth */
} finder;

typedef struct builder {
    soft_draft *draft;
    const soft_shape *shape;
    simplifier cloth;
    finder finders[SKELETON_MAX_LEVELS];
    uint32_t *touches;
} builder;

static cage_tie tie_to(const finder *f, vec3 point_m, uint32_t surface_node)
{
    return locator_tie(&f->locator, point_m,
                       f->homes && surface_node != NO_NODE ? f->homes[surface_node] : NO_NODE);
}

static cage_tie tie_vertex(const builder *b, const finder *f, uint32_t vertex)
{
    const soft_surface *s = &b->draft->surface;
    const uint32_t node = s->nodes[vertex];
    if (node != NO_NODE && s->pins[node] >= PIN_HELD)
        return (cage_tie){0};
    return tie_to(f, b->shape->positions_m[vertex], node);
}

/* A pin holds the node that is nearest. Near the ground it also holds those under it. */
static void hold_at(soft_level *level, const finder *f, vec3 point_m)
{
    const cage_tie tie = tie_to(f, point_m, NO_NODE);
    level->held[tie_heaviest(&tie)] = true;
    for (int i = 0; i < 4; i++)
        if (tie.weights[i] > 0.02f && level->mesh.nodes_m[tie.joints[i]].y <= minf(point_m.y, 0) + 1e-4f)
            level->held[tie.joints[i]] = true;
}

static void hold_pins(const soft_surface *s, soft_level *level, const finder *f)
{
    if (f->homes) {
        for (uint32_t i = 0; i < level->mesh.node_count; i++)
            level->held[i] = s->pins[f->origins[i]] >= PIN_HELD;
        return;
    }
    uint32_t pinned = 0;
    for (uint32_t i = 0; i < s->mesh.node_count; i++)
        pinned += s->pins[i] >= PIN_HELD;
    for (uint32_t i = 0, passed = 0; i < s->mesh.node_count; i++)
        if (s->pins[i] >= PIN_HELD && passed++ % (pinned / MOST_PINS_TRIED + 1) == 0)
            hold_at(level, f, s->mesh.nodes_m[i]);
    for (uint32_t i = 0; i < s->site_count; i++)
        if (s->sites[i].pin >= 0.9999f && s->sites[i].area_m2 > 0)
            hold_at(level, f, s->sites[i].position_m);
}

/* Weak pins, for each kilogram of the plant; and drag. */
static void load_finest(const builder *b, soft_level *level, const finder *f)
{
    const soft_surface *s = &b->draft->surface;
    float *areas_m2 = NEW(float, s->mesh.node_count);
    for (uint32_t i = 0; i < 3 * s->mesh.count; i++)
        if (s->pins[s->mesh.corners[i]] > 0 && s->pins[s->mesh.corners[i]] < PIN_HELD)
            areas_m2[s->mesh.corners[i]] += cage_element_shape(&s->mesh, i / 3).size / 3;
    for (uint32_t i = 0; i < s->mesh.node_count; i++) {
        if (areas_m2[i] == 0)
            continue;
        const cage_tie tie = tie_to(f, s->mesh.nodes_m[i], i);
        for (int k = 0; k < 4; k++)
            level->points[tie.joints[k]].anchor_n_m += tie.weights[k] * areas_m2[i] / s->area_m2 *
                                                       HALF_PIN_RAD_S * HALF_PIN_RAD_S * s->pins[i] /
                                                       (1 - s->pins[i]);
    }
    memory_free(areas_m2);
    for (uint32_t i = 0; i < s->site_count; i++) {
        if (vec3_length(s->sites[i].exposed_m2) == 0)
            continue;
        const cage_tie tie = tie_to(f, s->sites[i].position_m, NO_NODE);
        for (int k = 0; k < 4; k++) {
            vec3 *drag_kg_m = &level->points[tie.joints[k]].drag_kg_m;
            *drag_kg_m = vec3_add_scaled(*drag_kg_m, s->sites[i].exposed_m2,
                                         tie.weights[k] * HALF_AIR_DENSITY_KG_M3 * b->draft->d->traits.drag);
        }
    }
}

static void tie_finer(const builder *b, int depth)
{
    soft_level *finer = &b->draft->d->levels[depth - 1], *level = finer + 1;
    const uint32_t *origins = b->finders[depth - 1].origins;
    finer->coarser = NEW(cage_tie, finer->mesh.node_count);
    for (uint32_t i = 0; i < finer->mesh.node_count; i++) {
        const cage_tie tie =
            tie_to(&b->finders[depth], finer->mesh.nodes_m[i], origins ? origins[i] : NO_NODE);
        finer->coarser[i] = tie;
        for (int k = 0; k < 4; k++)
            level->points[tie.joints[k]].anchor_n_m += tie.weights[k] * finer->points[i].anchor_n_m;
    }
}

/* A frond must be rooted at the same place in every cage, whatever else its outline comes near. */
static void inherit_links(const builder *b, int depth)
{
    const soft_level *finest = &b->draft->d->levels[0];
    soft_level *level = &b->draft->d->levels[depth];
    const finder *f = &b->finders[depth];
    const uint32_t *origins = b->finders[0].origins;
    level->links = NEW(cage_link, finest->link_count);
    for (uint32_t i = 0; i < finest->link_count; i++) {
        const uint32_t *ends = finest->links[i].tie.joints, root = f->homes[origins[ends[0]]];
        if (root == NO_NODE)
            continue;
        cage_tie to = {0}; /* the ground, if what it hung from was dropped */
        if (f->homes[origins[ends[1]]] != NO_NODE)
            to = tie_to(f, finest->mesh.nodes_m[ends[1]], origins[ends[1]]);
        level->links[level->link_count++].tie =
            (cage_tie){{root, to.joints[0], to.joints[1], to.joints[2]},
                       {1, -to.weights[0], -to.weights[1], -to.weights[2]}};
        b->draft->levels[depth].clamped[root] = true;
    }
    for (uint32_t i = 0; i < level->mesh.node_count; i++)
        b->draft->levels[depth].clamped[i] |= level->held[i];
}

static void tie_sites(const builder *b, soft_level *level, const finder *f)
{
    const soft_dynamics *d = b->draft->d;
    level->touch_ties = NEW(cage_tie, d->touch_count);
    for (uint32_t i = 0; i < d->touch_count; i++) {
        const surface_site *site = &b->draft->surface.sites[b->touches[i]];
        level->touch_ties[i] = tie_to(f, site->position_m, site->node);
    }
    /* By the golden ratio, since an even stride can fall in with a mesh's rows. */
    const uint32_t vertices = b->shape->vertex_count;
    for (uint32_t i = 0; i < d->gauge_count; i++)
        level->gauge_ties[i] =
            tie_vertex(b, f, vertices <= MOST_GAUGES ? i : (uint32_t)(fmod(i * 0.61803398875, 1) * vertices));
}

static bool furnish(builder *b, int depth, error *err)
{
    soft_draft *draft = b->draft;
    soft_level *level = &draft->d->levels[depth];
    finder *f = &b->finders[depth];
    draft->d->level_count = depth + 1;
    if (level->mesh.node_count > MOST_NODES || level->mesh.count > SOFT_MOST_ELEMENTS)
        return error_set(err,
                         "its cage would have %u nodes and %u elements, and the most are %d and %d; mend the "
                         "mesh's joins, or use \"lattice\"",
                         level->mesh.node_count, level->mesh.count, MOST_NODES, SOFT_MOST_ELEMENTS);
    f->locator = locator_open(&level->mesh);
    level->held = NEW(bool, level->mesh.node_count);
    level->points = NEW(cage_point, level->mesh.node_count);
    draft->levels[depth].clamped = NEW(bool, level->mesh.node_count);
    hold_pins(&draft->surface, level, f);
    if (depth == 0)
        load_finest(b, level, f);
    else
        tie_finer(b, depth);
    if (depth > 0 && f->homes)
        inherit_links(b, depth);
    else if (!level_support(level, &draft->levels[depth], draft->d->size_m))
        return error_set(err,
                         "its cage is in too many loose pieces; join them, or use a \"lattice\" with fewer "
                         "elements");
    for (uint32_t i = 0; depth == 0 && f->homes && i < level->link_count; i++)
        b->cloth.rooted[f->origins[level->links[i].tie.joints[0]]] = true;
    tie_sites(b, level, f);
    return true;
}

static cage_mesh make_cage(builder *b, int depth, uint32_t elements)
{
    if (b->draft->d->traits.kind != SOFT_CLOTH)
        return lattice_around(&b->draft->surface, elements);
    finder *f = &b->finders[depth];
    if (!f->homes)
        f->homes = NEW(uint32_t, b->draft->surface.mesh.node_count);
    memory_free(f->origins);
    return simplifier_reduce(&b->cloth, elements, f->homes, &f->origins);
}

/* Counts the surface's islands, and those with no pin. */
static uint32_t count_islands(soft_draft *draft)
{
    const soft_surface *s = &draft->surface;
    uint32_t *islands = cage_islands(&s->mesh), count = 0;
    bool *pinned = NEW(bool, s->mesh.node_count);
    for (uint32_t i = 0; i < s->mesh.node_count; i++)
        pinned[islands[i]] |= s->pins[i] > 0;
    for (uint32_t i = 0; i < s->mesh.node_count; i++) {
        count += islands[i] == i;
        draft->repairs.loose_parts += islands[i] == i && !pinned[i];
    }
    FREE_ALL(islands, pinned);
    return count;
}

static bool make_cages(builder *b, error *err)
{
    soft_dynamics *d = b->draft->d;
    const uint32_t islands = count_islands(b->draft);
    d->level_count = 1;
    if (d->traits.kind != SOFT_TETS)
        d->levels[0].mesh = make_cage(b, 0, d->traits.elements);
    else if (!tets_of_shape(b->shape, &d->levels[0].mesh, &b->draft->repairs, err))
        return false;
    if (!furnish(b, 0, err))
        return false;

    const float fewest = d->traits.kind == SOFT_CLOTH
                             ? clampf((float)islands * COARSEST_FOR_ISLAND, COARSEST_ELEMENTS, COARSEST_MOST)
                             : COARSEST_ELEMENTS;
    const float span = (float)d->levels[0].mesh.count / fewest;
    const int steps = (int)roundf(logf(span) / logf(LEVEL_RATIO));
    for (int step = 1; step <= steps; step++) {
        const int depth = d->level_count;
        /* A slender lattice grows in jumps, and needs room to reach the next. */
        const float room = step < steps && d->traits.kind != SOFT_CLOTH ? 1.2f : 1;
        cage_mesh m =
            make_cage(b, depth, (uint32_t)(room * fewest * powf(span, 1 - (float)step / (float)steps)));
        if (3 * m.count > 2 * d->levels[depth - 1].mesh.count) {
            cage_mesh_free(&m);
            continue;
        }
        d->levels[depth].mesh = m;
        if (!furnish(b, depth, err))
            return false;
    }
    b->draft->vertex_ties = NEW(cage_tie, b->shape->vertex_count);
    for (uint32_t i = 0; i < b->shape->vertex_count; i++)
        b->draft->vertex_ties[i] = tie_vertex(b, &b->finders[0], i);
    return true;
}

static void choose_sites(builder *b)
{
    soft_dynamics *d = b->draft->d;
    uint32_t count;
    b->touches = soft_surface_thin(&b->draft->surface, TOUCH_SITES, &count, &d->touch_spacing_m);
    d->touches = NEW(touch_site, count);
    for (uint32_t i = 0; i < count; i++) {
        const surface_site *site = &b->draft->surface.sites[b->touches[i]];
        if (site->pin >= PIN_HELD)
            continue;
        b->touches[d->touch_count] = b->touches[i];
        d->touches[d->touch_count++] = (touch_site){site->position_m, site->outward};
    }
    d->gauge_count = b->shape->vertex_count < MOST_GAUGES ? b->shape->vertex_count : MOST_GAUGES;
}

static void put_coarsest_first(soft_draft *draft)
{
    soft_level *levels = draft->d->levels;
    for (int low = 0, high = draft->d->level_count - 1; low < high; low++, high--) {
        const soft_level level = levels[low];
        const level_draft own = draft->levels[low];
        levels[low] = levels[high];
        levels[high] = level;
        draft->levels[low] = draft->levels[high];
        draft->levels[high] = own;
    }
}

bool draft_cages(soft_draft *draft, const soft_shape *shape, error *err)
{
    builder b = {.draft = draft, .shape = shape};
    if (draft->d->traits.kind == SOFT_CLOTH)
        b.cloth = simplifier_open(&draft->surface);
    else
        soft_surface_expose(&draft->surface);
    choose_sites(&b);
    const bool made = make_cages(&b, err);
    for (int i = 0; i < SKELETON_MAX_LEVELS; i++) {
        locator_close(&b.finders[i].locator);
        FREE_ALL(b.finders[i].homes, b.finders[i].origins);
    }
    simplifier_close(&b.cloth);
    memory_free(b.touches);
    put_coarsest_first(draft);
    return made;
}
