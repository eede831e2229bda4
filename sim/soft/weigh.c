/* Gives each cage its mass, its drag, its share of the surface, and the weight that hangs from it. */
#include "proto/base/memory.h"
#include "sim/model/disjoint_sets.h"
#include "sim/model/dynamics.h"
#include "sim/soft/dynamics.h"

enum {
    MOST_FLOW_ROUNDS = 600
};

static uint32_t *find_parts(const soft_level *level)
{
    uint32_t *parts = sets_new(level->mesh.node_count);
    for (const uint32_t *ends = level->edges; ends < level->edges + 2 * level->edge_count; ends += 2)
        if (!level->held[ends[0]] && !level->held[ends[1]])
            set_join(parts, ends[0], ends[1]);
    for (uint32_t i = 0; i < level->mesh.node_count; i++)
        parts[i] = set_root(parts, i);
    return parts;
}

static void shape_level(soft_level *level, level_draft *own)
{
    const cage_mesh *m = &level->mesh;
    own->shapes = NEW(element_shape, m->count);
    own->firmness = NEW(float, m->count);
    for (uint32_t e = 0; e < m->count; e++) {
        own->shapes[e] = cage_element_shape(m, e);
        /* A sliver is as stiff as it is thin, and would lock its neighbours. */
        own->firmness[e] = minf(own->shapes[e].plumpness / SLIVER_PLUMPNESS, 1);
    }
    level->skin = cage_skin(m, &level->skin_count);
    level->edges = cage_edges(m, &level->edge_count);
    level->parts = find_parts(level);
    level->edge_inverses_m2 = NEW(float, level->edge_count);
    for (uint32_t i = 0; i < level->edge_count; i++) {
        const float length_m =
            vec3_distance(m->nodes_m[level->edges[2 * i]], m->nodes_m[level->edges[2 * i + 1]]);
        level->edge_inverses_m2[i] = 1 / (length_m * length_m);
        level->mean_edge_m += length_m / (float)level->edge_count;
    }
}

static void weigh_finest(soft_draft *draft, const soft_shape *shape)
{
    soft_dynamics *d = draft->d;
    soft_level *level = &d->levels[d->level_count - 1];
    const element_shape *shapes = draft->levels[d->level_count - 1].shapes;
    const cage_mesh *m = &level->mesh;
    float total = 0;
    for (uint32_t e = 0; e < m->count; e++) {
        total += shapes[e].size;
        draft->repairs.slivers += d->traits.kind != SOFT_LATTICE && shapes[e].plumpness < SLIVER_PLUMPNESS;
    }
    d->mass_kg = d->traits.density_kg_m3 *
                 (d->traits.kind == SOFT_CLOTH ? draft->surface.area_m2 * d->traits.thickness_m : total);
    for (uint32_t i = 0; i < m->count * m->corners_each; i++)
        level->points[m->corners[i]].mass_kg +=
            d->mass_kg * shapes[i / m->corners_each].size / (total * (float)m->corners_each);
    for (uint32_t i = 0; i < shape->vertex_count; i++)
        for (int k = 0; k < 4; k++)
            level->points[draft->vertex_ties[i].joints[k]].share +=
                draft->vertex_ties[i].weights[k] / (float)shape->vertex_count;
    /* So that even a node which moves no vertex has a say in the coarser cages. */
    for (uint32_t i = 0; i < m->node_count; i++)
        level->points[i].share += 0.03f / (float)m->node_count;
}

static void weigh_from_finer(soft_level *level, const soft_level *finer, float mass_kg)
{
    for (uint32_t i = 0; i < finer->mesh.node_count; i++)
        for (int k = 0; k < 4; k++) {
            const cage_point *from = &finer->points[i];
            cage_point *to = &level->points[finer->coarser[i].joints[k]];
            const float weight = finer->coarser[i].weights[k];
            to->mass_kg += weight * from->mass_kg;
            to->share += weight * from->share;
            to->drag_kg_m = vec3_add_scaled(to->drag_kg_m, from->drag_kg_m, weight);
        }
    const cage_mesh *m = &level->mesh;
    for (uint32_t i = 0; i < m->node_count; i++)
        level->points[i].mass_kg = maxf(level->points[i].mass_kg, 0.01f * mass_kg / (float)m->node_count);
}

/* A coarse triangle catches the wind of all the surface whose mass it has. */
static void moments_face_drag(const soft_dynamics *d, soft_level *level, const level_draft *own)
{
    const cage_mesh *m = &level->mesh;
    const float each_kg =
        HALF_AIR_DENSITY_KG_M3 * d->traits.drag / (d->traits.density_kg_m3 * d->traits.thickness_m);
    float *areas_m2 = NEW(float, m->node_count);
    for (uint32_t i = 0; i < 3 * m->count; i++)
        areas_m2[m->corners[i]] += own->shapes[i / 3].size;
    level->face_drag_kg_m = NEW(float, m->count);
    for (uint32_t i = 0; i < 3 * m->count; i++)
        level->face_drag_kg_m[i / 3] += each_kg * level->points[m->corners[i]].mass_kg *
                                        own->shapes[i / 3].size / areas_m2[m->corners[i]];
    memory_free(areas_m2);
}

static vec3 slope_in(const cage_mesh *m, const level_draft *own, uint32_t element, const double *field)
{
    const uint32_t *c = cage_corners(m, element);
    vec3 slope = VEC3_ZERO;
    for (uint32_t i = 1; i < m->corners_each; i++)
        slope = vec3_add_scaled(slope, own->shapes[element].gradients[i], (float)(field[c[i]] - field[c[0]]));
    return vec3_scale(slope, own->shapes[element].size * own->firmness[element]);
}

static double dot_of(const double *a, const double *b, uint32_t count)
{
    double sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Lets the weight flow to the supports as heat would, by conjugate gradients. Returns its potential. */
static double *let_weight_flow(const soft_level *level, const level_draft *own)
{
    const cage_mesh *m = &level->mesh;
    const uint32_t n = m->node_count;
    double *potential = NEW(double, 4 * n), *left = potential + n, *way = left + n, *flow = way + n;
    bool *sinks = NEW(bool, n);
    for (uint32_t i = 0; i < n; i++) {
        sinks[i] = level->held[i] || own->clamped[i] || level->points[i].anchor_n_m > 0;
        left[i] = way[i] = sinks[i] ? 0 : GRAVITY_M_S2 * level->points[i].mass_kg;
    }
    const double first = dot_of(left, left, n);
    double square = first;
    for (int round = 0; round < MOST_FLOW_ROUNDS && square > 1e-5 * first; round++) {
        for (uint32_t i = 0; i < n; i++)
            flow[i] = 0;
        for (uint32_t e = 0; e < m->count; e++) {
            const vec3 slope = slope_in(m, own, e, way);
            for (uint32_t i = 0; i < m->corners_each; i++)
                if (!sinks[cage_corners(m, e)[i]])
                    flow[cage_corners(m, e)[i]] += vec3_dot(slope, own->shapes[e].gradients[i]);
        }
        const double curvature = dot_of(way, flow, n), before = square;
        if (!(curvature > 0))
            break;
        for (uint32_t i = 0; i < n; i++) {
            potential[i] += before / curvature * way[i];
            left[i] -= before / curvature * flow[i];
        }
        square = dot_of(left, left, n);
        for (uint32_t i = 0; i < n; i++)
            way[i] = left[i] + square / before * way[i];
    }
    memory_free(sinks);
    return potential;
}

/* The rest pose already bears its weight, so all that is left of gravity is the tension in what hangs, which
 * restores it as it does a pendulum. What stands is not weakened, so that any shape stays up. */
static void find_hangs(const soft_level *level, level_draft *own)
{
    double *potential = let_weight_flow(level, own);
    own->hangs = NEW(vec3, level->mesh.count);
    for (uint32_t e = 0; e < level->mesh.count; e++) {
        const vec3 flow_nm = slope_in(&level->mesh, own, e, potential);
        own->hangs[e] = vec3_scale(vec3_unit(flow_nm, VEC3_ZERO), sqrtf(maxf(-flow_nm.y, 0)));
    }
    memory_free(potential);
}

void draft_weigh(soft_draft *draft, const soft_shape *shape)
{
    soft_dynamics *d = draft->d;
    for (int i = d->level_count - 1; i >= 0; i--) {
        soft_level *level = &d->levels[i];
        shape_level(level, &draft->levels[i]);
        if (i == d->level_count - 1)
            weigh_finest(draft, shape);
        else
            weigh_from_finer(level, level + 1, d->mass_kg);
        if (d->traits.kind == SOFT_CLOTH)
            moments_face_drag(d, level, &draft->levels[i]);
        find_hangs(level, &draft->levels[i]);
        for (uint32_t node = 0; node < level->mesh.node_count; node++)
            level->points[node].anchor_n_m *= d->mass_kg;
        for (uint32_t link = 0; link < level->link_count; link++)
            level->links[link].stiffness_n_m =
                d->shear * (d->traits.kind == SOFT_CLOTH ? 1 : level->mean_edge_m);
    }
}

void level_unit_load(const soft_dynamics *d, const soft_level *level, int axis, four *forces_n)
{
    const cage_mesh *m = &level->mesh;
    const vec3 load = {axis == 0, axis == 1, axis == 2};
    for (uint32_t i = 0; i < m->node_count; i++)
        forces_n[i] = four_of(load) * four_of(level->points[i].drag_kg_m);
    for (uint32_t e = 0; level->face_drag_kg_m && e < m->count; e++) {
        const vec3 each = face_load(cage_element_shape(m, e).axes[2], load, d->traits.lift);
        for (int k = 0; k < 3; k++)
            forces_n[cage_corners(m, e)[k]] += four_of(each) * (level->face_drag_kg_m[e] / 3);
    }
}
